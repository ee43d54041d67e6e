// Package nsis reads the files of an installer that NSIS 2 or 3 made.
//
// After a first header comes a chain of blocks, each its length and then its bytes: the compiled script, and then
// the files, which the script names by their offsets. A solid installer compresses the chain as one stream.
// Any other compresses each block or not, as the top bit of its length says.
package nsis

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for NSIS.
var Format = archive.Format{Name: "NSIS", Read: read, Magic: magic, MagicAt: magicAt, Place: archive.InOverlay, Packer: true}

const (
	magic   = "\xef\xbe\xad\xdeNullsoftInst"
	magicAt = 4

	firstHeaderSize = 28
	lengthSize      = 4
	compressedBit   = 1 << 31
	flagNoCRC       = 4
	flagForceCRC    = 8

	maxScript = 64 << 20
	maxBlocks = 250_000
)

// An installer is the state of reading one.
type installer struct {
	*archive.Archive
	size       int64             // as it claims, from the first header on
	chain      *io.SectionReader // of blocks
	scriptSize int64
	isSolid    bool
	decoder    decoder

	filesAt     int64            // where the second block starts, from which the script counts
	names       map[int64]string // of the blocks not yet visited
	scriptFault error            // which does not keep the other blocks from being visited
}

// read gives an installer's files. Unless they account for all of it, its bytes are searched too.
// NSIS has many forks, so an installer that cannot be read is not opened, and never called damaged.
func read(a *archive.Archive) error {
	in, err := open(a)
	if err != nil {
		return archive.ErrNotOpened
	}
	if a.Probing { // the header tells where it ends
		a.End = in.size
		return a.Emit(archive.Member{})
	}
	a.End = magicAt + int64(len(magic))
	a.Explain(0, a.End)
	if in.decoder.maxDictionary > archive.MaxDictionary {
		return archive.ErrDictionary
	}
	release, err := a.ReserveDictionary(in.memory())
	if err != nil {
		return err
	}
	defer release()
	err = in.visitBlocks()
	if errors.Is(err, archive.ErrDamaged) || errors.Is(err, archive.ErrNotOpened) {
		return archive.ErrNotOpened
	}
	if !a.Declined {
		a.End = in.size
		a.Explain(0, a.End)
	}
	return err
}

// open reads the first header, and the first bytes of each stream. It takes little memory.
func open(a *archive.Archive) (*installer, error) {
	header, err := a.LoadExtents(archive.Extent{Length: firstHeaderSize + lengthSize})
	if err != nil {
		return nil, err
	}
	in := &installer{Archive: a, scriptSize: int64(le.Uint32(header[20:])), size: int64(le.Uint32(header[24:]))}
	chainSize := in.size - firstHeaderSize
	flags := le.Uint32(header)
	if flags&flagNoCRC == 0 || flags&flagForceCRC != 0 {
		chainSize -= 4
	}
	if chainSize < lengthSize || in.scriptSize > maxScript {
		return nil, archive.ErrNotOpened
	}
	in.chain = a.Section(firstHeaderSize, chainSize)
	isScriptStored := int64(le.Uint32(header[firstHeaderSize:])) == in.scriptSize
	in.isSolid = !isScriptStored && in.startsSolid()
	if in.isSolid {
		in.decoder.maxDictionary = dictionary(in.chain)
		return in, nil
	}
	err = in.eachBlock(func(_ int64, block *io.SectionReader, isCompressed bool) error {
		if isCompressed {
			in.decoder.maxDictionary = max(in.decoder.maxDictionary, dictionary(block))
		}
		return nil
	})
	if errors.Is(err, archive.ErrDamaged) { // it is met again, after the blocks that precede it
		return in, nil
	}
	return in, err
}

// memory is the most that visitBlocks takes.
func (in *installer) memory() int64 {
	return 2*in.decoder.maxDictionary + 2*in.scriptSize + min(namesPerScriptByte*in.scriptSize, maxNames) + decoderMemory
}

// startsSolid reports whether the chain is a stream that starts with the script's length. No flag says so.
func (in *installer) startsSolid() bool {
	d := decoder{maxDictionary: lengthSize}
	length, err := readLength(d.open(in.chain))
	return err == nil && length == in.scriptSize
}

func readLength(r io.Reader) (int64, error) {
	var length [lengthSize]byte
	_, err := io.ReadFull(r, length[:])
	return int64(le.Uint32(length[:])), err
}

// visitBlocks fails unless the script and the blocks agree, and account for the whole chain.
func (in *installer) visitBlocks() (err error) {
	if in.isSolid {
		err = in.visitSolidChain()
	} else {
		err = in.eachBlock(in.visitSeparateBlock)
	}
	if err == nil && (len(in.names) > 0 || in.decoder.slack > archive.MaxSlack) {
		return archive.ErrNotOpened
	}
	return cmp.Or(err, in.scriptFault)
}

// eachBlock follows the chain of an installer that is not solid.
func (in *installer) eachBlock(visit func(at int64, block *io.SectionReader, isCompressed bool) error) error {
	for at, count := int64(0), 0; at < in.chain.Size(); count++ {
		length, err := readLength(io.NewSectionReader(in.chain, at, lengthSize))
		size := length &^ compressedBit
		switch {
		case err != nil:
			return archive.Unexpected(err)
		case count == maxBlocks:
			return archive.ErrNotOpened
		case at+lengthSize+size > in.chain.Size():
			return archive.ErrTruncated
		}
		if err := visit(at, io.NewSectionReader(in.chain, at+lengthSize, size), length != size); err != nil {
			return err
		}
		at += lengthSize + size
	}
	return nil
}

func (in *installer) visitSeparateBlock(at int64, block *io.SectionReader, isCompressed bool) error {
	if isCompressed {
		return in.visitBlock(at, -1, &archive.Meter{Session: in.Session, R: in.decoder.open(block)})
	}
	return in.visitBlock(at, block.Size(), &archive.ExactReader{R: block, Left: block.Size()})
}

func (in *installer) visitSolidChain() error {
	stream := in.decoder.open(in.chain)
	for at, count := int64(0), 0; ; count++ {
		size, err := readLength(stream)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return archive.Unexpected(err)
		case count == maxBlocks:
			return archive.ErrNotOpened
		}
		content := &archive.ExactReader{R: stream, Left: size}
		if err := in.visitBlock(at, size, content); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
		at += lengthSize + size
	}
}

// visitBlock takes the block at that offset of the chain. Its size is -1 if unknown.
func (in *installer) visitBlock(at, size int64, content io.Reader) error {
	if err := in.Admit(0, max(size, 0)); err != nil {
		return err
	}
	if at == 0 {
		return in.readScript(content)
	}
	in.filesAt = cmp.Or(in.filesAt, at)
	offset := at - in.filesAt
	name, isNamed := in.names[offset]
	if !isNamed { // an uninstaller's icon and data, or something hidden
		name = fmt.Sprintf("[block %#x]", offset)
	}
	delete(in.names, offset)
	return in.EmitOne(archive.Member{Name: name, Size: size, Unpack: func(consume archive.Consumer) error {
		err := consume(content)
		if errors.Is(err, archive.ErrDamaged) {
			return archive.NotOpened(err)
		}
		return err
	}})
}

// readScript learns the files' names. The script is a member only if a program or an archive lies in it.
func (in *installer) readScript(content io.Reader) error {
	script, err := io.ReadAll(io.LimitReader(content, in.scriptSize+1))
	if err != nil || int64(len(script)) != in.scriptSize {
		in.scriptFault = archive.ErrNotOpened
	} else {
		in.names, in.scriptFault = fileNames(script)
	}
	if !in.IsProgramOrArchive(script) {
		return nil
	}
	return in.EmitOne(archive.MemberOf("[script]", script))
}
