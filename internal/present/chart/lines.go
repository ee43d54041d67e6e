package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
)

// Lines plots rates. Both coordinates of a point run from 0 to 1.
type Lines struct {
	XAxis, YAxis string
	XTicks       []Tick
	// Lines past MaxLines are not drawn.
	Lines []Line
	// Reference, if it has points, is what chance or a perfect model would give.
	Reference Line
}

// A Tick marks the x axis.
type Tick struct {
	Label string
	At    float64
}

// A Line joins its points, but for those whose Y is NaN.
type Line struct {
	Name   string
	Points []Point
}

// A Point is shown as a dot if it has a Radius.
type Point struct{ X, Y, Radius float64 }

var dashes = [...]string{"none", "7 3", "2 2", "9 2 2 2"}

// MaxLines is how many lines have a look of their own.
const MaxLines = len(palette) * len(dashes)

const (
	plotLeft   = 62
	plotWidth  = 360
	plotHeight = 260
	keyWidth   = 28
)

func (l Lines) draw(c *canvas) (width, height float64) {
	height = l.drawAxes(c)
	var names []string
	keyLeft := float64(plotLeft + plotWidth + 28)
	drawLine := func(line Line, colour, dash string) {
		style := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round" stroke-dasharray="%s"`, colour, dash)
		c.add(`<path d="%s" %s/>`, pathOf(line.Points), style)
		for _, p := range line.Points {
			if p.Radius > 0 && !math.IsNaN(p.Y) {
				c.add(`<circle cx="%.0f" cy="%.0f" r="%.1f" fill="%s"/>`, xOf(p.X), yOf(p.Y), p.Radius, colour)
			}
		}
		y := float64(margin + lineHeight*len(names) + fontSize/2)
		c.line(keyLeft, y, keyLeft+keyWidth, y, style)
		c.text(keyLeft+keyWidth+6, y, after, label(line.Name))
		names = append(names, label(line.Name))
	}
	for n, line := range l.Lines[:min(len(l.Lines), MaxLines)] {
		drawLine(line, palette[n%len(palette)], dashes[n/len(palette)])
	}
	if len(l.Reference.Points) > 0 {
		drawLine(l.Reference, Grey, "1 4")
	}
	legendHeight := float64(2*margin + lineHeight*len(names))
	return keyLeft + keyWidth + 6 + widthOf(names...) + margin, max(height, legendHeight)
}

func xOf(x float64) float64 { return plotLeft + plotWidth*x }

func yOf(y float64) float64 { return margin + plotHeight*(1-y) }

// drawAxes returns their height.
func (l Lines) drawAxes(c *canvas) float64 {
	for quarter := range 5 {
		y := yOf(float64(quarter) / 4)
		c.line(xOf(0), y, xOf(1), y, gridColour)
		c.text(xOf(0)-7, y, before, fmt.Sprintf("%d%%", 25*quarter))
	}
	c.turnedText(margin+2, yOf(0.5), centred, l.YAxis)

	tickWidth := widthOf(slice.Map(l.XTicks, func(t Tick) string { return t.Label })...)
	isCrowded := (tickWidth+6)*float64(len(l.XTicks)) > plotWidth
	every := len(l.XTicks)*fontSize/plotWidth + 1
	for n, tick := range l.XTicks {
		x := xOf(tick.At)
		c.line(x, yOf(0), x, yOf(1), gridColour)
		switch {
		case !isCrowded:
			c.text(x, yOf(0)+14, centred, tick.Label)
		case n%every == 0:
			c.turnedText(x, yOf(0)+8, before, tick.Label)
		}
	}
	axisAt := yOf(0) + 14 + lineHeight
	if isCrowded {
		axisAt += tickWidth - fontSize
	}
	c.text(xOf(0.5), axisAt, centred, l.XAxis)
	return axisAt + lineHeight
}

// pathOf rounds to whole units, which bounds the points of a rising curve however many samples made it.
func pathOf(points []Point) string {
	var steps []string
	command := "M"
	for _, p := range points {
		if math.IsNaN(p.Y) {
			command = "M"
			continue
		}
		steps = append(steps, fmt.Sprintf("%s%.0f %.0f", command, xOf(p.X), yOf(p.Y)))
		command = "L"
	}
	return strings.Join(slices.Compact(steps), "")
}
