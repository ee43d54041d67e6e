// Package report writes results as text, JSON and CSV.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Safe returns text that a terminal can only show: control characters, direction
// overrides and bytes that are not UTF-8 become escapes such as \x1b.
func Safe(text string) string { return escape(text, "") }

func escape(text, kept string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		isUTF8 := r != utf8.RuneError || size > 1
		if isUTF8 && unicode.IsGraphic(r) || strings.ContainsRune(kept, r) {
			out.WriteString(text[:size])
		} else {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// appendCell appends a CSV field, as in RFC 4180, that a spreadsheet shows as text and never runs as a formula.
func appendCell(line []byte, text string) []byte {
	text = escape(text, "\n\t")
	start := strings.TrimLeft(text, " \n\t")
	isLikeAFormula := start != "" && start != "-" && strings.ContainsAny(start[:1], "=+-@")
	if isLikeAFormula {
		text = "'" + text
	}
	// Semicolons and tabs are quoted too: where one of those is the separator, it would start a new cell.
	if !strings.ContainsAny(text, ",;\"\n\t") {
		return append(line, text...)
	}
	return fmt.Appendf(line, `"%s"`, strings.ReplaceAll(text, `"`, `""`))
}

// appendCells appends the fields of a CSV line, without its end.
func appendCells(line []byte, cells ...string) []byte {
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendCell(line, cell)
	}
	return line
}

// AppendJSON appends value as one line of JSON, with every character that could steer a terminal escaped.
func AppendJSON[T any](line []byte, value T) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return line, err
	}
	for {
		at := bytes.IndexFunc(encoded, func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) })
		if at < 0 {
			return append(append(line, encoded...), '\n'), nil
		}
		r, size := utf8.DecodeRune(encoded[at:])
		line = append(line, encoded[:at]...)
		encoded = encoded[at+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
}
