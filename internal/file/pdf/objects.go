package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// A place is where an indirect object lies in the file.
type place struct {
	start, end int
	isSound    bool
	stream     *Stream
}

// findObjects tries every "obj" in the file, even in a stream or a comment, where an index could point too.
func (d *Document) findObjects(ctx context.Context) ([]place, error) {
	var places []place
	at := 0
	for {
		skipped := bytes.Index(d.data[at:], []byte("obj"))
		if skipped < 0 {
			return places, nil
		}
		keyword := at + skipped
		at = keyword + len("obj")
		followsNumber := keyword > 0 && (isDigit(d.data[keyword-1]) || classes[d.data[keyword-1]] == space)
		startsWord := at < len(d.data) && 'a' <= d.data[at] && d.data[at] <= 'z' // as in "object"
		if !followsNumber || startsWord {
			continue
		}
		places = append(places, d.readObject(keyword))
		if err := d.checkLimits(ctx); err != nil {
			return nil, err
		}
	}
}

func (d *Document) readObject(keyword int) place {
	generation, start := numberBefore(d.data, keyword)
	number, start := numberBefore(d.data, start)
	l := lexer{data: d.data, at: keyword + len("obj")}
	o := d.add(&l, number, id{number, generation})
	p := place{start: start, end: l.at, isSound: o.value != nil}
	if o.isDictionary() && l.accept("stream") {
		offset := l.startOfStream()
		p.stream = &Stream{Offset: offset, End: offset, document: d, dictionary: o}
		d.Streams = append(d.Streams, p.stream)
	}
	d.spend(l.at - p.end)
	return p
}

// add reads the value of the object of that number.
func (d *Document) add(l *lexer, number int, key id) object {
	reader := lexer{data: l.data, at: l.at, notesActive: true}
	o := object{reader.value(), key}
	d.spend(reader.at - l.at)
	l.at = reader.at
	d.count += 1 + len(reader.active)
	for _, dictionary := range reader.active {
		d.active = append(d.active, object{dictionary, key})
	}
	if o.isName() && isActiveName(o.value) {
		d.noteUnread(fmt.Errorf("an action's type, %s, stands apart from it", o.name()))
	}
	if o.value != nil {
		earlier, isKnown := d.objects[number]
		_, isReference := o.reference()
		if isReference || isKnown && !bytes.Equal(earlier.value, o.value) {
			d.isUnsure[number] = true
		}
		d.objects[number] = o
	}
	return o
}

func numberBefore(data []byte, end int) (number, start int) {
	for end > 0 && classes[data[end-1]] == space {
		end--
	}
	start = end
	for start > 0 && isDigit(data[start-1]) {
		start--
	}
	return value(data[start:end]).integer(), start
}

// startOfStream returns where the bytes after the keyword start. It passes the spaces that it reads, so that they count as work.
func (l *lexer) startOfStream() int {
	afterKeyword := l.at
	rest := bytes.TrimLeft(l.data[l.at:], " ")
	l.at = len(l.data) - len(rest)
	for _, end := range []string{"\r\n", "\n", "\r"} {
		if bytes.HasPrefix(rest, []byte(end)) {
			return l.at + len(end)
		}
	}
	return afterKeyword
}

// accountForBytes finds where each stream ends, and checks all that lies between the objects.
func (d *Document) accountForBytes(places []place) {
	at := 0
	for _, p := range places {
		if p.stream != nil {
			p.stream.findEnd()
			p.end = p.stream.End
		}
		if p.start < at {
			continue // it is inside another
		}
		d.readBetween(at, p.start)
		if !p.isSound {
			d.noteUnread(errMalformed)
		}
		at = p.end
	}
	const endMark = "%%EOF"
	end := bytes.LastIndex(d.data[at:], []byte(endMark))
	if end < 0 {
		d.noteUnread(errNoEnd)
	} else if len(bytes.Trim(d.data[at+end+len(endMark):], "\x00\t\r\n ")) > 0 {
		d.Unread = errAppended
	}
	d.readBetween(at, len(d.data))
}

// readBetween takes the trailers from what lies between objects, where only an index and keywords belong.
func (d *Document) readBetween(start, end int) {
	l := lexer{data: d.data[start:end]}
	for token := l.token(); len(token) > 0 && d.count <= maxObjects; token = l.token() {
		switch string(token) {
		case "endobj", "endstream", "xref", "startxref", "n", "f":
		case "trailer":
			d.trailers = append(d.trailers, d.add(&l, -1, id{}).value)
		default:
			if !isWholeNumber(token) {
				d.noteUnread(errStray)
			}
		}
	}
	if l.longestComment > maxComment {
		d.noteUnread(errStray)
	}
}

// readObjectStreams goes by the entry that viewers need, as not all of them ask for a type.
func (d *Document) readObjectStreams(ctx context.Context) error {
	room := maxObjectStreams
	for _, s := range d.Streams {
		first := d.entry(s.dictionary, "First")
		if first.value == nil {
			continue
		}
		if _, isReference := first.reference(); isReference { // a viewer's index may lead to another object of that number
			d.noteUnread(errIndirectStart)
		}
		data, err := s.Decode(nil, room)
		if errors.Is(err, ErrStreamSize) {
			return errObjectStreams
		}
		d.noteUnread(err)
		room -= len(data)
		d.work += workShare * int64(len(data))
		if err := d.readObjectStream(ctx, data, d.resolve(first).integer()); err != nil {
			return err
		}
	}
	return nil
}

func (d *Document) readObjectStream(ctx context.Context, data []byte, first int) error {
	if first <= 0 || first > len(data) {
		d.noteUnread(errMalformed)
		return nil
	}
	index := lexer{data: data[:first]}
	for number := index.token(); len(number) > 0; number = index.token() {
		offsetText := index.token()
		offset := value(offsetText).integer()
		if !isWholeNumber(number) || !isWholeNumber(offsetText) || offset > len(data)-first { // as after a wrong key or filter
			d.noteUnread(errMalformed)
			continue
		}
		o := d.add(&lexer{data: data, at: first + offset}, value(number).integer(), id{})
		if o.value == nil {
			d.noteUnread(errMalformed)
		}
		if err := d.checkLimits(ctx); err != nil {
			return err
		}
	}
	return nil
}
