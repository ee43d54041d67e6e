// Package cab reads Microsoft's cabinets.
package cab

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for CAB.
var Format = archive.Format{Name: "CAB", Is: isCAB, Read: readCAB, Magic: "MSCF"}

// From [MS-CAB].
const (
	headerSize, folderEntrySize, fileEntrySize, blockHeaderSize = 36, 8, 16, 8

	hasPrevious, hasNext, hasReserve = 1, 2, 4

	methodStored, methodMSZIP, methodQuantum, methodLZX = 0, 1, 2, 3

	// In place of a folder's index, these say that a file is partly in another cabinet.
	fromPrevious, toNext = 0xfffd, 0xfffe
)

var (
	errSplitCAB  = fmt.Errorf("%w: one cabinet of a split set, which is not joined", archive.ErrDamaged)
	errCABFolder = fmt.Errorf("%w: the member is in a folder that the cabinet does not have", archive.ErrDamaged)
)

// isCAB checks the signature and the only version that there is, 1.3.
func isCAB(head []byte) bool {
	return len(head) >= headerSize && bytes.HasPrefix(head, []byte("MSCF")) && head[24] == 3 && head[25] == 1
}

type cabinet struct {
	*archive.Archive
	folders      []*cabFolder
	strays       []archive.StoredFile // the files that no folder here holds whole
	blockReserve int
}

// A cabFolder is a run of blocks that unpack to one stream, of which each file is a part.
type cabFolder struct {
	packed    archive.Extent
	blocks    int
	method    uint16
	continued bool // its first blocks are in the previous cabinet
	size      int64
	files     []cabFile
	slack     int64 // unpacked bytes between the files, too few in each place to be a member
}

type cabFile struct {
	name string
	archive.Extent
	err error
}

func readCAB(a *archive.Archive) error {
	head, err := a.LoadExtents(archive.Extent{Length: headerSize})
	if err != nil {
		return err
	}
	c := &cabinet{Archive: a}
	if err := c.readIndex(head); err != nil {
		return err
	}
	damage := c.measureFolders()
	if le.Uint16(head[30:])&(hasPrevious|hasNext) != 0 {
		damage = errSplitCAB
	}
	var readable []*cabFolder
	var notOpened error
	members, expansion := 0, int64(0)
	for _, f := range c.folders {
		if err := f.refusal(); err != nil {
			notOpened = err
			continue
		}
		f.arrange()
		readable = append(readable, f)
		members += len(f.files)
		expansion += f.size
	}
	if err := a.Admit(members, expansion); err != nil {
		return err
	}
	decoder := folderDecoder{cabinet: c}
	for _, f := range readable {
		unpacked := decoder.open(f)
		if err := c.folderMembers(f, unpacked); err != nil {
			return err
		}
		c.finishFolder(f, unpacked)
	}
	if err := a.EmitStoredFiles(c.strays); err != nil {
		return err
	}
	return cmp.Or(damage, notOpened)
}

// finishFolder decodes the blocks that no file needed, as only that accounts for their bytes.
func (c *cabinet) finishFolder(f *cabFolder, unpacked io.Reader) {
	c.Unplaced += f.slack
	if c.Probing || f.continued {
		return
	}
	if _, err := io.Copy(io.Discard, unpacked); err != nil {
		c.NoteGap(f.packed.Start, f.packed.End())
	}
}

// indexReader reads a cabinet's header and tables. Its first error is final.
type indexReader struct {
	r   *bufio.Reader
	at  int64
	err error
}

func (x *indexReader) next(n int) []byte {
	b := make([]byte, n)
	if x.err == nil {
		_, x.err = io.ReadFull(x.r, b)
	}
	x.at += int64(n)
	return b
}

func (x *indexReader) name() string {
	if x.err != nil {
		return ""
	}
	var b []byte
	b, x.err = x.r.ReadSlice(0)
	if errors.Is(x.err, bufio.ErrBufferFull) {
		x.err = errors.New("a name has no end")
	}
	x.at += int64(len(b))
	if x.at > archive.MaxIndexSize {
		x.err = archive.ErrIndexSize
	}
	return archive.ForwardSlashes(archive.NarrowName(b))
}

func (c *cabinet) indexAt(start int64) *indexReader {
	return &indexReader{r: bufio.NewReaderSize(c.Section(start, max(c.Content.Size-start, 0)), archive.MaxNameLength)}
}

