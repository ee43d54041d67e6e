package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// HexDump is the registry's entry for hex dump.
var HexDump = archive.Format{Name: "hex dump", Is: isHexDump, Read: hexDumpCodec.read}

// A hex dump is a .bytes file of the BIG 2015 collection: lines such as "00401000 56 8D ?? 24", with 16 bytes on each.
const (
	hexDumpWidth = 16
	utf8Mark     = "\xef\xbb\xbf"
	notHex       = 0xff
)

var hexDumpCodec = codec{suffix: ".bytes", open: openHexDump}

// hexDigits gives each digit's value. A byte that the disassembler did not know is taken as 0.
var hexDigits = func() (values [256]byte) {
	for i := range values {
		values[i] = notHex
	}
	for value := range byte(16) {
		values["0123456789abcdef"[value]], values["0123456789ABCDEF"[value]] = value, value
	}
	values['?'] = 0
	return values
}()

// isHexDump wants a full first line, and nothing else than such lines in the first few thousand bytes.
func isHexDump(head []byte) bool {
	const enoughLines = 64
	var decoded [hexDumpWidth]byte
	lines := 0
	for line := range bytes.Lines(bytes.TrimLeft(bytes.TrimPrefix(head, []byte(utf8Mark)), "\r\n")) {
		if n, ok := decodeHexLine(&decoded, line); !ok || lines == 0 && n < hexDumpWidth {
			return false
		}
		lines++
		if lines == enoughLines {
			break
		}
	}
	return lines > 0
}

// decodeHexLine returns how many bytes a line holds. A blank one has none.
func decodeHexLine(dst *[hexDumpWidth]byte, line []byte) (n int, ok bool) {
	const shortestAddress, longestAddress = 8, 16
	for len(line) > 0 && line[len(line)-1] <= ' ' {
		line = line[:len(line)-1]
	}
	address := 0
	for address < len(line) && hexDigits[line[address]] != notHex {
		address++
	}
	fields := line[address:]
	n = len(fields) / 3
	if address < shortestAddress || address > longestAddress || n > hexDumpWidth || len(fields)%3 != 0 {
		return 0, len(line) == 0
	}
	var wrong byte
	for i := 0; i < hexDumpWidth && len(fields) >= 3; i, fields = i+1, fields[3:] {
		high, low := hexDigits[fields[1]], hexDigits[fields[2]]
		dst[i] = high<<4 | low
		wrong |= (high|low)>>4 | (fields[0] ^ ' ')
	}
	return n, wrong == 0
}

func openHexDump(s *stream) (io.Reader, error) {
	const step = 4 << 10
	if head, _ := s.Peek(len(utf8Mark)); archive.HasPrefix(head, utf8Mark) {
		s.MoveTo(int64(len(utf8Mark)))
	}
	var chunk []byte
	lines := 0
	return archive.ChunkReader(func() ([]byte, error) {
		var decoded [hexDumpWidth]byte
		for chunk = chunk[:0]; len(chunk) < step; {
			line, err := s.ReadSlice('\n')
			lines++
			n, ok := decodeHexLine(&decoded, line)
			if !ok || errors.Is(err, bufio.ErrBufferFull) {
				return chunk, fmt.Errorf("%w: line %d of the hex dump is not an address and up to 16 bytes", archive.ErrDamaged, lines)
			}
			chunk = append(chunk, decoded[:n]...)
			if err != nil {
				return chunk, err
			}
		}
		return chunk, nil
	}), nil
}
