// Package pdf reads a PDF's streams, attachments and actions. The format is ISO 32000.
//
// pdfcpu (0.16.4) finds objects by the file's index, refuses a file that has no catalogue, and adds 5 MB to the binary.
// A scanner must see every object that any viewer might, so this reader ignores the index and searches for them.
package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/malgrain/malgrain/internal/base/inflate"
)

const (
	// HeaderRoom is how far into a file viewers look for PDF's header.
	HeaderRoom = 1024

	maxObjects       = 2_000_000
	maxObjectStreams = 256 << 20 // bytes of all of them, decoded
	maxComment       = 512
	maxListed        = 64 // items of an array that are looked at
	// Objects may overlap and refer to one another, so what is parsed is bounded:
	// by workShare times the bytes of the file and of its object streams, and workAllowance more.
	workShare     = 16
	workAllowance = 16 << 20
	// textCost is the work of a byte of text. Callers keep it, so many references to one string must not fill the memory.
	textCost = workShare / 2
)

var (
	// ErrEncrypted says that no password fits.
	ErrEncrypted = errors.New("it is encrypted")
	// ErrLimit is wrapped by the error of each limit.
	ErrLimit = errors.New("past the limit")

	errObjects       = fmt.Errorf("%w of 2,000,000 objects in a PDF", ErrLimit)
	errObjectStreams = fmt.Errorf("%w of 256 MiB of object streams in a PDF", ErrLimit)
	errWork          = fmt.Errorf("%w of overlap and expansion in a PDF", ErrLimit)

	errMalformed     = errors.New("an object in it is malformed")
	errIndirectStart = errors.New("an object stream in it does not say itself where its objects start")
	errUnsure        = errors.New("a link, a filter or a key in it refers to an object that has several values")
	errHandlers      = errors.New("its trailers disagree on how it is encrypted")
	errStray         = errors.New("it has bytes that belong to no object")
	errAppended      = errors.New("bytes follow its end")
	errNoEnd         = errors.New("it is cut short")
)

// Is reports whether a viewer would take a file that starts with head for a PDF.
func Is(head []byte) bool { return bytes.Contains(head[:min(len(head), HeaderRoom)], []byte("%PDF-")) }

// A Document is an open PDF. It is not safe for concurrent use.
type Document struct {
	// Streams are in the order of the file.
	Streams []*Stream
	// Password is the one that opened it.
	Password string
	// Unread is the first reason why not all of the file is understood, or nil.
	Unread error

	data     []byte
	objects  map[int]object // the last of each number
	isUnsure map[int]bool   // the numbers for which a viewer may take another value
	active   []object       // the dictionaries in which an active name stands
	trailers []value
	crypt    *crypt // nil unless it is encrypted
	count    int    // of objects
	work     int64  // how many more bytes may be parsed
	inflater inflate.Decoder
}

// An object is a value, and the indirect object whose key its strings are encrypted with.
type object struct {
	value
	id
}

// An id is zero for what is not encrypted by itself.
type id struct{ number, generation int }

// Open finds all objects, also those of earlier revisions. With an error, the Document has what was found.
func Open(ctx context.Context, data []byte, passwords []string) (*Document, error) {
	d := &Document{data: data, objects: map[int]object{}, isUnsure: map[int]bool{}, work: workShare*int64(len(data)) + workAllowance}
	places, err := d.findObjects(ctx)
	if err != nil {
		return d, err
	}
	d.accountForBytes(places)
	err = d.unlock(passwords)
	if err == nil {
		err = d.readObjectStreams(ctx)
	}
	return d, cmp.Or(d.checkLimits(ctx), err)
}

// IsEmpty reports a file that only has PDF's header, as a text on the format may.
func (d *Document) IsEmpty() bool { return d.count == 0 }

func (d *Document) noteUnread(why error) { d.Unread = cmp.Or(d.Unread, why) }

// spend counts bytes as parsed, and reports whether that is within the limit.
func (d *Document) spend(bytes int) bool {
	d.work -= int64(bytes)
	return d.work >= 0
}

func (d *Document) checkLimits(ctx context.Context) error {
	switch {
	case d.count > maxObjects:
		return errObjects
	case d.work < 0:
		return errWork
	}
	return ctx.Err()
}

// resolve follows references. It gives nothing once the work is used up.
func (d *Document) resolve(o object) object {
	for range maxNesting {
		number, isReference := o.reference()
		if !isReference {
			break
		}
		o = d.objects[number]
	}
	if !d.spend(len(o.value)) {
		return object{}
	}
	return o
}

// get returns a dictionary's entry, resolved.
func (d *Document) get(dictionary object, key string) object {
	return d.resolve(d.entry(dictionary, key))
}

// getSure is get for an entry in which a later object of the same number could pass off a harmless value.
func (d *Document) getSure(dictionary object, key string) object {
	return d.resolveSure(d.entry(dictionary, key))
}

func (d *Document) resolveSure(o object) object {
	if d.refersToUnsure(o.value) {
		d.noteUnread(errUnsure)
	}
	return d.resolve(o)
}

func (d *Document) refersToUnsure(v value) bool {
	number, isReference := v.reference()
	return isReference && d.isUnsure[number]
}

// entry returns a dictionary's entry as it is written. Of two with one key, viewers take the last.
func (d *Document) entry(dictionary object, key string) object {
	if !d.spend(len(dictionary.value)) {
		return object{}
	}
	var found value
	for name, v := range dictionary.entries() {
		if string(name.nameBytes()) == key {
			found = v
		}
	}
	return object{found, dictionary.id}
}

// list returns an array's first items, resolved. Any other value is a list of one.
func (d *Document) list(o object) (items []object) {
	if o.isDictionary() {
		return []object{o}
	}
	for item := range o.items() {
		if len(items) == maxListed {
			break
		}
		items = append(items, d.resolve(object{item, o.id}))
	}
	return items
}

// text returns a string's text, or "" for any other value and once the work is used up.
func (d *Document) text(o object) string {
	raw := o.bytes()
	if !d.spend(textCost * len(raw)) {
		return ""
	}
	if d.crypt != nil && o.id != (id{}) {
		raw = d.crypt.decrypt(d.crypt.ofStrings, o.id, raw)
	}
	return textOf(raw)
}
