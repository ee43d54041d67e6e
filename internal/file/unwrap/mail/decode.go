package mail

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"regexp"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// The standard library's decoders stop at the first byte that is out of place, where RFC 2045 and mail clients go on.

var isBase64Digit = func() (table [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[c] = true
	}
	return table
}()

// base64Reader passes over what is not a digit, needs no padding, and starts afresh after any.
func (m *mailReader) base64Reader(body []byte) io.Reader {
	const step = 32 << 10
	var digits, decoded []byte
	text, ignored := body, 0
	return archive.ChunkReader(func() ([]byte, error) {
		if len(text) == 0 {
			if ignored > archive.MaxSlack {
				m.noteOddBytes(body)
			}
			return nil, io.EOF
		}
		chunk, _, padded := bytes.Cut(text[:min(len(text), step)], []byte("="))
		for _, c := range chunk {
			if isBase64Digit[c] {
				digits = append(digits, c)
			} else if c != '\n' && c != '\r' && c != ' ' && c != '\t' {
				ignored++
			}
		}
		if text = text[len(chunk):]; padded {
			text = text[1:]
		}
		whole, last := len(digits)&^3, padded || len(text) == 0
		if last && len(digits)%4 > 1 {
			whole = len(digits)
		}
		var err error
		decoded, err = base64.RawStdEncoding.AppendDecode(decoded[:0], digits[:whole])
		if digits = append(digits[:0], digits[whole:]...); last {
			digits = digits[:0]
		}
		return decoded, err
	})
}

// lineDecoder reads what decode appends for each line of text.
func lineDecoder(text []byte, decode func(dst, line []byte) []byte) io.Reader {
	var line, decoded []byte
	return archive.ChunkReader(func() ([]byte, error) {
		if len(text) == 0 {
			return nil, io.EOF
		}
		line, text = cutMailLine(text)
		decoded = decode(decoded[:0], line)
		return decoded, nil
	})
}

func quotedPrintableReader(text []byte) io.Reader {
	return lineDecoder(text, func(dst, line []byte) []byte {
		content := bytes.TrimRight(line, "\r\n")
		lineBreak := line[len(content):]
		content, soft := bytes.CutSuffix(bytes.TrimRight(content, " \t"), []byte("="))
		if dst = appendUnescaped(dst, content, '='); soft {
			return dst
		}
		return append(dst, lineBreak...)
	})
}

// appendUnescaped decodes each pair of hex digits that follows escape, and keeps everything else.
func appendUnescaped(dst, text []byte, escape byte) []byte {
	for i := 0; i < len(text); i++ {
		dst = append(dst, text[i])
		if text[i] == escape && i+2 < len(text) {
			if n, _ := hex.Decode(dst[len(dst)-1:], text[i+1:i+3]); n == 1 {
				i += 2
			}
		}
	}
	return dst
}

var uuBegin = regexp.MustCompile(`^begin [0-7]{3,4} (.+?)\s*$`)

// cutUuencoded finds the first uuencoded file in text. lines is nil if there is none.
func cutUuencoded(text []byte) (name string, lines, rest []byte) {
	for len(text) > 0 {
		var line []byte
		if line, text = cutMailLine(text); !bytes.HasPrefix(line, []byte("begin ")) || len(line) > archive.MaxNameLength {
			continue
		}
		if match := uuBegin.FindSubmatch(line); match != nil {
			lines, rest, _ = bytes.Cut(text, []byte("\nend"))
			return archive.NarrowName(match[1]), lines, rest
		}
	}
	return "", nil, nil
}

// uudecodeReader takes a line that is shorter than it says to have lost the spaces at its end, which stand for zeros.
func uudecodeReader(lines []byte) io.Reader {
	return lineDecoder(lines, func(dst, line []byte) []byte {
		line = bytes.TrimRight(line, "\r\n")
		digit := func(i int) byte {
			if i >= len(line) {
				return 0
			}
			return (line[i] - ' ') & 63
		}
		for i := range int(digit(0)) {
			at, shift := 1+i/3*4+i%3, 2+i%3*2
			dst = append(dst, digit(at)<<shift|digit(at+1)>>(6-shift))
		}
		return dst
	})
}
