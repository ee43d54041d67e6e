// Package view draws a sample for people: its plot, with its entropy or its sections.
package view

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// A View is a way to draw a file.
type View string

// The views.
const (
	Plot     View = "plot"
	Entropy  View = "entropy"
	Sections View = "sections"
)

// Suffix ends the names of a view's files.
func Suffix(v View) string {
	if v == Plot {
		return ".png"
	}
	return "." + string(v) + "-view.png"
}

// IsView goes by a file's name.
func IsView(path string) bool {
	return strings.HasSuffix(path, Suffix(Entropy)) || strings.HasSuffix(path, Suffix(Sections))
}

// The parts of a view, in pixels.
const (
	viewMargin, viewLine             = 12, 16
	viewAxis, viewPlot, viewSide     = 84, 448, 200
	viewHeading, viewFooting         = 60, 60
	minViewHeight, maxViewHeight     = 160, 640
	viewWidth                        = viewAxis + viewPlot + viewMargin + viewSide + viewMargin
	glyphWidth, glyphAscent, keySize = 7, 10, 10
)

var (
	viewInk   = color.RGBA{0x1b, 0x1f, 0x24, 0xff}
	viewTrack = color.RGBA{0xec, 0xee, 0xf2, 0xff}
)

// A canvas is a view being drawn: the plot, with offsets to its left and a panel to its right.
type canvas struct {
	*image.RGBA
	*result.Survey
	plot, side image.Rectangle
	pen        pen
}

// Draw draws a view other than Plot, under a heading of name.
func Draw(view View, name string, v *result.Survey) image.Image {
	height := min(max(viewPlot*v.Height/v.Width, minViewHeight), maxViewHeight)
	c := canvas{RGBA: image.NewRGBA(image.Rect(0, 0, viewWidth, viewHeading+height+viewFooting)), Survey: v, pen: pen{}}
	c.plot = image.Rect(viewAxis, viewHeading, viewAxis+viewPlot, viewHeading+height)
	c.side = image.Rect(viewWidth-viewMargin-viewSide, viewHeading, viewWidth-viewMargin, c.plot.Max.Y)
	c.fill(c.Rect, color.White)
	c.write(viewMargin, viewMargin, c.pen.fit(name, viewWidth-2*viewMargin))

	axis := "Offset"
	if !v.Offsets {
		axis = "Row"
	}
	c.write(viewAxis-glyphWidth*(len(axis)+1), viewHeading-viewLine, axis)
	c.write(viewAxis, viewHeading-viewLine, fmt.Sprintf("Plot, %d x %d", v.Width, v.Height))
	for _, mark := range v.Marks(height / (3 * viewLine)) {
		y := c.plot.Min.Y + int(mark.At*float64(height))
		c.fill(image.Rect(viewAxis-5, y, viewAxis, y+1), viewInk)
		c.write(viewAxis-glyphWidth*(len(mark.Label)+1), y-2, mark.Label)
	}
	if v.Partial {
		c.write(viewAxis, c.Rect.Max.Y-viewMargin-viewLine+2, cutOff(v))
	}
	if view == Entropy {
		c.drawEntropy()
	} else {
		c.drawSections()
	}
	return c.RGBA
}

func cutOff(v *result.Survey) string {
	if v.Unread > 0 {
		return fmt.Sprintf("Only the first %d of %d bytes were read.", v.Read, v.Read+v.Unread)
	}
	return "The plot is full, so the file probably goes on."
}

func (c canvas) drawEntropy() {
	colourAt := func(offset int64) color.RGBA {
		return heat(c.Entropy[min(offset, c.Read-1)/c.EntropyStep] / float64(c.EntropyBits))
	}
	c.drawPlot(colourAt)
	c.write(c.side.Min.X, viewHeading-viewLine, "Entropy, bits a byte")
	c.fill(c.side, viewTrack)
	for i, bits := range c.Entropy {
		start := int64(i) * c.EntropyStep
		band := c.band(start, start+c.EntropyStep)
		band.Max.X = band.Min.X + max(int(bits/float64(c.EntropyBits)*viewSide), 1)
		c.fill(band, colourAt(start))
	}
	for x := range viewSide {
		c.fill(image.Rect(x, 4, x+1, 4+keySize).Add(image.Pt(c.side.Min.X, c.side.Max.Y)), heat(float64(x)/viewSide))
	}
	for bits := 0; bits <= c.EntropyBits; bits += c.EntropyBits / 4 {
		c.write(c.side.Min.X+bits*viewSide/c.EntropyBits-glyphWidth/2, c.side.Max.Y+viewLine+1, strconv.Itoa(bits))
	}
	c.write(viewAxis, c.plot.Max.Y+8, "Dark is padding or tables; yellow is compressed or encrypted.")
}

