// Package chart draws figures as SVG. Each element carries its own colours and sizes, so a figure needs no style sheet.
package chart

import (
	"encoding/xml"
	"fmt"
	"strings"
	"unicode"
)

// A Chart is a Bars, a Lines, a HeatMap or a Gallery.
type Chart interface {
	draw(*canvas) (width, height float64)
}

// A Figure is a chart with its names.
type Figure struct {
	// Name suits a file, and Title a caption.
	Name, Title string
	Chart
}

// FileStart is how every file of a figure begins.
const FileStart = `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" class="malgrain"`

// File returns an SVG file that stands alone, on white.
func (f Figure) File() string {
	return f.svg(FileStart+` color="#1b1f24"`, `<rect width="100%" height="100%" fill="#fff"/>`)
}

// Element returns the figure for an HTML page, whose colours of text and background it takes.
func (f Figure) Element() string { return f.svg("<svg", "") }

func (f Figure) svg(start, background string) string {
	var c canvas
	width, height := f.draw(&c)
	size := fmt.Sprintf(`width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f"`, width, height)
	font := fmt.Sprintf(`font-family="Helvetica, Arial, sans-serif" font-size="%d" fill="currentColor"`, fontSize)
	return fmt.Sprintf("%s %s %s role=\"img\">\n<title>%s</title>%s\n%s</svg>\n", start, size, font, escaped(f.Title), background, c.String())
}

const (
	fontSize   = 12
	lineHeight = 17
	margin     = 12
	// maxLabel is how many characters of a label are drawn.
	maxLabel = 48
	// gridColour shows on both light and dark.
	gridColour = `stroke="#888" stroke-opacity=".3"`
)

// Colours are Okabe and Ito's, which people with any colour vision tell apart.
const (
	Blue      = "#0072b2"
	Vermilion = "#d55e00"
	Green     = "#009e73"
	Purple    = "#cc79a7"
	Orange    = "#e69f00"
	Sky       = "#56b4e9"
	Grey      = "#999999"
)

var palette = [...]string{Blue, Vermilion, Green, Purple, Orange, Sky, Grey}

// Where a text lies, from its x.
const (
	after   = "start"
	centred = "middle"
	before  = "end"
)

// A canvas collects the elements of a figure.
type canvas struct{ strings.Builder }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// text writes a line whose middle is at y.
func (c *canvas) text(x, y float64, anchor, text string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y+fontSize/3, anchor, escaped(text))
}

// turnedText is text, turned to run upwards.
func (c *canvas) turnedText(x, y float64, anchor, text string) {
	c.add(`<g transform="translate(%.1f %.1f) rotate(-90)">`, x, y)
	c.text(0, 0, anchor, text)
	c.add("</g>")
}

func (c *canvas) box(x, y, width, height float64, colour string) {
	c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`, x, y, width, height, colour)
}

func (c *canvas) line(x1, y1, x2, y2 float64, style string) {
	c.add(`<path d="M%.1f %.1fL%.1f %.1f" %s/>`, x1, y1, x2, y2, style)
}

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}

// Shortened takes the middle out of a text of more than most characters.
func Shortened(text string, most int) string {
	letters := []rune(text)
	if len(letters) <= most {
		return text
	}
	kept := (most - 1) / 2
	return string(letters[:kept]) + "…" + string(letters[len(letters)-kept:])
}

func label(text string) string { return Shortened(text, maxLabel) }

// widthOf estimates the width of the widest text. It errs on the wide side, as the viewer picks the font.
func widthOf(texts ...string) float64 {
	widest := 0.0
	for _, text := range texts {
		ems := 0.0
		for _, r := range text {
			switch {
			case r > unicode.MaxLatin1, strings.ContainsRune("MWmw%@", r):
				ems++
			case unicode.IsUpper(r):
				ems += 0.75
			default:
				ems += 0.58
			}
		}
		widest = max(widest, ems*fontSize)
	}
	return widest
}
