package zip

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/base/inflate"
	"github.com/malgrain/malgrain/internal/base/lzma"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/stream"
)

// Methods and flags, from APPNOTE 4.4.4 and 4.4.5.
const (
	methodStore     = 0
	methodDeflate   = 8
	methodDeflate64 = 9
	methodBzip2     = 12
	methodLZMA      = 14
	methodZstd      = 93
	methodAES       = 99

	flagEncrypted = 1 << 0
	flagStrong    = 1 << 6
)

// extractor extracts the members of one zip, reusing its buffers.
type extractor struct {
	*archive.Archive
	buffered *bufio.Reader
	inflater *inflate.Reader
	zstd     stream.ZstdDecoder
	isAPK    bool
}

// entryData is a member's compressed data, decrypted if need be.
type entryData struct {
	io.Reader
	method       uint16
	noCRC        bool
	authenticate func() error // if not nil, called once all is read
}

func (d *extractor) member(e *entry) archive.Member {
	unpack := func(consume archive.Consumer) error { return d.extract(e, consume) }
	return archive.Member{Name: e.name(), Size: archive.Claimed(e.UncompressedSize64), Unpack: unpack}
}

func (d *extractor) extract(e *entry, consume archive.Consumer) error {
	isOdd := e.Flags&flagEncrypted != 0 || e.Method != methodStore && e.Method != methodDeflate
	if d.isAPK && isOdd && e.err == nil {
		if err := d.extractAsAndroid(e, consume); !errors.Is(err, archive.ErrDamaged) {
			return err
		}
	}
	switch {
	case e.err != nil:
		return e.err
	case e.Flags&flagEncrypted == 0:
		return d.decode(e, entryData{Reader: d.Section(e.start, e.end-e.start), method: e.Method}, consume)
	case e.Flags&flagStrong != 0:
		return fmt.Errorf("%w: PKWARE's strong encryption", archive.ErrUnsupported)
	}
	decrypt := decryptZipCrypto
	if e.Method == methodAES {
		decrypt = decryptWinZipAES
	}
	failure := archive.ErrPassword
	for _, password := range d.Candidates() {
		for _, encoded := range passwordEncodings(password) {
			payload, err := decrypt(e, d.Section(e.start, e.end-e.start), encoded)
			if errors.Is(err, archive.ErrPassword) {
				continue
			} else if err != nil {
				return err
			}
			// A wrong password can pass the quick check, and then looks like damage.
			err = d.decode(e, payload, consume)
			if errors.Is(err, archive.ErrDamaged) {
				failure = archive.ErrWrongOrSpoilt
				continue
			}
			if err == nil && e.UncompressedSize64 > 0 { // an empty member proves little
				d.Unlocked(password)
			}
			return err
		}
	}
	return failure
}

// extractAsAndroid ignores the encryption flag and the method, which malware falsifies to stop other unpackers.
// Android knows only deflated and stored data, and the CRC tells which this is.
func (d *extractor) extractAsAndroid(e *entry, consume archive.Consumer) error {
	err := d.decode(e, entryData{Reader: d.Section(e.start, e.end-e.start), method: methodDeflate}, consume)
	if errors.Is(err, archive.ErrDamaged) {
		err = d.decode(e, entryData{Reader: d.Section(e.start, archive.Claimed(e.UncompressedSize64)), method: methodStore}, consume)
	}
	return err
}

func (d *extractor) decode(e *entry, payload entryData, consume archive.Consumer) error {
	if d.buffered == nil {
		d.buffered = bufio.NewReaderSize(nil, int(min(d.Content.Size+entryHead, 32<<10)))
	}
	d.buffered.Reset(payload)
	size := archive.Claimed(e.UncompressedSize64)
	content, release, err := d.decompressor(payload.method, size)
	if err != nil {
		return err
	}
	if release != nil {
		defer release()
	}
	return consume(&archive.ExactReader{R: content, Left: size, Verify: func(crc uint32) error {
		if !payload.noCRC && crc != e.CRC32 {
			return archive.ErrChecksum
		}
		// Some unpackers ignore the stated size, and would write out what was never judged.
		more, endErr := io.CopyN(io.Discard, content, 1)
		if more > 0 {
			return fmt.Errorf("%w: the member is longer than stated", archive.ErrDamaged)
		}
		unused, err := io.Copy(io.Discard, d.buffered)
		d.noteUnused(e, payload.method, unused, errors.Is(endErr, io.EOF))
		if err != nil || payload.authenticate == nil {
			return archive.AsDamage(err)
		}
		return payload.authenticate()
	}})
}

// noteUnused takes the number of bytes that the decoder left of an entry's data.
func (d *extractor) noteUnused(e *entry, method uint16, unused int64, endedCleanly bool) {
	const (
		lzmaEndMarker = 16
		overrun       = 2 // bzip2 takes these for the start of another stream
	)
	switch {
	case unused == 0, method == methodLZMA && unused <= lzmaEndMarker:
	case endedCleanly:
		d.NoteGap(e.end-unused, e.end)
	case method == methodBzip2:
		d.NoteGap(e.end-unused-overrun, e.end)
	default: // it is not known how much of them the decoder took before it failed
		d.NoteGap(e.start, e.end)
	}
}

// decompressor starts to decode d.buffered. release may be nil.
func (d *extractor) decompressor(method uint16, size int64) (content io.Reader, release func(), err error) {
	switch method {
	case methodStore:
		return d.buffered, nil, nil
	case methodDeflate:
		return d.openDeflate(inflate.Deflate), nil, nil
	case methodDeflate64:
		return d.openDeflate(inflate.Deflate64), nil, nil
	case methodBzip2:
		return bzip2.NewReader(d.buffered), nil, nil
	case methodLZMA:
		return d.openLZMA(size)
	case methodZstd:
		content, err = d.zstd.Open(d.Session, stream.ZstdFrames(d.buffered), stream.MaxZstdWindow)
		return content, nil, err
	}
	return nil, nil, fmt.Errorf("%w: zip compression method %d", archive.ErrUnsupported, method)
}

func (d *extractor) openDeflate(format inflate.Format) io.Reader {
	if d.inflater == nil {
		d.inflater = new(inflate.Reader)
	}
	d.inflater.Reset(d.buffered, format)
	return d.inflater
}

// openLZMA reads the header of APPNOTE 5.8.8. The stream may or may not have an end marker.
func (d *extractor) openLZMA(size int64) (content io.Reader, release func(), err error) {
	var header [9]byte // version, length of the properties, literal and position bits, dictionary size
	if _, err := io.ReadFull(d.buffered, header[:]); err != nil {
		return nil, nil, archive.Unexpected(err)
	}
	if le.Uint16(header[2:]) != 5 {
		return nil, nil, fmt.Errorf("%w: bad LZMA header", archive.ErrDamaged)
	}
	dictionary, err := archive.NeededDictionary(int64(le.Uint32(header[5:])), size)
	if err != nil {
		return nil, nil, err
	}
	properties := lzma.NewProperties(header[4], int(dictionary))
	if err := d.Admit(0, properties.ModelBytes()); err != nil {
		return nil, nil, err
	}
	release, err = d.ReserveDictionary(dictionary)
	if err != nil {
		return nil, nil, err
	}
	r := new(lzma.Reader)
	r.Reset(d.buffered, properties)
	return io.LimitReader(r, size), release, nil
}
