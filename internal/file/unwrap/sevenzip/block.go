package sevenzip

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/base/lzma"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// maxBlockMemory leaves room for the side streams of BCJ2 beside the largest dictionary.
const maxBlockMemory = archive.MaxDictionary + 64<<20

// work is what decoding the block counts toward MaxExpansion: the most that any one coder writes or allocates.
func (b *block) work() int64 {
	most := int64(0)
	for _, k := range b.coders {
		most = max(most, k.size)
		memory, err := k.memory()
		switch {
		case err != nil: // it fails when it is opened
		case k.method == coderPPMd:
			most = max(most, memory)
		case k.method == coderLZMA:
			most = max(most, lzma.NewProperties(k.properties[0], 0).ModelBytes())
		}
	}
	return most
}

// blockReader extracts the parts of one block, in order, decoding it once for each password tried.
type blockReader struct {
	*archive.Archive
	block     *block
	passwords []string // those not yet ruled out; nil if the block is not encrypted
	proven    bool     // whether passwords[0] is the right one

	stream  *pipe   // the block's output; nil if not open
	pipes   []*pipe // all of them
	release func()
	err     error // fails all further parts
}

func newBlockReader(a *archive.Archive, b *block) *blockReader {
	r := &blockReader{Archive: a, block: b}
	if slices.ContainsFunc(b.coders, func(k coder) bool { return k.method == coderAES }) {
		r.passwords = a.Candidates()
	}
	return r
}

// extract tells a wrong password by the part's checksum, as 7z has no other check.
func (r *blockReader) extract(p part, consume archive.Consumer) error {
	const enoughForProof = 8 // a few bytes can come out right by chance
	if r.passwords == nil || r.proven {
		return r.read(p, consume)
	}
	if !p.known {
		return fmt.Errorf("%w: encrypted without a checksum to tell the password by", archive.ErrUnsupported)
	}
	for ; len(r.passwords) > 0; r.passwords = r.passwords[1:] {
		err := archive.Guard(func() error { return r.read(p, consume) })
		if err == nil && p.offset+p.size >= enoughForProof {
			r.proven = true
			r.Unlocked(r.passwords[0])
		}
		if !errors.Is(err, archive.ErrDamaged) {
			return err
		}
		r.close()
		r.err = nil
	}
	return archive.ErrWrongOrSpoilt
}

func (r *blockReader) read(p part, consume archive.Consumer) error {
	if r.stream == nil && r.err == nil {
		r.err = archive.Guard(r.open)
	}
	if r.err != nil {
		return r.err
	}
	if _, err := io.CopyN(io.Discard, r, p.offset-(r.block.size()-r.stream.unread())); err != nil {
		return err
	}
	return consume(&archive.ExactReader{R: r, Left: p.size, Verify: func(crc uint32) error {
		if p.known && crc != p.crc {
			return archive.ErrChecksum
		}
		if r.stream.unread() == 0 {
			return r.noteLeftovers()
		}
		return nil
	}})
}

// Read reads the block's output. A decoder that failed is never used again.
func (r *blockReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		r.err = archive.Guard(func() error {
			n, err = r.stream.Read(p)
			if n == 0 && err == nil && len(p) > 0 {
				return archive.ErrTruncated
			}
			return archive.Unexpected(err)
		})
	}
	if n > 0 {
		return n, nil
	}
	return 0, r.err
}

// open reserves the memory of all the block's coders, and connects them.
func (r *blockReader) open() error {
	coders := slices.Clone(r.block.coders)
	var memory int64
	for i, k := range coders {
		dictionary, err := k.memory()
		if err == nil && k.method == coderAES {
			coders[i].properties, err = keyAndIV(r.Session, k, r.passwords[0])
		}
		if err != nil {
			return err
		}
		memory += dictionary
	}
	if memory > maxBlockMemory {
		return archive.ErrDictionary
	}
	release, err := r.ReserveDictionary(memory)
	if err != nil {
		return err
	}
	r.release = release
	r.stream, err = r.openCoder(coders, len(coders)-1)
	return archive.Unexpected(err)
}

func (r *blockReader) close() {
	if r != nil && r.release != nil {
		release := r.release
		r.stream, r.pipes, r.release = nil, nil, nil
		release()
	}
}
