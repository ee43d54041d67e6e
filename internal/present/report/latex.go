package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
)

const latexPreamble = `% malgrain evaluate
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
\usepackage{longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}
\raggedright
`

// LaTeX returns the document's text and tables as an article that pdflatex compiles.
func (d Document) LaTeX() string {
	const maxLine = 2000 // characters, well within TeX's buffer even if each is written as its number
	var out strings.Builder
	write := func(format, text string) {
		fmt.Fprintf(&out, "\n"+format+"\n", latexText(chart.Shortened(text, maxLine)))
	}
	out.WriteString(latexPreamble)
	write(`\section*{%s}`, d.Title)
	for _, s := range d.In(Print) {
		if s.isOnlyFigures() {
			continue
		}
		if s.Title != "" {
			write(`\subsection*{%s}`, s.Title)
		}
		for _, text := range s.textAbove() {
			write("%s", text)
		}
		if s.Table != nil {
			for _, part := range s.Table.partsBy(latexWidth) {
				out.WriteString(latexTable(part))
			}
		}
		for _, note := range s.Notes {
			write("%s", note)
		}
	}
	return out.String() + "\n\\end{document}\n"
}

// latexTable uses tabular, which any paper can take, unless the table is longer than a page.
func latexTable(t *Table) string {
	const rowsOnAPage = 45
	environment := "tabular"
	if len(t.Rows) > rowsOnAPage {
		environment = "longtable"
	}
	line := func(texts []string) string { return strings.Join(slice.Map(texts, latexCell), " & ") + ` \\` }
	lines := []string{
		fmt.Sprintf(`\begin{%s}{l%s}`, environment, strings.Repeat("r", len(t.Head)-1)),
		`\toprule`, line(t.Head), `\midrule`,
	}
	for n, row := range t.texts()[1:] {
		if t.StartsFooter(n) {
			lines = append(lines, `\midrule`)
		}
		lines = append(lines, line(row))
	}
	lines = append(lines, `\bottomrule`, `\end{`+environment+`}`)
	return "\n{\\small\n" + strings.Join(lines, "\n") + "\n\\par}\n"
}

// latexCell wraps a text that its characters' numbers make too wide, or it would push the figures off the page.
func latexCell(text string) string {
	text = chart.Shortened(text, maxCellText)
	if latexWidth(text) <= maxCellText {
		return latexText(text)
	}
	return `\parbox[t]{7cm}{\raggedright ` + latexText(text) + `\strut}`
}

// latexWidth returns about how many letters wide a text is set.
func latexWidth(text string) int {
	const numberWidth = 9
	letters := []rune(Safe(text))
	return len(letters) + (numberWidth-1)*slice.Count(letters, isMissingFromFonts)
}

func isMissingFromFonts(r rune) bool {
	isWesternLetter := 'À' <= r && r <= 'ÿ' && !strings.ContainsRune("ÐðÞþ×÷", r)
	return r > unicode.MaxASCII && !isWesternLetter && latexEscapes[r] == ""
}

// latexEscapes holds the characters that are commands, or that LaTeX's default fonts set as others.
// Brackets and a star are options to the command that ends the row before.
var latexEscapes = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'"': `''`, '`': "{`}", '[': `{[}`, ']': `{]}`, '*': `{*}`, '…': `\ldots{}`, 'µ': `$\mu$`,
}

// latexText writes a character that those fonts lack as its number, such as [U+4E2D].
func latexText(text string) string {
	var out strings.Builder
	var previous rune
	for _, r := range Safe(text) {
		switch {
		case r == '"' && (previous == 0 || previous == ' '):
			out.WriteString("``")
		case latexEscapes[r] != "":
			out.WriteString(latexEscapes[r])
		case r == '-' && previous == '-':
			out.WriteString("{}-") // or the two would be one dash
		case isMissingFromFonts(r):
			fmt.Fprintf(&out, `{[}%U{]}\allowbreak{}`, r)
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}
