package report

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
)

// markdownEscapes keep a text from becoming emphasis, a link, HTML, mathematics or the end of a cell.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
	"#", `\#`, "|", `\|`, "$", `\$`, "://", `\://`, "www.", `www\.`,
)

func markdownText(text string) string { return markdownEscapes.Replace(Safe(text)) }

// Markdown returns the document with GitHub's tables. If figures is not empty, it is the
// folder of the figures' files, with slashes and as seen from the document, and they are shown.
func (d Document) Markdown(figures string) string {
	var out strings.Builder
	paragraph := func(format string, args ...any) { fmt.Fprintf(&out, "\n"+format+"\n", args...) }
	out.WriteString("<!-- malgrain evaluate -->\n")
	paragraph("# %s", markdownText(d.Title))
	for _, s := range d.In(Print) {
		if s.isOnlyFigures() && figures == "" {
			continue
		}
		if s.Title != "" {
			paragraph("## %s", markdownText(s.Title))
		}
		for _, text := range s.textAbove() {
			paragraph("%s", markdownText(text))
		}
		if s.Table != nil {
			paragraph("%s", markdownTable(s.Table))
		}
		for _, note := range s.Notes {
			paragraph("%s", markdownText(note))
		}
		if figures == "" {
			continue
		}
		for _, f := range s.Figures {
			address := url.URL{Path: path.Join(figures, f.Name+".svg")}
			paragraph("![%s](<%s>)", markdownText(f.Title), address.String())
		}
	}
	return out.String()
}

func markdownTable(t *Table) string {
	var lines []string
	for n, row := range t.texts() {
		lines = append(lines, "| "+strings.Join(slice.Map(row, markdownText), " | ")+" |")
		if n == 0 {
			lines = append(lines, "| --- |"+strings.Repeat(" ---: |", len(row)-1))
		}
	}
	return strings.Join(lines, "\n")
}
