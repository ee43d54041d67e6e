package encoded

import (
	"bytes"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// The standard library's decoders stop at the first character that is out of place, and a run in a script is full of those.

const (
	base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	hexDigits    = "0123456789abcdef"
	whiteSpace   = " \t\r\n\x00"
	noDigit      = 0xff

	// maxSeparator bounds what may stand between two lines of a run, such as a line break, quotes and a variable's name.
	maxSeparator = 80
	// decodingStep is how many characters are decoded at a time.
	decodingStep = 1 << 10
)

type encoding struct {
	name      string
	class     class
	digitBits int
	groupSize int // how many digits make a whole number of bytes
	values    [256]byte
}

var (
	hex    = &encoding{"hex", inHex, 4, 2, digitValues(hexDigits, "0123456789ABCDEF")}
	base64 = &encoding{"base64", inBase64, 6, 4, digitValues(base64Digits, base64Digits[:62]+"-_")}

	encodings = []*encoding{hex, base64}
)

func digitValues(alphabets ...string) (values [256]byte) {
	for c := range values {
		values[c] = noDigit
	}
	for _, alphabet := range alphabets {
		for value, c := range []byte(alphabet) {
			values[c] = byte(value)
		}
	}
	return values
}

// A lineReader splits a run into its lines. What separates the first two must separate all, unless it is white space.
type lineReader struct {
	classes   *classTable
	class     class
	text      []byte
	at        int // where the last line ends
	separator []byte
	ended     bool // by a short line
}

// next returns nil after the last line.
func (l *lineReader) next() []byte {
	if l.ended {
		return nil
	}
	start := l.at
	if start > 0 {
		gap := l.separatorLength(l.text[start:])
		if gap == 0 {
			return nil
		}
		start += gap
	}
	length := l.classes.span(l.text[start:], l.class)
	if length == 0 {
		return nil
	}
	l.at = start + length
	l.ended = length < minStretch
	return l.text[start:l.at]
}

// separatorLength returns 0 if the run ends where rest starts.
func (l *lineReader) separatorLength(rest []byte) int {
	if l.separator != nil && bytes.HasPrefix(rest, l.separator) {
		return len(l.separator)
	}
	if archive.HasPrefix(rest, "=") { // the padding of base64
		return 0
	}
	near := rest[:min(len(rest), maxSeparator+minStretch)]
	space := len(near) - len(bytes.TrimLeft(near, whiteSpace))
	if l.separator != nil {
		return space
	}
	nextLine, possible := l.classes.indexStretch(near)
	isWholeLine := possible&l.class != 0 && nextLine > 0 && base64.values[near[nextLine-1]] == noDigit
	if isWholeLine {
		l.separator = near[:nextLine]
		return nextLine
	}
	return space
}

// runLength measures the run that starts text, but no further than its first line that has stopAt characters.
func (e *encoding) runLength(classes *classTable, text []byte, stopAt int) int {
	lines := lineReader{classes: classes, class: e.class, text: text}
	for {
		line := lines.next()
		if line == nil || len(line) >= stopAt {
			return lines.at
		}
	}
}

// decoder decodes a run. Only one can be read at a time, as they share a buffer.
func (s *search) decoder(r reading, run []byte) io.Reader {
	lines := lineReader{classes: s.classes, class: r.class, text: run}
	d := digitDecoder{reading: r, decoded: s.decoded}
	var line []byte
	return archive.ChunkReader(func() ([]byte, error) {
		if len(line) == 0 {
			line = lines.next()
		}
		if line == nil {
			return nil, io.EOF
		}
		part := line[:min(len(line), decodingStep)]
		line = line[len(part):]
		s.decoded = d.decode(part)
		return s.decoded, nil
	})
}

type digitDecoder struct {
	reading
	bits     uint // those that make no byte yet are the lowest bitCount
	bitCount int
	previous byte // character
	prefixed bool // a number of hex started with 0x, and so may have one digit only
	decoded  []byte
}

// decode returns the bytes that text completes. They last until the next call.
func (d *digitDecoder) decode(text []byte) []byte {
	d.decoded = d.decoded[:0]
	for _, c := range text {
		switch value := d.values[c]; {
		case c == 0:
			continue
		case d.previous == '\\' && (c == 'n' || c == 'r' || c == 't'):
		case value != noDigit:
			d.addDigit(value)
		case c == 'x' || c == 'X':
			d.bitCount = 0
			d.prefixed = true
		case d.prefixed && d.bitCount > 0:
			d.decoded = append(d.decoded, byte(d.bits&0xf))
			d.bitCount = 0
		}
		d.previous = c
	}
	return d.decoded
}

func (d *digitDecoder) addDigit(value byte) {
	if d.dropped > 0 {
		d.dropped--
		return
	}
	d.bits = d.bits<<d.digitBits | uint(value)
	d.bitCount += d.digitBits
	if d.bitCount >= 8 {
		d.bitCount -= 8
		d.decoded = append(d.decoded, byte(d.bits>>d.bitCount))
	}
}
