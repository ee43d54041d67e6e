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

// countJunk counts the bytes that have no place in base64.
func countJunk(text []byte) (junk int) {
	for _, c := range text {
		if !isBase64Digit[c] && c != '\n' && c != '\r' && c != ' ' && c != '\t' && c != '=' {
			junk++
		}
	}
	return junk
}

// base64Reader passes over what is not a digit, and needs no padding. If it heeds padding, it starts afresh
// after any that completes a group of four.
func base64Reader(text []byte, heedsPadding bool) io.Reader {
	const step = 32 << 10
	var digits, decoded []byte
	padding := 0 // since the last digit
	return archive.ChunkReader(func() ([]byte, error) {
		if len(text) == 0 {
			return nil, io.EOF
		}
		chunk, _, isPadded := bytes.Cut(text[:min(len(text), step)], []byte("="))
		text = text[len(chunk):]
		for _, c := range chunk {
			if isBase64Digit[c] {
				digits = append(digits, c)
				padding = 0
			}
		}
		if isPadded {
			text = text[1:]
			padding++
		}
		whole := len(digits) &^ 3
		odd := len(digits) - whole
		if odd > 1 && (heedsPadding && odd+padding == 4 || len(text) == 0) {
			whole = len(digits)
		}
		var err error
		decoded, err = base64.RawStdEncoding.AppendDecode(decoded[:0], digits[:whole])
		digits = append(digits[:0], digits[whole:]...)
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
		dst = appendUnescaped(dst, content, '=')
		if soft {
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

var uuBegin = regexp.MustCompile(`^begin [0-7]{1,6}(?: (.*))?$`)

type uuencodedFile struct {
	name  string
	lines []byte
}

// cutUuencoded finds the first uuencoded file in text, or returns nil.
func cutUuencoded(text []byte) (file *uuencodedFile, rest []byte) {
	begin := delimiter{text: []byte("begin "), byPrefix: true}
	for {
		before, after, found := begin.cut(text)
		if found == noBoundary {
			return nil, nil
		}
		match := uuBegin.FindSubmatch(bytes.TrimSpace(text[len(before) : len(text)-len(after)]))
		if match != nil {
			lines, rest, _ := delimiter{text: []byte("end"), byPrefix: true}.cut(after)
			return &uuencodedFile{archive.NarrowName(match[1]), lines}, rest
		}
		text = after
	}
}

// neededBytes is how much of its lines is decoded, or is the white space after that.
func (f *uuencodedFile) neededBytes() (needed int) {
	for rest := f.lines; len(rest) > 0; {
		var line []byte
		line, rest = cutMailLine(rest)
		digits := (int(uuDigit(line[0])) + 2) / 3 * 4
		needed += len(line) - len(bytes.TrimSpace(line[min(1+digits, len(line)):]))
	}
	return needed
}

func uuDigit(c byte) byte { return (c - ' ') & 63 }

// reader takes a line that is shorter than it says to have lost the spaces at its end, which stand for zeros.
func (f *uuencodedFile) reader() io.Reader {
	return lineDecoder(f.lines, func(dst, line []byte) []byte {
		line = bytes.TrimRight(line, "\r\n")
		digit := func(i int) byte {
			if i >= len(line) {
				return 0
			}
			return uuDigit(line[i])
		}
		for i := range int(digit(0)) {
			at, shift := 1+i/3*4+i%3, 2+i%3*2
			dst = append(dst, digit(at)<<shift|digit(at+1)>>(6-shift))
		}
		return dst
	})
}
