package chart

import (
	"math"
	"strconv"

	"github.com/malgrain/malgrain/internal/base/slice"
)

// Bars has a row for each group, and in it a bar for each series.
type Bars struct {
	Axis   string
	Series []string // with no legend if there is only one
	Groups []Group
	// Counts says that the values are not rates.
	Counts bool
	// Stacked, if set, joins each group's bars end to end, in these colours.
	Stacked []string
}

// MaxSeries is how many series have a colour each.
const MaxSeries = len(palette)

// A Group has a bar for each series.
type Group struct {
	Label string
	Bars  []Bar
}

// A Bar is not drawn if its Value is NaN. It has a whisker if High is above Low.
type Bar struct {
	Value, Low, High float64
	Text             string
}

const (
	barsWidth    = 400
	barHeight    = 13
	stackHeight  = 20
	groupGap     = 8
	barTextWidth = 54
)

func (b Bars) draw(c *canvas) (width, height float64) {
	labels := slice.Map(b.Groups, func(g Group) string { return label(g.Label) })
	left := margin + widthOf(labels...) + 8
	width = left + barsWidth + barTextWidth
	top := b.drawLegend(c, width)

	groupHeight := float64(barHeight * len(b.Series))
	if b.Stacked != nil {
		groupHeight = stackHeight
	}
	bottom := top + float64(len(b.Groups))*(groupHeight+groupGap)
	step, steps := b.scale()
	for n := range steps + 1 {
		x := left + barsWidth*float64(n)/float64(steps)
		c.line(x, top, x, bottom, gridColour)
		c.text(x, bottom+10, centred, b.tick(step*float64(n)))
	}
	c.text(left+barsWidth/2, bottom+10+lineHeight, centred, b.Axis)

	unit := barsWidth / (step * float64(steps))
	for n, group := range b.Groups {
		y := top + groupGap/2 + float64(n)*(groupHeight+groupGap)
		c.text(left-8, y+groupHeight/2, before, labels[n])
		if b.Stacked != nil {
			b.drawStack(c, group, left, y, unit)
		} else {
			b.drawGroup(c, group, left, y, unit)
		}
	}
	return width, bottom + 2*lineHeight + margin
}

func (b Bars) colour(series int) string {
	if b.Stacked != nil {
		return b.Stacked[series]
	}
	return palette[series%len(palette)]
}

// drawLegend returns where it ends.
func (b Bars) drawLegend(c *canvas, width float64) float64 {
	const swatch, spacing = 10, 28
	if len(b.Series) < 2 {
		return margin
	}
	x := float64(margin)
	y := float64(margin)
	for series, name := range slice.Map(b.Series, label) {
		room := spacing + widthOf(name)
		if x+room > width && x > margin {
			x = margin
			y += lineHeight
		}
		c.box(x, y, swatch, swatch, b.colour(series))
		c.text(x+swatch+4, y+swatch/2, after, name)
		x += room
	}
	return y + lineHeight + 4
}

// scale returns the distance between the marks of the axis, and how many such steps it has.
func (b Bars) scale() (step float64, steps int) {
	const mostSteps = 6
	if !b.Counts {
		return 0.25, 4
	}
	largest := 1.0
	for _, group := range b.Groups {
		for _, bar := range group.Bars {
			largest = max(largest, bar.Value)
		}
	}
	for decade := 1.0; ; decade *= 10 {
		for _, step := range []float64{decade, 2 * decade, 5 * decade} {
			if largest <= step*mostSteps {
				return step, int(math.Ceil(largest / step))
			}
		}
	}
}

func (b Bars) tick(value float64) string {
	if b.Counts {
		return strconv.Itoa(int(value))
	}
	return strconv.Itoa(int(100*value)) + "%"
}

func (b Bars) drawGroup(c *canvas, group Group, left, top, unit float64) {
	for series, bar := range group.Bars {
		if math.IsNaN(bar.Value) {
			continue
		}
		y := top + barHeight*float64(series)
		middle := y + barHeight/2 - 0.5
		c.box(left, y, bar.Value*unit, barHeight-1, b.colour(series))
		if bar.High > bar.Low {
			c.line(left+bar.Low*unit, middle, left+bar.High*unit, middle, `stroke="currentColor" stroke-width="1.5"`)
		}
		c.text(left+max(bar.Value, bar.High)*unit+4, middle, after, bar.Text)
	}
}

func (b Bars) drawStack(c *canvas, group Group, x, y, unit float64) {
	for series, bar := range group.Bars {
		c.box(x, y, bar.Value*unit, stackHeight, b.colour(series))
		x += bar.Value * unit
	}
}
