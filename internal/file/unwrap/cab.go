package unwrap

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// From [MS-CAB].
const (
	cabHeaderSize, cabFolderSize, cabFileSize, cabBlockHeader = 36, 8, 16, 8

	cabHasPrevious, cabHasNext, cabHasReserve = 1, 2, 4

	cabStored, cabMSZIP, cabQuantum, cabLZX = 0, 1, 2, 3

	// In place of a folder's index, these say that a file is partly in another cabinet.
	cabFromPrevious, cabToNext = 0xfffd, 0xfffe
)

var (
	errSplitCAB  = fmt.Errorf("%w: one cabinet of a split set, which is not joined", ErrDamaged)
	errCABFolder = fmt.Errorf("%w: the member is in a folder that the cabinet does not have", ErrDamaged)
)

// isCAB checks the signature and the only version that there is, 1.3.
func isCAB(head []byte) bool {
	return len(head) >= cabHeaderSize && bytes.HasPrefix(head, []byte("MSCF")) && head[24] == 3 && head[25] == 1
}

type cabinet struct {
	*archive
	folders      []*cabFolder
	strays       []storedFile // the files that no folder here holds whole
	blockReserve int
	covered      extents
}

// A cabFolder is a run of blocks that unpack to one stream, of which each file is a part.
type cabFolder struct {
	packed    extent
	blocks    int
	method    uint16
	continued bool // its first blocks are in the previous cabinet
	size      int64
	files     []cabFile
}

type cabFile struct {
	name string
	extent
	err error
}

func (a *archive) readCAB() error {
	head, err := a.loadExtents(extent{0, cabHeaderSize})
	if err != nil {
		return err
	}
	c := &cabinet{archive: a}
	if err := c.readIndex(head); err != nil {
		return err
	}
	damage := c.measureFolders()
	if le.Uint16(head[30:])&(cabHasPrevious|cabHasNext) != 0 {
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
		members, expansion = members+len(f.files), expansion+f.size
	}
	if err := a.admit(members, expansion); err != nil {
		return err
	}
	decoder := cabDecoder{cabinet: c}
	for _, f := range readable {
		if err := c.folderMembers(f, decoder.open(f)); err != nil {
			return err
		}
	}
	if err := a.emitStoredFiles(c.strays); err != nil {
		return err
	}
	_, err = a.noteGaps(c.covered)
	return cmp.Or(err, damage, notOpened)
}

// cabIndex reads a cabinet's header and tables. Its first error is final.
type cabIndex struct {
	r   *bufio.Reader
	at  int64
	err error
}

func (x *cabIndex) next(n int) []byte {
	b := make([]byte, n)
	if x.err == nil {
		_, x.err = io.ReadFull(x.r, b)
	}
	x.at += int64(n)
	return b
}

func (x *cabIndex) name() string {
	if x.err != nil {
		return ""
	}
	var b []byte
	if b, x.err = x.r.ReadSlice(0); errors.Is(x.err, bufio.ErrBufferFull) {
		x.err = errors.New("a name has no end")
	}
	if x.at += int64(len(b)); x.at > maxIndexSize {
		x.err = errIndexSize
	}
	return forwardSlashes(narrowName(b))
}

func (c *cabinet) indexAt(start int64) *cabIndex {
	return &cabIndex{r: bufio.NewReaderSize(c.section(start, max(c.content.size-start, 0)), maxNameLength)}
}

func (c *cabinet) readIndex(head []byte) error {
	filesAt, folders, files, flags := int64(le.Uint32(head[16:])), le.Uint16(head[26:]), le.Uint16(head[28:]), le.Uint16(head[30:])
	if folders == 0 || filesAt < cabHeaderSize+cabFolderSize*int64(folders) {
		return errNotArchive
	}
	x := c.indexAt(0)
	x.next(cabHeaderSize)
	folderReserve := 0
	if flags&cabHasReserve != 0 {
		sizes := x.next(4)
		folderReserve, c.blockReserve = int(sizes[2]), int(sizes[3])
		if reserve := x.next(int(le.Uint16(sizes))); len(reserve)-bytes.Count(reserve, []byte{0}) > maxSlack {
			c.noteGap(cabHeaderSize, x.at)
		}
	}
	for _, neighbour := range []uint16{cabHasPrevious, cabHasNext} {
		if flags&neighbour != 0 {
			x.name() // of the cabinet
			x.name() // of its disk
		}
	}
	for i := uint16(0); i < folders && x.err == nil; i++ {
		b := x.next(cabFolderSize + folderReserve)
		c.folders = append(c.folders, &cabFolder{
			packed: extent{start: int64(le.Uint32(b))}, blocks: int(le.Uint16(b[4:])), method: le.Uint16(b[6:]) & 0xf,
		})
	}
	if x.err != nil {
		return unexpected(x.err)
	}
	c.noteSlack(int64(folderReserve) * int64(folders))
	c.covered = extents{{0, x.at}}

	x = c.indexAt(filesAt)
	for i := uint16(0); i < files && x.err == nil; i++ {
		b := x.next(cabFileSize)
		file := cabFile{name: x.name(), extent: extent{int64(le.Uint32(b[4:])), int64(le.Uint32(b))}}
		switch folder := le.Uint16(b[8:]); {
		case folder >= cabFromPrevious:
			c.folders[0].continued = c.folders[0].continued || folder != cabToNext
			c.strays = append(c.strays, storedFile{name: file.name, err: errSplitCAB})
		case folder >= folders:
			c.strays = append(c.strays, storedFile{name: file.name, err: errCABFolder})
		default:
			c.folders[folder].files = append(c.folders[folder].files, file)
		}
	}
	c.covered = append(c.covered, extent{filesAt, x.at})
	c.end = min(filesAt+x.at, c.content.size)
	return unexpected(x.err)
}

