// Package upx unpacks a Windows program that UPX packed, without running its stub.
//
// A packed file has an empty section, then one with the compressed payload and the stub, then one with what the
// loader must see: some resources, the libraries' names and the exports. A header of 32 bytes precedes the payload.
// The payload is the program's memory from its first section on, lists of its imports and relocations, and its headers.
package upx

import (
	"bufio"
	"bytes"
	stdpe "debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"

	"github.com/malgrain/malgrain/internal/base/lzma"
	"github.com/malgrain/malgrain/internal/file/pe"
)

const (
	magic      = "UPX!"
	headerSize = 32
	// The header starts from headerBefore bytes before the payload's section to headerAfter bytes into it.
	headerBefore, headerAfter = 64, 1024
	firstVersion              = 10 // of the header, as UPX 1.0 writes it
	formatPE32, formatPE64    = 9, 36

	methodNRV2B, methodNRV2D, methodNRV2E, methodLZMA = 2, 5, 8, 14

	maxPayload = 768 << 20 // UPX's own limit
	// maxStub is the room for the stub and its tables, past which a section holds something else too.
	maxStub = 16 << 10
	// maxStubGap is the most padding between the payload and the entry point.
	maxStubGap = 64
	// layoutSlack is how much longer than its payload a program may be, for headers and padding.
	layoutSlack = 1 << 20
)

// The causes for which a packed program is not unpacked. A method or filter that is not read gives errors.ErrUnsupported.
var (
	errAltered  = errors.New("altered or damaged UPX")
	errChecksum = fmt.Errorf("%w: wrong checksum", errAltered)
	errStream   = fmt.Errorf("%w: the payload does not decompress", errAltered)
	errTables   = fmt.Errorf("%w: the payload's tables are wrong", errAltered)
)

var le = binary.LittleEndian

// Packed is a packed program whose header and compressed bytes are sound.
type Packed struct {
	// Size is the most that Unpack returns, and Memory the most that it holds at once. Both rest on the header's claim.
	Size, Memory int64
	// Modified says that the file has an entry point, sections or room that UPX would not have given it,
	// so the unpacked program does not account for it.
	Modified bool
	// Payload and Overlay are the parts of the file that go into the unpacked program whole.
	Payload, Overlay pe.Span

	file                *pe.File
	stub                []byte // the DOS header and program, which UPX keeps
	compressed, overlay []byte
	method              byte
	filter              filter
	payloadSize         int
	payloadSum          uint32
}

// hasLayout reports whether a program's sections could be UPX's.
func hasLayout(f *pe.File) bool { return len(f.Sections) >= 3 && f.Sections[0].SizeOfRawData == 0 }

// Find reads UPX's header in the whole file data, whose headers are f. It returns nil and no error if there is none.
// It goes by the header's fields and checksum, so neither the sections' names nor the magic need be there.
func Find(f *pe.File, data []byte) (*Packed, error) {
	if !hasLayout(f) {
		return nil, nil
	}
	section := &f.Sections[1]
	start := max(section.Start-headerBefore, 0)
	var err error
	for at := start; at < min(section.Start+headerAfter, int64(len(data))-headerSize); at++ {
		header := data[at : at+headerSize]
		hasMagic := string(header[:len(magic)]) == magic
		if !isHeader(header) {
			if hasMagic {
				err = fmt.Errorf("%w: its header is wrong, or older than UPX 1.0", errAltered)
			}
			continue
		}
		if p, err := read(f, data, at); err == nil || hasMagic {
			return p, err
		}
		break // each try may read the whole file
	}
	return nil, err
}

func isHeader(header []byte) bool {
	if header[4] < firstVersion || header[5] != formatPE32 && header[5] != formatPE64 {
		return false
	}
	sum := 0
	for _, b := range header[len(magic) : headerSize-1] {
		sum += int(b)
	}
	return sum%251 == int(header[headerSize-1])
}