func (c canvas) drawSections() {
	c.drawPlot(func(offset int64) color.RGBA {
		for _, s := range slices.Backward(c.Sections) {
			if s.Start <= offset && offset < s.End {
				return kindColour(s.Kind)
			}
		}
		return color.RGBA{0x80, 0x80, 0x80, 0xff}
	})
	c.write(c.side.Min.X, viewHeading-viewLine, "PE sections")
	if len(c.Sections) == 0 {
		c.write(c.side.Min.X, viewHeading+4, "No PE headers were found.")
		return
	}
	for _, s := range c.Sections {
		band := c.band(s.Start, s.End)
		c.fill(band, kindColour(s.Kind))
		if band.Dy() > 2 {
			c.fill(image.Rect(c.plot.Min.X, band.Min.Y, band.Max.X, band.Min.Y+1), color.White)
		}
		if band.Dy() > glyphAscent+3 {
			c.write(band.Min.X+4, band.Min.Y+(band.Dy()-glyphAscent)/2, c.pen.fit(s.Name, viewSide-8))
		}
	}
	x := viewAxis
	for _, kind := range result.PartKinds() {
		c.fill(image.Rect(0, 0, keySize, keySize).Add(image.Pt(x, c.plot.Max.Y+9)), kindColour(kind))
		c.write(x+keySize+4, c.plot.Max.Y+8, kind)
		x += keySize + glyphWidth*(len(kind)+3)
	}
}

// drawPlot stretches the plot over its area, shading the colour of each row's offset by the pixels' grey.
func (c canvas) drawPlot(colourAt func(offset int64) color.RGBA) {
	grey := c.Plot.GreyRows(new([]byte), 0, c.Plot.Height)
	height := c.plot.Dy()
	for y := range height {
		tint := colourAt(int64(2*y+1) * c.Span / int64(2*height))
		row := grey[y*c.Plot.Height/height*c.Plot.Width:]
		for x := range viewPlot {
			shade := float64(row[x*c.Plot.Width/viewPlot]) / 255
			pixel := blend(viewInk, tint, 0.3+1.4*shade)
			if shade > 0.5 {
				pixel = blend(tint, viewTrack, 1.4*(shade-0.5))
			}
			c.SetRGBA(c.plot.Min.X+x, c.plot.Min.Y+y, pixel)
		}
	}
}

// band returns the stripe of the side panel for the bytes from start to end, as far as they were read.
func (c canvas) band(start, end int64) image.Rectangle {
	y := func(offset int64) int { return c.side.Min.Y + int(min(offset, c.Read)*int64(c.side.Dy())/c.Span) }
	return image.Rect(c.side.Min.X, y(start), c.side.Max.X, y(end))
}

func (c canvas) fill(area image.Rectangle, colour color.Color) {
	draw.Draw(c.RGBA, area, image.NewUniform(colour), image.Point{}, draw.Src)
}

func (c canvas) write(left, top int, text string) { c.pen.write(c.RGBA, left, top+glyphAscent, text) }

// kindColour is as on the page of an explanation.
func kindColour(kind string) color.RGBA {
	palette := [...]color.RGBA{{0xbb, 0xbb, 0xbb, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x2f, 0xb8, 0x90, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0xcc, 0x79, 0xa7, 0xff}}
	return palette[slices.Index(result.PartKinds(), kind)]
}

// heat maps 0 to 1 onto the viridis colours, which rise in lightness and so suit any colour vision.
// The upper end gets most of them, since code and packed data both lie there.
func heat(level float64) color.RGBA {
	stops := [...]color.RGBA{{0x44, 0x01, 0x54, 0xff}, {0x3b, 0x52, 0x8b, 0xff}, {0x21, 0x91, 0x8c, 0xff}, {0x5e, 0xc9, 0x62, 0xff}, {0xfd, 0xe7, 0x25, 0xff}}
	at := level * level * float64(len(stops)-1)
	below := min(int(at), len(stops)-2)
	return blend(stops[below], stops[below+1], at-float64(below))
}

func blend(from, to color.RGBA, share float64) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + min(share, 1)*(float64(b)-float64(a)))) }
	return color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff}
}
