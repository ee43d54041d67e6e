package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The pages held at one time may take spareRoom, and roomPerByte for each byte of the file.
// Less would refuse tables that compress well.
const (
	spareRoom   = 64 << 20
	roomPerByte = 64
)

var (
	errPage     = fmt.Errorf("%w: bad page", errDamaged)
	errChecksum = fmt.Errorf("%w: wrong checksum", errDamaged)
	errPageSize = fmt.Errorf("%w: its pages claim far more than its size can hold", errDamaged)
)

// A pageChecker makes sure that pages decode to no more than their headers say, and that those fit in room.
// Like parquet-go, it may panic on a short page: see catchPanic.
type pageChecker struct {
	file         io.ReaderAt
	room         int64
	in           *bufio.Reader
	stored, body []byte
}

// checkChunk takes from room what reading the chunk will hold: its dictionary and its largest page.
func (p *pageChecker) checkChunk(column *parquet.Column, chunk *format.ColumnMetaData, rows int64) error {
	if chunk.Codec != column.Compression().CompressionCodec() {
		return errors.New("its compression changes between row groups; save the table again")
	}
	var largest int64
	start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	for at, end := start, start+chunk.TotalCompressedSize; rows > 0; {
		var h format.PageHeader
		rest := io.NewSectionReader(p.file, at, end-at)
		p.in.Reset(rest)
		err := decodeThrift(p.in, min(end-at, spareRoom), &h)
		read, _ := rest.Seek(0, io.SeekCurrent) // cannot fail
		at += read - int64(p.in.Buffered())
		if err != nil || h.CompressedPageSize < 0 || int64(h.CompressedPageSize) > end-at {
			return errPage
		}
		count := valueCount(&h)
		need := int64(h.CompressedPageSize) + int64(h.UncompressedPageSize) + 8*count
		if count < 0 || h.UncompressedPageSize < 0 {
			return errPage
		} else if need > p.room {
			return errPageSize
		}
		expansion, err := p.checkPage(column, &h, at, int(count))
		if err != nil {
			return err
		}
		if h.Type == format.DictionaryPage {
			p.room -= need
		} else {
			rows -= count
			largest = max(largest, need+expansion)
		}
		at += int64(h.CompressedPageSize)
	}
	p.room -= largest
	if p.room < 0 {
		return errPageSize
	} else if rows < 0 {
		return errPage
	}
	return nil
}

func valueCount(h *format.PageHeader) int64 {
	switch h.Type {
	case format.DataPage:
		return int64(h.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		return int64(h.DataPageHeaderV2.V.NumValues)
	}
	return int64(h.DictionaryPageHeader.V.NumValues)
}

// checkPage checks the page whose body is at offset, and returns the bytes that its encoding leaves out.
func (p *pageChecker) checkPage(column *parquet.Column, h *format.PageHeader, offset int64, count int) (expansion int64, err error) {
	codec := column.Compression().CompressionCodec()
	encoding := h.DataPageHeader.V.Encoding
	hasLevels := column.Optional() && h.Type == format.DataPage
	var levelsStart, levelsEnd int
	switch v2 := &h.DataPageHeaderV2.V; {
	case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
		encoding = v2.Encoding
		levelsStart = int(v2.RepetitionLevelsByteLength)
		levelsEnd = levelsStart + int(v2.DefinitionLevelsByteLength)
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	case h.Type == format.DictionaryPage:
		encoding = h.DictionaryPageHeader.V.Encoding
		if encoding == format.PlainDictionary { //nolint:staticcheck // DuckDB writes it
			encoding = format.Plain
		}
	case h.Type != format.DataPage:
		return 0, errPage
	}
	if codec == format.Uncompressed && encoding == format.Plain && !column.Optional() {
		return 0, nil // nothing in it claims a size
	}
	p.stored = slices.Grow(p.stored[:0], int(h.CompressedPageSize))[:h.CompressedPageSize]
	if _, err := p.file.ReadAt(p.stored, offset); err != nil {
		return 0, err
	}
	levels := p.stored[levelsStart:levelsEnd]
	values := p.stored[levelsEnd:]
	if codec != format.Uncompressed {
		size := int(h.UncompressedPageSize) - levelsEnd
		p.body = slices.Grow(p.body[:0], size)[:size]
		if err := decompress(codec, p.body, values); err != nil {
			return 0, err
		}
		values = p.body
	}
	if hasLevels {
		end := 4 + int(binary.LittleEndian.Uint32(values))
		levels = values[4:end]
		values = values[end:]
	}
	if !runsFit(levels, 1, count) {
		return 0, errPage
	}
	return checkEncoding(encoding, values, count)
}

var zstdDecoder, _ = zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) // fails only on a bad option