func read(f *pe.File, data []byte, at int64) (*Packed, error) {
	header, start := data[at:at+headerSize], at+headerSize
	payloadSize := int64(le.Uint32(header[16:]))
	end := start + int64(le.Uint32(header[20:]))
	switch {
	case max(end, f.ImageEnd()) > int64(len(data)):
		return nil, fmt.Errorf("%w: truncated", errAltered)
	case payloadSize > maxPayload:
		return nil, fmt.Errorf("%w: it claims over 768 MiB", errAltered)
	case adler32.Checksum(data[start:end]) != le.Uint32(header[12:]):
		return nil, errChecksum
	}
	p := &Packed{
		file: f, stub: data[:f.HeaderAt], compressed: data[start:end], overlay: overlay(f, data),
		method: header[6], payloadSize: int(payloadSize), payloadSum: le.Uint32(header[8:]),
	}
	if m := p.method; m != methodNRV2B && m != methodNRV2D && m != methodNRV2E && m != methodLZMA {
		return nil, fmt.Errorf("%w: UPX method %d", errors.ErrUnsupported, m)
	}
	var known bool
	p.filter, known = filters[header[28]]
	if !known {
		return nil, fmt.Errorf("%w: UPX filter %#x", errors.ErrUnsupported, header[28])
	}
	p.Payload, p.Overlay = pe.Span{Start: start, End: end}, pe.Span{Start: f.ImageEnd(), End: f.ImageEnd() + int64(len(p.overlay))}
	p.filter.mark = header[29]
	p.Size = f.HeaderAt + payloadSize + layoutSlack + int64(len(p.overlay))
	p.Memory = p.Size + 3*payloadSize // the payload as it grows, and LZMA's window or the tables
	p.Modified = modified(f, end, len(p.compressed))
	return p, nil
}

// overlay returns what follows the sections, without a certificate that signs the packed file.
func overlay(f *pe.File, data []byte) []byte {
	if c := f.CertificateSpan(); c.Start >= f.ImageEnd() && c.End == int64(len(data)) {
		data = data[:c.Start]
	}
	return data[f.ImageEnd():]
}

func modified(f *pe.File, payloadEnd int64, payloadSize int) bool {
	section := &f.Sections[1]
	gap := section.Start + int64(f.Optional.AddressOfEntryPoint) - int64(section.VirtualAddress) - payloadEnd
	leaves, tree := f.Resources()
	explained := f.TableAt + int64(payloadSize+len(tree)) + int64(f.Optional.DataDirectory[stdpe.IMAGE_DIRECTORY_ENTRY_EXPORT].Size)
	for _, leaf := range leaves {
		if isKept(f, leaf) {
			explained += int64(leaf.Size) + 8 // its old address, and padding
		}
	}
	return len(f.Sections) != 3 || gap < 0 || gap > maxStubGap || f.ImageEnd()-explained > maxStub
}

// Unpack returns the program as near to the original file as UPX allows, with the overlay after it.
// Lost are the imports' hints, the debug directory, what lay outside the sections, and relocations that UPX stripped.
func (p *Packed) Unpack() ([]byte, error) {
	payload, err := p.decompress()
	if err != nil || len(payload) != p.payloadSize {
		return nil, errStream
	}
	if adler32.Checksum(payload) != p.payloadSum {
		return nil, errChecksum
	}
	return p.rebuild(payload)
}

// firstRoom is the memory that is taken on trust. More is taken only as the stream fills it.
func firstRoom(compressed []byte, claimed int) int { return min(claimed, 8*len(compressed)) }

func (p *Packed) decompress() ([]byte, error) {
	if p.method != methodLZMA {
		return decodeNRV(p.method, p.compressed, p.payloadSize)
	}
	c := p.compressed
	if len(c) < 2 {
		return nil, errStream
	}
	var r lzma.Reader
	r.Reset(bufio.NewReader(bytes.NewReader(c[2:])), lzma.Properties{PB: c[0] & 7, LP: c[1] >> 4, LC: c[1] & 15, Dictionary: p.payloadSize})
	payload := make([]byte, firstRoom(c, p.payloadSize))
	for filled := 0; filled < p.payloadSize; filled = len(payload) {
		payload = grow(payload, filled+1, p.payloadSize)
		if _, err := io.ReadFull(&r, payload[filled:]); err != nil {
			return nil, err
		}
	}
	return payload, nil
}

// grow makes buffer at least size bytes long, but no longer than limit.
func grow(buffer []byte, size, limit int) []byte {
	if size <= len(buffer) {
		return buffer
	}
	grown := make([]byte, min(max(size, 2*len(buffer)), limit))
	copy(grown, buffer)
	return grown
}
