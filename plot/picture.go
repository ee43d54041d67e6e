// Package plot turns a file's bytes, or an image file, into a picture.
package plot

import (
	"fmt"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A Picture is a read-only grid of grey or RGB pixels.
//
// It is a view of the bytes that it was made from, read in strips with Rows
// and GreyRows, so a large file is never held twice. Those bytes must not
// change while the picture is in use. It is safe for concurrent use.
type Picture struct {
	Width, Height int
	// Channels is 1 or 3. A picture whose every pixel is grey has 1,
	// however it was saved.
	Channels int

	samples []byte // row by row; zeros are implied past the end
	inert   bool   // keep only each sample's upper four bits
	tripled bool   // the picture is grey, but samples holds each level three times
}

// NewPicture returns a view of samples, which hold height rows of width pixels.
func NewPicture(width, height, channels int, samples []byte) (Picture, error) {
	if width < 1 || height < 1 || (channels != 1 && channels != 3) || height > len(samples)/width || len(samples) != width*height*channels {
		return Picture{}, fmt.Errorf("%d samples do not make a %dx%d picture of %d channels", len(samples), width, height, channels)
	}
	return Picture{Width: width, Height: height, Channels: channels, samples: samples}.collapsed(), nil
}

// collapsed returns p with one channel if its every pixel is grey.
func (p Picture) collapsed() Picture {
	if p.Channels == 1 {
		return p
	}
	var tolerance byte
	if p.inert {
		tolerance = 0x0f
	}
	rest := p.samples
	for ; len(rest) >= 3; rest = rest[3:] {
		if (rest[0]^rest[1])|(rest[0]^rest[2]) > tolerance {
			return p
		}
	}
	for _, b := range rest { // zeros complete this pixel
		if b > tolerance {
			return p
		}
	}
	p.Channels, p.tripled = 1, true
	return p
}

// Inert returns a view of p that keeps only the upper four bits of each sample.
func (p Picture) Inert() Picture {
	p.inert = true
	return p
}

// Len returns the number of samples: the length of the byte stream that the picture shows.
func (p Picture) Len() int { return p.Width * p.Height * p.Channels }

// Bytes returns samples from to to-1 of the picture's byte stream. The result
// is read-only: it is either the picture's own memory or *scratch, which grows as needed.
func (p Picture) Bytes(scratch *[]byte, from, to int) []byte {
	if !p.inert && !p.tripled && to <= len(p.samples) {
		return p.samples[from:to]
	}
	out := resized(scratch, to-from)
	var stored []byte
	if p.tripled {
		rgb := p.stored(3*from, 3*to)
		kernel.RGBToGrey(out, rgb) // lies between the three, so it shares an inert pixel's upper bits
		stored = out[:len(rgb)/3]
	} else {
		stored = p.stored(from, to)
	}
	if p.inert {
		kernel.KeepUpperNibbles(out, stored)
	} else {
		copy(out, stored)
	}
	clear(out[len(stored):])
	return out
}

// stored returns as much of samples[from:to] as exists.
func (p Picture) stored(from, to int) []byte {
	return p.samples[min(from, len(p.samples)):min(to, len(p.samples))]
}

// Rows returns rows top to bottom-1, channels interleaved, on the terms of Bytes.
func (p Picture) Rows(scratch *[]byte, top, bottom int) []byte {
	stride := p.Width * p.Channels
	return p.Bytes(scratch, top*stride, bottom*stride)
}

// GreyRows is Rows with one grey level a pixel, by MATLAB's rgb2gray.
func (p Picture) GreyRows(scratch *[]byte, top, bottom int) []byte {
	rows := p.Rows(scratch, top, bottom)
	if p.Channels == 1 {
		return rows
	}
	grey := resized(scratch, len(rows)/3)
	kernel.RGBToGrey(grey, rows)
	return grey
}

// stripBytes is the size of a strip of rows that stays in a core's own cache.
const stripBytes = 64 << 10

// rowsPerStrip returns how many rows of stride bytes make a strip.
func rowsPerStrip(stride int) int { return max(1, stripBytes/stride) }

// resized gives *buffer length n, with any content, and returns it.
func resized[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, n)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}