// decompress fills dst exactly. parquet-go's codecs grow dst instead, and its LZ4 does so for ever on damage.
func decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	var n int
	var stream io.Reader
	switch codec {
	case format.Snappy:
		n, err = snappy.DecodedLen(src)
		if n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Zstd:
		var out []byte
		out, err = zstdDecoder.DecodeAll(src, dst[:0:len(dst)])
		n = len(out)
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	case format.Gzip:
		stream, err = gzip.NewReader(bytes.NewReader(src))
	case format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(src))
	default:
		return fmt.Errorf("%v compression is not supported; save the table with Snappy or Zstandard", codec)
	}
	if stream != nil && err == nil {
		n, err = io.ReadFull(stream, dst)
		more, _ := io.CopyN(io.Discard, stream, 1)
		n += int(more)
	}
	if err != nil || n != len(dst) {
		return errPage
	}
	return nil
}

// checkEncoding refuses data that claims over count values, and returns the bytes of text that it shares between them.
func checkEncoding(encoding format.Encoding, data []byte, count int) (shared int64, err error) {
	fits := true
	switch encoding {
	case format.Plain, format.ByteStreamSplit:
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // DuckDB writes it
		fits = len(data) == 0 || runsFit(data[1:], int(data[0]), count)
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, fits = skipDeltas(data, count)
	case format.DeltaByteArray:
		suffixes, ok := skipDeltas(data, count)
		_, fits = skipDeltas(suffixes, count)
		if !ok {
			return 0, errPage
		}
		prefixes, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
		for _, length := range prefixes {
			shared += int64(uint32(length))
		}
		fits = fits && err == nil
	default:
		return 0, fmt.Errorf("the %v encoding is not supported", encoding)
	}
	if !fits {
		return 0, errPage
	}
	return shared, nil
}

// runsFit reports whether data, in Parquet's RLE encoding of that many bits a value, holds about count values at most.
func runsFit(data []byte, bits, count int) bool {
	const maxPadding = 1024 // writers fill up their last bit-packed run: DuckDB to 256 values
	for left := uint64(count) + maxPadding; len(data) > 0; {
		header, n := binary.Uvarint(data)
		values := header >> 1
		size := (bits + 7) / 8
		if n <= 0 || values > left {
			return false
		}
		if isPacked := header&1 == 1; isPacked || values == 0 {
			values, size = 8*values, int(values)*bits
		}
		if values > left {
			return false
		}
		left -= values
		data = data[min(n+size, len(data)):]
	}
	return true
}

// skipDeltas returns what follows a DELTA_BINARY_PACKED sequence, and whether that held count values at most.
func skipDeltas(data []byte, count int) (rest []byte, fits bool) {
	if len(data) == 0 {
		return nil, true
	}
	next := func() int {
		v, n := binary.Uvarint(data)
		data = data[n:]
		return int(uint32(v))
	}
	blockValues := next()
	miniblocks := next()
	values := next()
	next() // the first value
	if values > count || miniblocks == 0 || blockValues < miniblocks {
		return nil, false
	}
	for values--; values > 0; {
		next() // the block's least delta
		widths := data[:miniblocks]
		data = data[miniblocks:]
		for _, bits := range widths {
			if values > 0 {
				values -= blockValues / miniblocks
				data = data[min(blockValues/miniblocks*int(bits)/8, len(data)):]
			}
		}
	}
	return data, true
}