func (c *cabinet) readIndex(head []byte) error {
	filesAt := int64(le.Uint32(head[16:]))
	folders := le.Uint16(head[26:])
	files := le.Uint16(head[28:])
	flags := le.Uint16(head[30:])
	if folders == 0 || filesAt < headerSize+folderEntrySize*int64(folders) {
		return archive.ErrNotArchive
	}
	x := c.indexAt(0)
	x.next(headerSize)
	folderReserve := 0
	if flags&hasReserve != 0 {
		sizes := x.next(4)
		folderReserve, c.blockReserve = int(sizes[2]), int(sizes[3])
		reserve := x.at
		x.next(int(le.Uint16(sizes)))
		c.Explain(0, reserve)
		c.ExplainField(reserve, x.at, "")
	} else {
		c.Explain(0, x.at)
	}
	tables := x.at
	for _, neighbour := range []uint16{hasPrevious, hasNext} {
		if flags&neighbour != 0 {
			x.name() // of the cabinet
			x.name() // of its disk
		}
	}
	for i := uint16(0); i < folders && x.err == nil; i++ {
		b := x.next(folderEntrySize + folderReserve)
		c.folders = append(c.folders, &cabFolder{
			packed: archive.Extent{Start: int64(le.Uint32(b))}, blocks: int(le.Uint16(b[4:])), method: le.Uint16(b[6:]) & 0xf,
		})
	}
	if x.err != nil {
		return archive.Unexpected(x.err)
	}
	c.Explain(tables, x.at)
	c.noteReserves(folderReserve * int(folders))

	x = c.indexAt(filesAt)
	for i := uint16(0); i < files && x.err == nil; i++ {
		b := x.next(fileEntrySize)
		file := cabFile{name: x.name(), Extent: archive.Extent{Start: int64(le.Uint32(b[4:])), Length: int64(le.Uint32(b))}}
		switch folder := le.Uint16(b[8:]); {
		case folder >= fromPrevious:
			c.folders[0].continued = c.folders[0].continued || folder != toNext
			c.strays = append(c.strays, archive.StoredFile{Name: file.name, Err: errSplitCAB})
		case folder >= folders:
			c.strays = append(c.strays, archive.StoredFile{Name: file.name, Err: errCABFolder})
		default:
			c.folders[folder].files = append(c.folders[folder].files, file)
		}
	}
	c.Explain(filesAt, filesAt+x.at)
	c.End = min(filesAt+x.at, c.Content.Size)
	return archive.Unexpected(x.err)
}

// noteReserves takes the total of areas that the format sets aside, and that are too small to search one by one.
func (c *cabinet) noteReserves(bytes int) {
	if bytes > archive.MaxSlack {
		c.Unplaced += int64(bytes)
	}
}

// measureFolders follows each folder's blocks as far as they are there. No block is read twice: folders cannot share one.
func (c *cabinet) measureFolders() (damage error) {
	slices.SortStableFunc(c.folders, func(x, y *cabFolder) int { return cmp.Compare(x.packed.Start, y.packed.Start) })
	var reached int64
	for _, f := range c.folders {
		if f.packed.Start < reached && f.blocks > 0 {
			f.blocks, damage = 0, archive.ErrOverlap
		}
		for i := range f.blocks {
			header, err := c.LoadExtents(archive.Extent{Start: f.packed.End(), Length: blockHeaderSize})
			block := archive.Extent{Start: f.packed.End()}
			if err == nil {
				block.Length = int64(blockHeaderSize + c.blockReserve + int(le.Uint16(header[4:])))
			}
			if err != nil || !c.Holds(block) {
				f.blocks, damage = i, cmp.Or(err, archive.ErrTruncated)
				c.End = c.Content.Size
				break
			}
			f.packed.Length += block.Length
			f.size += int64(le.Uint16(header[6:]))
		}
		if f.blocks > 0 {
			reached = f.packed.End()
			c.End = max(c.End, reached)
			c.ExplainExtents(f.packed)
			c.noteReserves(c.blockReserve * f.blocks)
		}
	}
	return damage
}

func (f *cabFolder) refusal() error {
	switch f.method {
	case methodStored, methodMSZIP:
		return nil
	case methodQuantum:
		return fmt.Errorf("%w: CAB with Quantum", archive.ErrNotOpened)
	case methodLZX:
		return fmt.Errorf("%w: CAB with LZX", archive.ErrNotOpened)
	}
	return fmt.Errorf("%w: CAB with method %d", archive.ErrNotOpened, f.method)
}

// arrange puts the files in an order that one pass can serve, and makes a file of what lies between them.
// A file with the very same bytes as another, which is how WiX stores a copy, is passed over as a link is.
func (f *cabFolder) arrange() {
	slices.SortStableFunc(f.files, func(x, y cabFile) int {
		return cmp.Or(cmp.Compare(x.Start, y.Start), cmp.Compare(y.Length, x.Length))
	})
	var arranged []cabFile
	var last archive.Extent
	reach := func(offset int64) {
		gap := archive.Extent{Start: last.End(), Length: offset - last.End()}
		switch {
		case f.continued:
		case gap.Length > archive.MaxSlack:
			arranged = append(arranged, cabFile{name: archive.OffsetName(gap.Start), Extent: gap})
		default:
			f.slack += gap.Length
		}
	}
	for _, file := range f.files {
		switch {
		case file.Length == 0:
		case file.Extent == last:
			continue
		case f.continued:
			file.err = errSplitCAB
		case file.End() > f.size:
			file.err = archive.ErrTruncated
		case file.Start < last.End():
			file.err = archive.ErrOverlap
		default:
			reach(file.Start)
			last = file.Extent
		}
		arranged = append(arranged, file)
	}
	reach(f.size)
	f.files = arranged
}

func (c *cabinet) folderMembers(f *cabFolder, unpacked io.Reader) error {
	var at int64
	stream := archive.ReaderFunc(func(p []byte) (int, error) {
		n, err := unpacked.Read(p)
		at += int64(n)
		return n, err
	})
	for _, file := range f.files {
		err := c.Emit(archive.Member{Name: file.name, Size: file.Length, Unpack: func(consume archive.Consumer) error {
			if file.err != nil {
				return file.err
			}
			if file.Length > 0 {
				if _, err := io.CopyN(io.Discard, stream, file.Start-at); err != nil {
					return archive.Unexpected(err)
				}
			}
			return consume(&archive.ExactReader{R: stream, Left: file.Length})
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
