package inflate

import (
	"io"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// The types of block.
const (
	storedBlock = iota
	fixedBlock
	dynamicBlock
)

// A bitReader reads zeros past the end of its data. Its user checks for that once, afterwards.
type bitReader struct {
	data []byte
	bit  int
}

func (r *bitReader) read(count int) int {
	value := kernel.BitsAt(r.data, r.bit) & (1<<count - 1)
	r.bit += count
	return int(value)
}

func (r *bitReader) isOverrun() bool { return r.bit > 8*len(r.data) }

// readHeader starts a block. It consumes all of the header or none, so that it can be tried again with more input.
func (d *Decoder) readHeader() error {
	r := bitReader{data: d.state.In, bit: d.state.Bit}
	d.isLast = r.read(1) == 1
	next := inCodedBlock
	isValid := false
	switch r.read(2) {
	case storedBlock:
		isValid = d.readStoredLength(&r)
		next = inStoredBlock
	case fixedBlock:
		d.hasFixed = d.hasFixed || d.buildTables(fixedLengths, fixedDistances)
		isValid = true
	case dynamicBlock:
		d.hasFixed = false
		isValid = d.readCodes(&r)
	}
	if r.isOverrun() {
		return io.ErrUnexpectedEOF
	}
	if !isValid {
		return ErrCorrupt
	}
	d.state.Bit = r.bit
	d.phase = next
	return nil
}

// readStoredLength reports whether the length is valid.
func (d *Decoder) readStoredLength(r *bitReader) bool {
	r.bit = wholeBytes(r.bit) * 8
	d.storedLeft = r.read(16)
	afterLength := *r
	hasComplement := r.read(16) == d.storedLeft^0xffff
	mayEndSooner := d.isLast && d.storedLeft < 2 // than a complement would
	canTell := !r.isOverrun() || mayEndSooner && !afterLength.isOverrun()
	if d.format == NSIS && canTell {
		d.format = oldNSIS
		if hasComplement {
			d.format = Deflate
		}
	}
	if d.format == oldNSIS {
		*r = afterLength
		return true
	}
	return hasComplement
}

func (d *Decoder) buildTables(lengths, distances []byte) bool {
	a := d.format.alphabet()
	return d.state.Lengths.Build(lengths, a.lengths) && d.state.Distances.Build(distances, a.distances)
}

// readCodes reads a block's own Huffman codes (RFC 1951, 3.2.7), and reports whether they are valid.
func (d *Decoder) readCodes(r *bitReader) bool {
	lengthCount := 257 + r.read(5)
	distanceCount := 1 + r.read(5)
	headerCount := 4 + r.read(4)
	if lengthCount > lengthSymbols || distanceCount > d.format.alphabet().distanceCount {
		return false
	}
	var headerLengths [len(headerOrder)]byte
	for _, symbol := range headerOrder[:headerCount] {
		headerLengths[symbol] = byte(r.read(3))
	}
	table := &d.state.Distances // free until the header is read
	if !table.Build(headerLengths[:], headerAlphabet) {
		return false
	}
	var room [kernel.MaxSymbols + maxDistanceSymbols]byte
	all := room[:lengthCount+distanceCount]
	return readCodeLengths(r, table, all) && d.buildTables(all[:lengthCount], all[lengthCount:])
}

func readCodeLengths(r *bitReader, table *kernel.HuffmanTable, lengths []byte) bool {
	for at := 0; at < len(lengths); {
		symbol := table.Lookup(kernel.BitsAt(r.data, r.bit))
		r.bit += symbol.Width()
		length, count := byte(0), 1
		switch meaning := symbol.Base(); meaning {
		case 0:
			return false
		case repeatLast:
			if at == 0 {
				return false
			}
			length = lengths[at-1]
			count = 3 + r.read(2)
		case fewZeros:
			count = 3 + r.read(3)
		case manyZeros:
			count = 11 + r.read(7)
		default:
			length = byte(meaning - 1)
		}
		if count > len(lengths)-at {
			return false
		}
		for range count {
			lengths[at] = length
			at++
		}
	}
	return true
}
