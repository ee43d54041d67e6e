// Package page writes explanations, triages and evaluations as HTML. A page is one file: it has no script and loads nothing.
package page

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"strconv"
	"sync"

	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// Style is the CSS that every page shares, for light and dark.
//
//go:embed style.css
var Style string

//go:embed *.html figures.css
var files embed.FS

// templates are parsed on first use, to keep start-up free of the work.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(Style) },
		"text":      text,
		"defanged":  defanged,
		"why":       func(r result.Result) string { return defanged(report.Why(r)) },
		"fileName":  fileName,
		"png":       dataURL,
		"percent":   report.Percent,
		"chance":    chance,
		"score":     result.FormatScore,
		"threshold": report.Threshold,
		"signature": report.Signature,
		"versions":  report.VersionInfo,
		"leftOut":   report.LeftOut,
		"count":     report.Count,
		"number":    number[int],
		"bytes":     byteCount,
		"css":       cssPercent,
	}).ParseFS(files, "*.html", "figures.css"))
})

// write gives w the whole page or nothing.
func write[T any](w io.Writer, name string, data T) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, data); err != nil {
		return err
	}
	_, err := page.WriteTo(w)
	return err
}

// maxText is how many characters of a name or message are shown.
const maxText = 400

// text makes a user's text safe to show, and takes out the middle of one that is absurdly long.
func text(s string) string { return chart.Shortened(report.Safe(s), maxText) }

// defanged is text for what a file holds, such as a finding's detail. A path goes through text alone, so that it can be copied.
func defanged(s string) string { return text(report.Defang(s)) }

// fileName is text without the folders, which may tell of the machine that the data set was on.
func fileName(path string) string { return text(report.FileName(path)) }

// chance writes a probability without rounding it to a certainty.
func chance(p float64) string {
	switch {
	case p > 0.999:
		return "> 99.9%"
	case p < 0.001:
		return "< 0.1%"
	}
	return report.Percent(p)
}

func cssPercent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

// number groups a count's digits in threes.
func number[T int | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func byteCount(n int64) string {
	for power := 3; power > 0; power-- {
		if unit := int64(1) << (10 * power); n >= unit {
			return fmt.Sprintf("%.1f %ciB", float64(n)/float64(unit), " KMG"[power])
		}
	}
	return report.Count(int(n), "byte")
}

func dataURL(p plot.Picture) (template.URL, error) {
	url, err := chart.DataURL(p)
	return template.URL(url), err
}
