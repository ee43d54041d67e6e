package stream

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/base/lzma"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// XZ is the registry's entry for xz.
var XZ = archive.Format{Name: "xz", Is: isXZ, Read: xzCodec.read, Magic: xzMagic}

// The container is read here, after The .xz File Format 1.2, because ulikunitz/xz allocates whatever dictionary a
// block states, and cannot say where a stream ends.

const (
	xzMagic      = "\xfd7zXZ\x00"
	xzHeaderSize = 12 // and the footer's

	xzNoCheck = 0x00
	xzCRC32   = 0x01
	xzCRC64   = 0x04
	xzSHA256  = 0x0a

	xzDelta = 0x03
	xzLZMA2 = 0x21
)

var xzBranchFilters = map[byte]func() lzma.Filter{
	0x04: lzma.X86, 0x05: lzma.PowerPC, 0x07: lzma.ARM, 0x09: lzma.SPARC, 0x0a: lzma.ARM64,
}

var (
	xzCodec = codec{suffix: ".xz", tarSuffix: ".txz", continues: isXZ, open: openXZ}

	errXZ = fmt.Errorf("%w: bad xz header", archive.ErrDamaged)
)

func isXZ(head []byte) bool {
	return len(head) >= xzHeaderSize && archive.HasPrefix(head, xzMagic) && crc32.ChecksumIEEE(head[6:8]) == le.Uint32(head[8:])
}

// An xzReader decodes the blocks of one stream.
type xzReader struct {
	s          *stream
	check      hash.Hash // nil if the stream has none
	block      io.Reader // nil between blocks
	blockStart int64
	blocks     uint64
}

func openXZ(s *stream) (io.Reader, error) {
	header, err := s.Take(xzHeaderSize)
	if err != nil {
		return nil, err
	}
	x := &xzReader{s: s}
	switch header[7] {
	case xzNoCheck:
	case xzCRC32:
		x.check = crc32.NewIEEE()
	case xzCRC64:
		x.check = crc64.New(crc64.MakeTable(crc64.ECMA))
	case xzSHA256:
		x.check = sha256.New()
	default:
		return nil, fmt.Errorf("%w: xz check %d", archive.ErrUnsupported, header[7])
	}
	return x, nil
}

func (x *xzReader) Read(p []byte) (int, error) {
	if x.block == nil {
		return 0, x.startBlock()
	}
	n, err := x.block.Read(p)
	if x.check != nil {
		x.check.Write(p[:n])
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		err = x.endBlock()
	}
	return n, err
}

// startBlock returns io.EOF after the last.
func (x *xzReader) startBlock() error {
	s := x.s
	x.blockStart = s.Position()
	first, err := s.Peek(1)
	if err != nil {
		return archive.Unexpected(err)
	} else if first[0] == 0 {
		return x.skipIndex()
	}
	header, err := s.Take(4 * (int(first[0]) + 1))
	if err != nil {
		return err
	}
	filters, stated, err := parseXZBlock(header)
	if err != nil {
		return err
	}
	dictionary, err := archive.NeededDictionary(stated, lzma2Size(s.Input, stated))
	if err != nil {
		return err
	}
	if s.release, err = s.ReserveDictionary(dictionary); err != nil {
		return err
	}
	decoder := new(lzma.Reader)
	decoder.Reset2(s.Reader, int(dictionary))
	x.block = decoder
	for _, filter := range slices.Backward(filters) {
		x.block = lzma.Unfiltered(x.block, filter)
	}
	return nil
}

// parseXZBlock parses a block's header. It returns the filters that came before LZMA2, and the size of its dictionary.
func parseXZBlock(header []byte) (filters []lzma.Filter, dictionary int64, err error) {
	const filterCount, sizesPresent = 0x03, 6
	body := header[:len(header)-4]
	if crc32.ChecksumIEEE(body) != le.Uint32(header[len(body):]) {
		return nil, 0, archive.ErrChecksum
	}
	flags, fields := body[1], body[2:]
	for sizes := flags >> sizesPresent; sizes != 0; sizes &= sizes - 1 {
		_, n := binary.Uvarint(fields)
		fields = fields[max(n, 0):]
	}
	// A filter is its ID, the length of its properties, and those.
	for range flags & filterCount {
		if len(fields) < 3 {
			return nil, 0, errXZ
		}
		id, length := fields[0], fields[1]
		switch {
		case id == xzDelta && length == 1:
			filters = append(filters, lzma.Delta(1+int(fields[2])))
		case xzBranchFilters[id] != nil && length == 0:
			filters = append(filters, xzBranchFilters[id]())
		default:
			return nil, 0, errXZFilter(id)
		}
		fields = fields[2+length:]
	}
	switch {
	case len(fields) < 3:
		return nil, 0, errXZ
	case fields[0] != xzLZMA2:
		return nil, 0, errXZFilter(fields[0])
	case len(bytes.Trim(fields[3:], "\x00")) > 0:
		return nil, 0, errXZ
	}
	return filters, lzma.Dictionary2(fields[2]), nil
}

func errXZFilter(id byte) error { return fmt.Errorf("%w: xz filter %d", archive.ErrNotOpened, id) }

// lzma2Size adds up the sizes that the chunks ahead state, until they are enough. The decoder holds them to those.
func lzma2Size(in archive.Input, enough int64) (size int64) {
	defer in.MoveTo(in.Position())
	for size < enough {
		ahead, _ := in.Peek(lzma.MaxChunkHeader)
		header, packed, unpacked := lzma.ChunkSizes(ahead)
		if header == 0 {
			break
		}
		size += int64(unpacked)
		in.MoveTo(in.Position() + int64(header+packed))
	}
	return size
}

func (x *xzReader) endBlock() error {
	x.block = nil
	x.blocks++
	x.s.releaseMemory()
	var want []byte
	if x.check != nil {
		want = x.check.Sum(nil)
		if len(want) < sha256.Size {
			slices.Reverse(want) // CRCs are stored with their low byte first
		}
		x.check.Reset()
	}
	end, err := x.s.Take(x.padding() + len(want))
	if err == nil && !bytes.HasSuffix(end, want) {
		return archive.ErrChecksum
	}
	return err
}

func (x *xzReader) padding() int { return int(x.blockStart-x.s.Position()) & 3 }

// skipIndex passes the index and the footer, which can hide nothing if there are two numbers for each block.
func (x *xzReader) skipIndex() error {
	for i := range 2 + 2*x.blocks { // after the indicator and the count
		if n, err := binary.ReadUvarint(x.s.Reader); err != nil {
			return archive.Unexpected(err)
		} else if i == 1 && n != x.blocks {
			return errXZ
		}
	}
	switch end, err := x.s.Take(x.padding() + crc32.Size + xzHeaderSize); {
	case err != nil:
		return err
	case !bytes.HasSuffix(end, []byte("YZ")):
		return errXZ
	}
	return io.EOF
}
