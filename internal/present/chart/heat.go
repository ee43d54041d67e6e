package chart

import "github.com/malgrain/malgrain/internal/base/slice"

// A HeatMap is a grid of figures, each tinted by its share.
type HeatMap struct {
	RowAxis, ColumnAxis string
	Rows, Columns       []string
	Cells               [][]Heat
}

// A Heat is one cell. Without Text it is blank.
type Heat struct {
	Text   string
	Share  float64
	Colour string
}

func (m HeatMap) draw(c *canvas) (width, height float64) {
	const cellHeight, faintest, strongest = 20, 0.12, 0.75 // even one sample shows, and the text stays legible
	rows := slice.Map(m.Rows, label)
	columns := slice.Map(m.Columns, label)
	cellWidth := float64(cellHeight)
	for _, row := range m.Cells {
		for _, cell := range row {
			cellWidth = max(cellWidth, widthOf(cell.Text)+4)
		}
	}
	left := margin + lineHeight + widthOf(rows...) + 6
	top := margin + lineHeight + widthOf(columns...) + 6
	right := left + cellWidth*float64(len(columns))
	bottom := top + cellHeight*float64(len(rows))
	c.text((left+right)/2, margin, centred, m.ColumnAxis)
	c.turnedText(margin, (top+bottom)/2, centred, m.RowAxis)

	c.line(left, top, left, bottom, gridColour)
	for n, name := range columns {
		x := left + cellWidth*float64(n)
		c.turnedText(x+cellWidth/2, top-6, after, name)
		c.line(x+cellWidth, top, x+cellWidth, bottom, gridColour)
	}
	c.line(left, top, right, top, gridColour)
	for n, name := range rows {
		y := top + cellHeight*float64(n)
		c.text(left-6, y+cellHeight/2, before, name)
		c.line(left, y+cellHeight, right, y+cellHeight, gridColour)
		for column, cell := range m.Cells[n] {
			if cell.Text == "" {
				continue
			}
			x := left + cellWidth*float64(column)
			c.add(`<g opacity="%.2f">`, faintest+(strongest-faintest)*cell.Share)
			c.box(x, y, cellWidth, cellHeight, cell.Colour)
			c.add("</g>")
			c.text(x+cellWidth/2, y+cellHeight/2, centred, cell.Text)
		}
	}
	return right + margin, bottom + margin
}
