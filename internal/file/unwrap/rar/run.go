package rar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	_ "unsafe" // for go:linkname

	"github.com/nwaples/rardecode/v2"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// rarMinWindow is the least that rardecode allocates.
const rarMinWindow = 256 << 10

var errRAROverrun = fmt.Errorf("%w: a member unpacks to more than its stated size", archive.ErrDamaged)

// rarInstructions is the instruction set of RAR 3's virtual machine. A few bytes of program can keep that busy for
// minutes, out of reach of any limit, and rardecode has no option to turn it off. RAR only ever wrote its standard
// filters, which do not need it, and since version 5 it runs no others either.
//
//go:linkname rarInstructions github.com/nwaples/rardecode/v2.ops
var rarInstructions []struct{}

func init() { rarInstructions = nil }

// A rarRun is the files that can only be unpacked in turn: a solid archive's, or one file alone.
type rarRun struct {
	archive *rarArchive
	files   []*rarFile
	size    int64
	// failures are final, so that a run is unpacked at most once with each password.
	failures map[string]error

	password string
	decoder  *rardecode.Reader
	release  func()
	next     int       // the file that decoder comes to next
	current  io.Reader // what is left of the one before
}

func (run *rarRun) extract(index int, password string, consume archive.Consumer) error {
	f := run.files[index]
	if !f.compressed {
		data, err := f.open(password)
		if err != nil {
			return err
		}
		return consume(f.verified(data, password, func() error { return nil }))
	}
	if err := run.failures[password]; err != nil {
		return err
	}
	if err := run.guarded(password, func() error { return run.advance(index, password) }); err != nil {
		return err
	}
	return consume(archive.ReaderFunc(func(p []byte) (n int, err error) {
		err = run.guarded(password, func() (err error) {
			n, err = run.current.Read(p)
			return err
		})
		return n, err
	}))
}

// guarded calls the decoder, and records its failure.
func (run *rarRun) guarded(password string, decode func() error) error {
	err := archive.AsDamage(archive.Guard(decode))
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		if run.failures == nil {
			run.failures = map[string]error{}
		}
		run.failures[password] = err
	}
	return err
}

// advance makes the file at index the current one.
func (run *rarRun) advance(index int, password string) error {
	if run.decoder == nil || password != run.password || index < run.next {
		if err := run.start(password); err != nil {
			return archive.Unexpected(err)
		}
	}
	for ; run.next <= index; run.next++ {
		if _, err := io.Copy(io.Discard, run.current); err != nil {
			return err
		}
		if _, err := run.decoder.Next(); err != nil {
			return archive.Unexpected(err)
		}
		decoder := run.decoder
		f := run.files[run.next]
		run.current = f.verified(decoder, password, func() error {
			defer f.noteUntaken()
			// The header that the decoder sees has one byte to spare, so this reads up to the data's own end.
			switch n, err := decoder.Read(make([]byte, 1)); {
			case n > 0:
				return errRAROverrun
			case errors.Is(err, rardecode.ErrShortFile), errors.Is(err, rardecode.ErrDecoderOutOfData), errors.Is(err, io.EOF):
				return nil
			default:
				return err
			}
		})
	}
	return nil
}

// start gives the decoder an archive of the run's files alone, with plain data and the least that headers need.
func (run *rarRun) start(password string) (err error) {
	run.close()
	// No window need be larger than all that goes through it.
	window := int64(rarMinWindow)
	for _, f := range run.files {
		for window < f.window && window <= run.size {
			window *= 2
		}
	}
	if window > archive.MaxDictionary {
		return archive.ErrDictionary
	}
	// The decoder's filters take copies of what is in the window.
	if run.release, err = run.archive.ReserveDictionary(2 * min(window, run.size+rarMinWindow)); err != nil {
		return err
	}
	opening, header := rar4Opening, rar4PlainHeader
	if run.archive.isRAR5 {
		opening, header = rar5Opening, rar5PlainHeader
	}
	var source io.Reader = bytes.NewReader(opening)
	given := 0
	plain := archive.ReaderFunc(func(p []byte) (int, error) {
		n, err := source.Read(p)
		if !errors.Is(err, io.EOF) || given == len(run.files) {
			return n, err
		} else if n > 0 {
			return n, nil
		}
		f := run.files[given]
		data, err := f.open(password)
		if err != nil {
			return 0, err
		}
		source = io.MultiReader(bytes.NewReader(header(f, window, given > 0)), f.counted(data))
		given++
		return source.Read(p)
	})
	run.password = password
	run.next = 0
	run.current = bytes.NewReader(nil)
	run.decoder, err = rardecode.NewReader(plain, rardecode.SkipCheck, rardecode.MaxDictionarySize(archive.MaxDictionary))
	return err
}

func (run *rarRun) close() {
	run.decoder, run.current = nil, nil
	if run.release != nil {
		run.release()
		run.release = nil
	}
}

// counted reads the file's data for the decoder, which reads ahead. So it gets the last bytes only a few at a time:
// if more than MaxSlack are never taken, they follow the end of the stream.
func (f *rarFile) counted(data io.Reader) io.Reader {
	const tail, sip = 2 * archive.MaxSlack, 32
	f.taken = 0
	return archive.ReaderFunc(func(p []byte) (int, error) {
		most := max(f.packed.Length-f.taken-tail, sip)
		n, err := data.Read(p[:min(int64(len(p)), most)])
		f.taken += int64(n)
		return n, err
	})
}

// noteUntaken looks for data after the end of the compressed stream. The decoder reads ahead, so where that is, is not known.
func (f *rarFile) noteUntaken() {
	if f.packed.Length-f.taken > archive.MaxSlack {
		f.run.archive.NoteGap(f.packed.Start, f.packed.End())
	}
}
