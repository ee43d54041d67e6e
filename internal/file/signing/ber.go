package signing

// The tags that signatures use.
const (
	tagInteger     = 0x02
	tagOctets      = 0x04
	tagOID         = 0x06
	tagSequence    = 0x30
	tagSet         = 0x31
	tagContext0    = 0xa0
	tagContext1    = 0xa1
	tagConstructed = 0x20
)

// maxOpenValues bounds the nesting of values of indefinite length.
const maxOpenValues = 32

// A value is one element of BER. The zero value stands for one that is absent or malformed.
type value struct {
	tag     byte
	encoded []byte // with its tag and length
	content reader
}

// A reader gives the elements of BER in turn. Signing tools do not all write the DER that encoding/asn1 needs.
type reader []byte

// next takes an element. After a malformed one, there are no more.
func (r *reader) next() value {
	v := parseValue(*r, 0)
	*r = (*r)[len(v.encoded):]
	if v.encoded == nil {
		*r = nil
	}
	return v
}

// take takes the next element if it has the tag.
func (r *reader) take(tag byte) value {
	if len(*r) == 0 || (*r)[0] != tag {
		return value{}
	}
	return r.next()
}

// enter takes the next element if it has the tag, and returns a reader of its content.
func (r *reader) enter(tag byte) *reader {
	content := r.take(tag).content
	return &content
}

func parseValue(data []byte, depth int) value {
	const indefinite, maxLengthBytes = 0x80, 4
	if len(data) < 2 {
		return value{}
	}
	start, length := 2, int64(data[1])
	switch {
	case length == indefinite:
		if depth == maxOpenValues || data[0]&tagConstructed == 0 {
			return value{}
		}
		for end := start; ; {
			inner := parseValue(data[end:], depth+1)
			if inner.encoded == nil {
				return value{}
			}
			if inner.tag == 0 {
				return value{data[0], data[:end+len(inner.encoded)], data[start:end]}
			}
			end += len(inner.encoded)
		}
	case length > indefinite:
		start += int(length - indefinite)
		if start > min(len(data), 2+maxLengthBytes) {
			return value{}
		}
		length = 0
		for _, b := range data[2:start] {
			length = length<<8 | int64(b)
		}
	}
	if length > int64(len(data)-start) {
		return value{}
	}
	end := start + int(length)
	return value{data[0], data[:end], data[start:end]}
}
