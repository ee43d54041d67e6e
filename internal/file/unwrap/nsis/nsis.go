// Package nsis reads the files of an installer that NSIS 2 or 3 made.
//
// After a first header comes a chain of blocks, each its length and then its bytes: the compiled script, and then
// the files, which the script names by their offsets. A solid installer compresses the chain as one stream.
// Any other compresses each block or not, as the top bit of its length says.
package nsis

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Magic lies MagicOffset bytes into the first header.
const (
	Magic       = "\xef\xbe\xad\xdeNullsoftInst"
	MagicOffset = 4
)

const (
	firstHeaderSize = 28
	lengthSize      = 4
	compressedBit   = 1 << 31
	flagNoCRC       = 4
	flagForceCRC    = 8

	maxScript = 64 << 20
	maxBlocks = 250_000
)

// The causes for which an installer is not read.
var (
	ErrNotNSIS = errors.New("not an NSIS installer")
	ErrDamaged = errors.New("damaged NSIS installer")
	ErrLimit   = errors.New("NSIS installer past the limit")

	errTruncated = fmt.Errorf("%w: truncated", ErrDamaged)
	errScript    = fmt.Errorf("%w: its script cannot be read", ErrDamaged)
	errBlocks    = fmt.Errorf("%w of 250,000 blocks", ErrLimit)
)

var le = binary.LittleEndian

// A Role says what a block is to the script.
type Role int

// The roles of a block.
const (
	File    Role = iota // an instruction extracts it
	Script              // the compiled script itself
	Unnamed             // no instruction extracts it: an uninstaller's icon and data, or something hidden
)

// A Member is one block.
type Member struct {
	Name string // with slashes; the installer's own text, which may be anything
	Size int64  // as claimed; -1 if unknown
	Role Role
}

// An Installer is what the first header and the blocks' first bytes say.
type Installer struct {
	// Size is how many bytes it claims, from the first header on.
	Size int64
	// Dictionary is the largest that a stream states. Memory is the most that Walk takes, with that.
	Dictionary, Memory int64

	data       *io.SectionReader // the chain
	scriptSize int64
	solid      bool
}

// Open reads the installer whose first header starts the size bytes of r. It takes little memory.
func Open(r io.ReaderAt, size int64) (*Installer, error) {
	var header [firstHeaderSize + lengthSize]byte
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, size), header[:]); err != nil && !isEOF(err) {
		return nil, err
	}
	if !bytes.HasPrefix(header[MagicOffset:], []byte(Magic)) {
		return nil, ErrNotNSIS
	}
	in := &Installer{scriptSize: int64(le.Uint32(header[20:])), Size: int64(le.Uint32(header[24:]))}
	chain := in.Size - firstHeaderSize
	if flags := le.Uint32(header[:]); flags&flagNoCRC == 0 || flags&flagForceCRC != 0 {
		chain -= 4
	}
	switch {
	case chain < lengthSize || size < int64(len(header)):
		return nil, errTruncated
	case in.scriptSize > maxScript:
		return nil, fmt.Errorf("%w of 64 MiB for a script", ErrLimit)
	}
	in.data = io.NewSectionReader(io.NewSectionReader(r, 0, size), firstHeaderSize, chain)
	in.solid = int64(le.Uint32(header[firstHeaderSize:])) != in.scriptSize && in.startsSolid()
	if in.solid {
		in.Dictionary = dictionary(in.data)
	} else {
		// A fault is left for Walk to meet, after the blocks that precede it.
		if err := in.eachBlock(func(_ int64, block *io.SectionReader, compressed bool) error {
			if compressed {
				in.Dictionary = max(in.Dictionary, dictionary(block))
			}
			return nil
		}); errors.Is(err, ErrLimit) {
			return nil, err
		}
	}
	in.Memory = 2*in.Dictionary + 2*in.scriptSize + min(namesPerScriptByte*in.scriptSize, maxNames) + decoderMemory
	return in, nil
}

