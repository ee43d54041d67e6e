package corpus

import (
	"errors"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
)

// ErrImagesAsBytes is the error for plots that would be read as raw files.
var ErrImagesAsBytes = errors.New("nearly all the samples are images, and read as bytes they show only how they were compressed")

// CheckNotImages refuses to read as bytes a collection of which nine tenths are images. A lone file is no data set, and may be anything.
func (c *Collection) CheckNotImages() error {
	if c.Options.Input != input.Bytes || c.Len < 2 {
		return nil
	}
	others := 0
	for sample := range c.Samples {
		if !isImage(sample) {
			others++
		}
		if others > c.Len/10 {
			return nil
		}
	}
	return ErrImagesAsBytes
}

func isImage(s Sample) bool {
	if s.Data != nil {
		return plot.IsImage(s.Data)
	}
	return plot.IsImage(source.Head(s.Path, 64))
}