// measureFolders follows each folder's blocks as far as they are there. No block is read twice: folders cannot share one.
func (c *cabinet) measureFolders() (damage error) {
	slices.SortStableFunc(c.folders, func(x, y *cabFolder) int { return cmp.Compare(x.packed.start, y.packed.start) })
	var reached int64
	for _, f := range c.folders {
		if f.packed.start < reached && f.blocks > 0 {
			f.blocks, damage = 0, errOverlap
		}
		for i := range f.blocks {
			header, err := c.loadExtents(extent{f.packed.end(), cabBlockHeader})
			block := extent{start: f.packed.end()}
			if err == nil {
				block.length = int64(cabBlockHeader + c.blockReserve + int(le.Uint16(header[4:])))
			}
			if err != nil || !c.holds(block) {
				f.blocks, damage = i, cmp.Or(err, errTruncated)
				c.end = c.content.size
				break
			}
			f.packed.length += block.length
			f.size += int64(le.Uint16(header[6:]))
		}
		if f.blocks > 0 {
			reached = f.packed.end()
			c.covered, c.end = append(c.covered, f.packed), max(c.end, reached)
			c.noteSlack(int64(c.blockReserve) * int64(f.blocks))
		}
	}
	return damage
}

func (f *cabFolder) refusal() error {
	switch f.method {
	case cabStored, cabMSZIP:
		return nil
	case cabQuantum:
		return fmt.Errorf("%w: CAB with Quantum", ErrNotOpened)
	case cabLZX:
		return fmt.Errorf("%w: CAB with LZX", ErrNotOpened)
	}
	return fmt.Errorf("%w: CAB with method %d", ErrNotOpened, f.method)
}

// arrange puts the files in an order that one pass can serve, and makes a file of what lies between them.
// A file with the very same bytes as another, which is how WiX stores a copy, is passed over as a link is.
func (f *cabFolder) arrange() {
	slices.SortStableFunc(f.files, func(x, y cabFile) int {
		return cmp.Or(cmp.Compare(x.start, y.start), cmp.Compare(y.length, x.length))
	})
	var arranged []cabFile
	var last extent
	reach := func(offset int64) {
		if gap := (extent{last.end(), offset - last.end()}); gap.length > maxSlack && !f.continued {
			arranged = append(arranged, cabFile{name: fmt.Sprintf("@%#x", gap.start), extent: gap})
		}
	}
	for _, file := range f.files {
		switch {
		case file.length == 0:
		case file.extent == last:
			continue
		case f.continued:
			file.err = errSplitCAB
		case file.end() > f.size:
			file.err = errTruncated
		case file.start < last.end():
			file.err = errOverlap
		default:
			reach(file.start)
			last = file.extent
		}
		arranged = append(arranged, file)
	}
	reach(f.size)
	f.files = arranged
}

func (c *cabinet) folderMembers(f *cabFolder, unpacked io.Reader) error {
	var at int64
	stream := readerFunc(func(p []byte) (int, error) {
		n, err := unpacked.Read(p)
		at += int64(n)
		return n, err
	})
	for _, file := range f.files {
		err := c.emit(Member{Name: file.name, Size: file.length, extract: func(consume Consumer) error {
			if file.err != nil {
				return file.err
			}
			if file.length > 0 {
				if _, err := io.CopyN(io.Discard, stream, file.start-at); err != nil {
					return unexpected(err)
				}
			}
			return consume(&exactReader{r: stream, left: file.length, verify: func(uint32) error { return nil }})
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
