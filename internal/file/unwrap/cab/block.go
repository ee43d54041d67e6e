package cab

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/base/inflate"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// mszipHistory is how far back a block may refer into those before it, from [MS-MCI].
const mszipHistory = 32 << 10

var errCABBlock = fmt.Errorf("%w: a block does not hold what its header says", archive.ErrDamaged)

// A folderDecoder unpacks one folder at a time.
type folderDecoder struct {
	*cabinet
	packed   []byte
	blockEnd int64  // where the last block that was read ends in the cabinet
	window   []byte // the history, and then the last block
	inflater inflate.Decoder
}

func (d *folderDecoder) open(f *cabFolder) io.Reader {
	d.window = d.window[:0]
	blocks := d.ExtentReader(archive.Extents{f.packed})
	d.blockEnd = f.packed.Start
	return archive.ChunkReader(func() ([]byte, error) {
		if d.blockEnd == f.packed.End() {
			return nil, io.EOF
		}
		data, size, err := d.readBlock(blocks)
		switch {
		case err != nil:
			return nil, archive.Unexpected(err)
		case f.method == methodMSZIP:
			return d.inflate(data, size)
		case len(data) != size:
			return nil, errCABBlock
		}
		return data, nil
	})
}

func (d *folderDecoder) readBlock(blocks io.Reader) (data []byte, size int, err error) {
	header := make([]byte, blockHeaderSize+d.blockReserve)
	if _, err := io.ReadFull(blocks, header); err != nil {
		return nil, 0, err
	}
	length := int(le.Uint16(header[4:]))
	d.blockEnd += int64(len(header) + length)
	d.packed = slices.Grow(d.packed[:0], length)[:length]
	if _, err := io.ReadFull(blocks, d.packed); err != nil {
		return nil, 0, err
	}
	// The specification sums the reserve area too, and libmspack does not. Zero stands for no checksum.
	stated, sum := le.Uint32(header), checksum(d.packed)
	if stated != 0 && stated != sum^checksum(header[4:]) && stated != sum^checksum(header[4:blockHeaderSize]) {
		return nil, 0, archive.ErrChecksum
	}
	return d.packed, int(le.Uint16(header[6:])), nil
}

// checksum is the exclusive or of little-endian words, with the bytes left over as one big-endian number.
func checksum(b []byte) uint32 {
	var sum, rest uint32
	for ; len(b) >= 4; b = b[4:] {
		sum ^= le.Uint32(b)
	}
	for _, c := range b {
		rest = rest<<8 | uint32(c)
	}
	return sum ^ rest
}

func (d *folderDecoder) inflate(block []byte, size int) ([]byte, error) {
	deflated, ok := bytes.CutPrefix(block, []byte("CK"))
	if !ok {
		return nil, errCABBlock
	}
	history := copy(d.window, d.window[max(len(d.window)-mszipHistory, 0):])
	end := history + size
	d.window = slices.Grow(d.window[:history], size)[:end]
	d.inflater.Reset(inflate.Deflate)
	out, consumed, err := d.inflater.Decode(d.window[:history:end], deflated)
	if len(out) < end {
		return nil, archive.Unexpected(cmp.Or(err, io.EOF))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF): // the stream has no end, and less than a header is left of it
		consumed = len(deflated)
	case err != nil: // it goes on past the stated size
		consumed = 0
	}
	d.NoteGap(d.blockEnd-int64(len(deflated)-consumed), d.blockEnd)
	return d.window[history:], nil
}
