package describe

import "github.com/malgrain/malgrain/plot"

const (
	thumbnailSide = 48
	thumbnailSize = thumbnailSide * thumbnailSide / 2
)

// A Thumbnail is a small grey picture at four bits a pixel, two pixels a byte. It is
// inert: no program can be rebuilt from it. A sample that came from a table has none.
type Thumbnail []byte

// NewThumbnail shrinks or enlarges p.
func NewThumbnail(p plot.Picture) Thumbnail {
	// The lower bits go first: a tiny file is enlarged, and its blends would show them.
	grey := plot.Resize(p.Inert(), thumbnailSide, thumbnailSide).GreyRows(new([]byte), 0, thumbnailSide)
	packed := make(Thumbnail, thumbnailSize)
	for i := range packed {
		packed[i] = grey[2*i]&0xf0 | grey[2*i+1]>>4
	}
	return packed
}

// Picture reports false for a sample with no thumbnail.
func (t Thumbnail) Picture() (plot.Picture, bool) {
	grey := make([]byte, 0, 2*len(t))
	for _, pair := range t {
		grey = append(grey, pair>>4*17, pair&15*17)
	}
	p, err := plot.NewPicture(thumbnailSide, thumbnailSide, 1, grey)
	return p, err == nil
}
