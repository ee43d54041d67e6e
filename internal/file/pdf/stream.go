package pdf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
)

// ErrStreamSize says that a stream is longer than was asked for.
var ErrStreamSize = fmt.Errorf("%w of a PDF stream's size", ErrLimit)

var errDamagedStream = errors.New("a stream in it is damaged")

// A Stream is a run of bytes in a PDF, which filters may have encoded.
type Stream struct {
	// Offset and End are where its encoded bytes lie in the file.
	Offset, End int

	document   *Document
	dictionary object
}

// findEnd trusts the stated length only if the keyword follows it.
func (s *Stream) findEnd() {
	const keyword, longestGap = "endstream", 4
	d := s.document
	rest := d.data[s.Offset:]
	length := d.get(s.dictionary, "Length").integer()
	fits := 0 <= length && length < len(rest)
	if fits && bytes.Contains(rest[length:min(len(rest), length+longestGap+len(keyword))], []byte(keyword)) {
		s.End += length
	} else if d.work > 0 {
		content, _, _ := bytes.Cut(rest, []byte(keyword))
		d.spend(len(content))
		s.End += len(content)
	}
}

// Number is that of the stream's object.
func (s *Stream) Number() int { return s.dictionary.number }

// IsPlain reports whether Decode would only give the stream's bytes as they stand in the file.
func (s *Stream) IsPlain() bool {
	d := s.document
	if d.crypt != nil || s.hasUnsureFilter() {
		return false
	}
	filters := d.list(d.get(s.dictionary, "Filter"))
	return (len(filters) == 0 || isPictureFilter(filters[0].name())) && d.work >= 0
}

// hasUnsureFilter reports a stream that a viewer may decode in another way.
func (s *Stream) hasUnsureFilter() bool {
	d := s.document
	if len(d.isUnsure) == 0 {
		return false
	}
	filter := d.entry(s.dictionary, "Filter")
	for item := range d.resolve(filter).items() {
		if d.refersToUnsure(item) {
			return true
		}
	}
	return d.refersToUnsure(filter.value) || d.refersToUnsure(d.entry(s.dictionary, "DecodeParms").value)
}

// Decode undoes encryption and all filters but those for pictures. The result may use buffer, and is never part of the file.
// It comes with an error too, as far as it got. A filter that would give more than limit gives [ErrStreamSize].
func (s *Stream) Decode(buffer []byte, limit int) ([]byte, error) {
	d := s.document
	data := d.data[s.Offset:s.End]
	filters := d.list(d.get(s.dictionary, "Filter"))
	parameters := d.list(d.get(s.dictionary, "DecodeParms"))
	parameters = append(parameters, make([]object, len(filters))...)
	if !d.spend(len(data)) { // streams may overlap
		return nil, errWork
	}
	if len(filters) > maxFilters {
		return nil, errFilters
	}
	if s.hasUnsureFilter() {
		return nil, errUnsure
	}
	if d.crypt != nil {
		data = d.crypt.decrypt(s.cipher(filters, parameters), s.dictionary.id, data)
	}
	var firstErr error
	for i, filter := range filters {
		if isPictureFilter(filter.name()) {
			break
		}
		if i > 0 && !d.spend(len(data)) { // one filter may expand what the next drops
			return nil, errWork
		}
		var err error
		data, err = d.undo(filter.name(), parameters[i], buffer[:0], data, limit)
		if errors.Is(err, ErrStreamSize) {
			return data, err
		}
		firstErr = cmp.Or(firstErr, err)
		buffer = nil // it may hold the next filter's input
	}
	if len(data) > 0 && &data[0] == &d.data[s.Offset] {
		data = bytes.Clone(data)
	}
	return data, firstErr
}

// cipher allows for the streams that an encrypted file leaves plain.
func (s *Stream) cipher(filters, parameters []object) cipherName {
	d := s.document
	kind := d.get(s.dictionary, "Type").name()
	switch {
	case len(filters) > 0 && filters[0].name() == "Crypt":
		return d.cipherOf(d.get(parameters[0], "Name"))
	case kind == "XRef", kind == "Metadata" && d.crypt.leavesMetadata:
		return noCipher
	}
	return d.crypt.ofStreams
}

// undo undoes one filter.
func (d *Document) undo(filter string, parameters object, buffer, data []byte, limit int) ([]byte, error) {
	var err error
	switch filter {
	case "FlateDecode", "Fl":
		data, err = d.inflate(buffer, data, limit)
	case "LZWDecode", "LZW":
		changesEarly := string(d.get(parameters, "EarlyChange").value) != "0"
		data, err = undoLZW(data, changesEarly, limit)
	case "ASCIIHexDecode", "AHx":
		return fromHex(data), nil
	case "ASCII85Decode", "A85":
		return undoASCII85(data, limit)
	case "RunLengthDecode", "RL":
		return undoRunLength(buffer, data, limit)
	case "Crypt":
		return data, nil
	default:
		return data, fmt.Errorf("a stream has the unknown filter %.40q", filter)
	}
	if err != nil && !errors.Is(err, ErrStreamSize) {
		err = errDamagedStream
	}
	data, predictorErr := d.undoPredictor(parameters, data)
	return data, cmp.Or(err, predictorErr)
}
