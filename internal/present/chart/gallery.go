package chart

import (
	"bytes"
	"encoding/base64"

	"github.com/malgrain/malgrain/plot"
)

// A Gallery is rows of square pictures, with captions.
type Gallery struct {
	Across int
	Tiles  []Tile
}

// A Tile is a picture, which is drawn inert, and the lines of its caption. The picture may be empty.
type Tile struct {
	Picture plot.Picture
	Caption []string
}

func (g Gallery) draw(c *canvas) (width, height float64) {
	const side, gap = 124, 10
	lines := 0
	for _, tile := range g.Tiles {
		lines = max(lines, len(tile.Caption))
	}
	tileHeight := side + lineHeight*lines + gap
	for n, tile := range g.Tiles {
		x := float64(margin + n%g.Across*(side+gap))
		y := float64(margin + n/g.Across*tileHeight)
		if tile.Picture.Len() > 0 {
			url, _ := DataURL(tile.Picture) // a picture with pixels can always be written
			c.add(`<image x="%.0f" y="%.0f" width="%d" height="%[3]d" preserveAspectRatio="none" xlink:href="%s"/>`, x, y, side, url)
		}
		c.add(`<rect x="%.0f" y="%.0f" width="%d" height="%[3]d" fill="none" %s/>`, x, y, side, gridColour)
		for line, text := range tile.Caption {
			c.text(x+side/2, y+side+lineHeight*(float64(line)+0.6), centred, fitted(text, side+gap))
		}
	}
	rows := (len(g.Tiles) + g.Across - 1) / g.Across
	return float64(2*margin + min(len(g.Tiles), g.Across)*(side+gap) - gap), float64(2*margin + rows*tileHeight - gap)
}

// fitted shortens a text to a width.
func fitted(text string, width float64) string {
	most := maxLabel
	for widthOf(Shortened(text, most)) > width {
		most--
	}
	return Shortened(text, most)
}

// DataURL is the only way that a picture gets into a figure or a page, so none has more than four bits a sample.
func DataURL(p plot.Picture) (string, error) {
	var png bytes.Buffer
	err := p.Inert().WritePNG(&png)
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(png.Bytes()), err
}
