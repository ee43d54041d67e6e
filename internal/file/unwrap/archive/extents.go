package archive

import (
	"io"
	"slices"
)

// An Extent is a run of bytes in an archive.
type Extent struct{ Start, Length int64 }

// End is the offset that follows it.
func (e Extent) End() int64 { return e.Start + e.Length }

// Extents are the pieces of a file that is stored as it is, in their order in that file.
type Extents []Extent

// With appends a piece, as part of the last one if it follows that.
func (es Extents) With(e Extent) Extents {
	if last := len(es) - 1; last >= 0 && es[last].End() == e.Start {
		es[last].Length += e.Length
		return es
	}
	return append(es, e)
}

// Size adds up their lengths.
func (es Extents) Size() (size int64) {
	for _, e := range es {
		size += e.Length
	}
	return size
}

// Cut returns the pieces that hold the file's bytes from one offset up to another.
func (es Extents) Cut(from, to int64) (part Extents) {
	for _, e := range es {
		if first, last := max(from, 0), min(to, e.Length); first < last {
			part = append(part, Extent{e.Start + first, last - first})
		}
		from, to = from-e.Length, to-e.Length
	}
	return part
}

// Holds reports whether all the pieces are within the archive.
func (a *Archive) Holds(es ...Extent) bool {
	return !slices.ContainsFunc(es, func(e Extent) bool { return e.Length > 0 && e.End() > a.Content.Size })
}

// ExtentReader reads the pieces in turn.
func (a *Archive) ExtentReader(es Extents) io.Reader {
	var done int64 // of es[0]
	return ReaderFunc(func(p []byte) (int, error) {
		for len(es) > 0 && done == es[0].Length {
			es, done = es[1:], 0
		}
		if len(es) == 0 {
			return 0, io.EOF
		}
		p = p[:min(int64(len(p)), es[0].Length-done)]
		n, err := a.ReadAt(p, es[0].Start+done)
		done += int64(n)
		if n == len(p) {
			return n, nil
		}
		return n, Unexpected(err)
	})
}

// LoadExtents reads part of an archive's index.
func (a *Archive) LoadExtents(es ...Extent) ([]byte, error) {
	size := Extents(es).Size()
	switch {
	case !a.Holds(es...):
		return nil, ErrTruncated
	case size > MaxIndexSize:
		return nil, ErrIndexSize
	}
	data := make([]byte, size)
	_, err := io.ReadFull(a.ExtentReader(es), data)
	return data, err
}

// A StoredFile is a member that needs no decoding, or the cause for which it cannot be had.
type StoredFile struct {
	Name    string
	Pieces  Extents
	Err     error
	IsAside bool // as in Member
}

// EmitStoredFiles visits all the files, or none if together they are past a limit. It explains the bytes of the sound ones.
func (a *Archive) EmitStoredFiles(files []StoredFile) error {
	var expansion int64
	for i, f := range files {
		if f.Err == nil && !a.Holds(f.Pieces...) {
			files[i].Err = ErrTruncated
		}
		if files[i].Err != nil {
			continue
		}
		a.ExplainExtents(f.Pieces...)
		if size := f.Pieces.Size(); size <= MaxFileSize {
			expansion += size
		}
	}
	if err := a.Admit(len(files), expansion); err != nil {
		return err
	}
	for _, f := range files {
		err := a.Emit(Member{Name: f.Name, Size: f.Pieces.Size(), IsAside: f.IsAside, Unpack: func(consume Consumer) error {
			if f.Err != nil {
				return f.Err
			}
			return consume(a.ExtentReader(f.Pieces))
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
