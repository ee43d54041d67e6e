package unwrap

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// An extent is a run of bytes in an archive.
type extent struct{ start, length int64 }

func (e extent) end() int64 { return e.start + e.length }

// extents are the pieces of a file that is stored as it is, in their order in that file.
type extents []extent

// with appends a piece, as part of the last one if it follows that.
func (es extents) with(e extent) extents {
	if last := len(es) - 1; last >= 0 && es[last].end() == e.start {
		es[last].length += e.length
		return es
	}
	return append(es, e)
}

func (es extents) size() (size int64) {
	for _, e := range es {
		size += e.length
	}
	return size
}

// cut returns the pieces that hold the file's bytes from one offset up to another.
func (es extents) cut(from, to int64) (part extents) {
	for _, e := range es {
		if first, last := max(from, 0), min(to, e.length); first < last {
			part = append(part, extent{e.start + first, last - first})
		}
		from, to = from-e.length, to-e.length
	}
	return part
}

// holds reports whether all the pieces are within the archive.
func (a *archive) holds(es ...extent) bool {
	return !slices.ContainsFunc(es, func(e extent) bool { return e.length > 0 && e.end() > a.content.size })
}

func (a *archive) extentReader(es extents) io.Reader {
	var done int64 // of es[0]
	return readerFunc(func(p []byte) (int, error) {
		for len(es) > 0 && done == es[0].length {
			es, done = es[1:], 0
		}
		if len(es) == 0 {
			return 0, io.EOF
		}
		p = p[:min(int64(len(p)), es[0].length-done)]
		n, err := a.ReadAt(p, es[0].start+done)
		if done += int64(n); n == len(p) {
			return n, nil
		}
		return n, unexpected(err)
	})
}

// loadExtents reads part of an archive's index.
func (a *archive) loadExtents(es ...extent) ([]byte, error) {
	size := extents(es).size()
	switch {
	case !a.holds(es...):
		return nil, errTruncated
	case size > maxIndexSize:
		return nil, errIndexSize
	}
	data := make([]byte, size)
	_, err := io.ReadFull(a.extentReader(es), data)
	return data, err
}

// A storedFile is a member that needs no decoding, or the cause for which it cannot be had.
type storedFile struct {
	name    string
	pieces  extents
	err     error
	IsAside bool // as in Member
}

// emitStoredFiles visits all the files, or none if together they are past a limit.
func (a *archive) emitStoredFiles(files []storedFile) error {
	var expansion int64
	for i, f := range files {
		if f.err == nil && !a.holds(f.pieces...) {
			files[i].err = errTruncated
		} else if size := f.pieces.size(); f.err == nil && size <= MaxFileSize {
			expansion += size
		}
	}
	if err := a.admit(len(files), expansion); err != nil {
		return err
	}
	for _, f := range files {
		err := a.emit(Member{Name: f.name, Size: f.pieces.size(), IsAside: f.IsAside, extract: func(consume Consumer) error {
			if f.err != nil {
				return f.err
			}
			return consume(a.extentReader(f.pieces))
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// noteGaps notes what lies before a.end and outside covered, unless it is padding. It returns the bytes there that are not zero.
func (a *archive) noteGaps(covered extents) (total int64, err error) {
	slices.SortFunc(covered, func(x, y extent) int { return cmp.Compare(x.start, y.start) })
	chunk := make([]byte, min(a.end, 32<<10))
	var at int64
	for _, next := range append(covered, extent{start: a.end}) {
		from, slack := at, int64(0)
		for stop := min(next.start, a.end); at < stop; {
			part := chunk[:min(int64(len(chunk)), stop-at)]
			if n, err := a.ReadAt(part, at); n < len(part) {
				return total, unexpected(err)
			}
			slack += int64(len(part) - bytes.Count(part, []byte{0}))
			at += int64(len(part))
		}
		if slack > maxSlack {
			a.noteGap(from, at)
		}
		total, at = total+slack, max(at, next.end())
	}
	return total, nil
}

// chunkReader reads what next returns, up to its first error. A chunk need only last until the next call.
func chunkReader(next func() ([]byte, error)) io.Reader {
	var chunk []byte
	var err error
	return readerFunc(func(p []byte) (int, error) {
		for len(chunk) == 0 {
			if err != nil {
				return 0, err
			}
			chunk, err = next()
		}
		n := copy(p, chunk)
		chunk = chunk[n:]
		return n, nil
	})
}

// narrowName reads a name up to its first NUL. One that is not UTF-8 is in a code page that the archive does not give,
// which is most often that of Western Windows.
func narrowName(b []byte) string {
	b, _, _ = bytes.Cut(b, []byte{0})
	if !utf8.Valid(b) {
		b, _ = charmap.Windows1252.NewDecoder().Bytes(b) // every byte has a character
	}
	return string(b)
}

// wideName reads a name in UTF-16 up to its first NUL. unit is the byte order's Uint16.
func wideName(b []byte, unit func([]byte) uint16) string {
	units := make([]uint16, 0, len(b)/2)
	for ; len(b) >= 2 && unit(b) != 0; b = b[2:] {
		units = append(units, unit(b))
	}
	return string(utf16.Decode(units))
}

func forwardSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }
