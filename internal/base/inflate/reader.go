package inflate

import (
	"bufio"
	"errors"
	"io"
	"slices"
)

const (
	maxHistory = 64 << 10
	// maxWindow is large enough that moving the history costs little, and small enough to stay in the cache.
	maxWindow = 6 * maxHistory
)

// A Reader decodes streams that are too long to hold, one after another. Call Reset before each.
type Reader struct {
	decoder Decoder
	source  *bufio.Reader
	window  []byte // the latest output
}

// Reset starts on a new stream. The Reader takes nothing from source that lies after the stream's end.
// The buffer of source must have room for a block's header, which takes under 300 bytes.
func (r *Reader) Reset(source *bufio.Reader, format Format) {
	r.decoder.Reset(format)
	r.source = source
	r.window = r.window[:0]
}

// Read decodes no more than p has room for.
func (r *Reader) Read(p []byte) (int, error) {
	room := min(len(p), maxWindow/2)
	if len(r.window)+room > maxWindow {
		r.window = append(r.window[:0], r.window[len(r.window)-maxHistory:]...)
	}
	start := len(r.window)
	r.window = slices.Grow(r.window, room)
	out, err := r.fill(r.window[: start : start+room])
	r.window = r.window[:len(out)]
	return copy(p, out[start:]), err
}

// fill decodes until out is full, or the stream ends.
func (r *Reader) fill(out []byte) ([]byte, error) {
	for {
		input, _ := r.source.Peek(r.source.Buffered()) // it cannot fail, nor can Discard
		longer, consumed, err := r.decoder.Decode(out, input)
		out = longer
		_, _ = r.source.Discard(consumed)
		switch {
		case err == nil:
			return out, io.EOF
		case errors.Is(err, ErrFull):
			return out, nil
		case errors.Is(err, ErrCorrupt):
			return out, err
		}
		_, err = r.source.Peek(r.source.Buffered() + 1)
		if errors.Is(err, io.EOF) {
			return out, io.ErrUnexpectedEOF
		} else if err != nil {
			return out, err
		}
	}
}