// startsSolid reports whether the chain is a stream that starts with the script's length. No flag says so.
func (in *Installer) startsSolid() bool {
	d := decoder{maxDictionary: lengthSize}
	length, err := readLength(d.open(in.data))
	return err == nil && length == in.scriptSize
}

func readLength(r io.Reader) (int64, error) {
	var length [lengthSize]byte
	_, err := io.ReadFull(r, length[:])
	return int64(le.Uint32(length[:])), err
}

// eachBlock follows the chain of an installer that is not solid.
func (in *Installer) eachBlock(visit func(at int64, block *io.SectionReader, compressed bool) error) error {
	for at, count := int64(0), 0; at < in.data.Size(); count++ {
		length, err := readLength(io.NewSectionReader(in.data, at, lengthSize))
		size := length &^ compressedBit
		switch {
		case err != nil:
			return damage(err)
		case count == maxBlocks:
			return errBlocks
		case at+lengthSize+size > in.data.Size():
			return errTruncated
		}
		if err := visit(at, io.NewSectionReader(in.data, at+lengthSize, size), length != size); err != nil {
			return err
		}
		at += lengthSize + size
	}
	return nil
}

// Walk visits every block once, the script first, until visit fails. content is valid during the call,
// and right only if it ends with io.EOF. What visit leaves unread of a solid installer is decoded all the same.
// slack counts the bytes that follow the end of a compressed stream, and so are in no member.
func (in *Installer) Walk(visit func(m Member, content io.Reader) error) (slack int64, err error) {
	w := walk{Installer: in, visit: visit, decoder: decoder{maxDictionary: in.Dictionary}, filesAt: -1}
	if in.solid {
		err = w.solidChain()
	} else {
		err = in.eachBlock(w.separateBlock)
	}
	if err == nil && len(w.names) > 0 {
		w.fault = fmt.Errorf("%w: its script extracts a file from where no block starts", ErrDamaged)
	}
	if err == nil {
		err = w.fault
	}
	return w.decoder.slack, err
}

type walk struct {
	*Installer
	visit   func(Member, io.Reader) error
	decoder decoder
	filesAt int64            // where the second block starts, from which the script counts
	names   map[int64]string // of the blocks not yet visited
	fault   error            // one that does not keep the other blocks from being visited
}

func (w *walk) separateBlock(at int64, block *io.SectionReader, compressed bool) error {
	if compressed {
		return w.member(at, -1, w.decoder.open(block))
	}
	return w.member(at, block.Size(), &exact{block, block.Size()})
}

func (w *walk) solidChain() error {
	stream := w.decoder.open(w.data)
	for at, count := int64(0), 0; ; count++ {
		size, err := readLength(stream)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damage(err)
		case count == maxBlocks:
			return errBlocks
		}
		content := &exact{stream, size}
		if err := w.member(at, size, content); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
		at += lengthSize + size
	}
}

func (w *walk) member(at, size int64, content io.Reader) error {
	if at == 0 {
		script, err := io.ReadAll(io.LimitReader(content, w.scriptSize+1))
		if err == nil && int64(len(script)) != w.scriptSize {
			err = errScript
		}
		w.fault = err
		if err == nil {
			w.names, w.fault = fileNames(script)
		}
		return w.visit(Member{"[script]", int64(len(script)), Script}, bytes.NewReader(script))
	}
	if w.filesAt < 0 {
		w.filesAt = at
	}
	offset := at - w.filesAt
	name, named := w.names[offset]
	if !named {
		return w.visit(Member{fmt.Sprintf("[block %#x]", offset), size, Unnamed}, content)
	}
	delete(w.names, offset)
	return w.visit(Member{name, size, File}, content)
}

// exact reads the next left bytes of r, which must be there.
type exact struct {
	r    io.Reader
	left int64
}

func (e *exact) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	e.left -= int64(n)
	if err == nil || e.left == 0 {
		return n, nil
	}
	return n, damage(err)
}

func isEOF(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// damage names a failure where the input may not end.
func damage(err error) error {
	switch {
	case errors.Is(err, ErrDamaged):
		return err
	case isEOF(err):
		return errTruncated
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}
