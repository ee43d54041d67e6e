package inflate

import (
	"bytes"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// How many symbols have a meaning. The fixed codes have two more of each.
const (
	lengthSymbols      = 286
	maxDistanceSymbols = 32
)

// The lengths of the fixed codes, from RFC 1951, 3.2.6.
var (
	fixedLengths   = slices.Concat(repeat(8, 144), repeat(9, 112), repeat(7, 24), repeat(8, 8))
	fixedDistances = repeat(5, maxDistanceSymbols)
)

func repeat(length byte, count int) []byte { return bytes.Repeat([]byte{length}, count) }

// An alphabet says what the symbols of a format mean.
type alphabet struct {
	lengths, distances []kernel.Symbol
	distanceCount      int
}

var (
	deflateAlphabet   = newAlphabet(kernel.Number(258, 0), 30)
	deflate64Alphabet = newAlphabet(kernel.Number(3, 16), maxDistanceSymbols)
)

func (f Format) alphabet() *alphabet {
	if f == Deflate64 {
		return deflate64Alphabet
	}
	return deflateAlphabet
}

// newAlphabet makes the tables of RFC 1951, 3.2.5. The formats differ in the last length, and the number of distances.
func newAlphabet(lastLength kernel.Symbol, distanceCount int) *alphabet {
	a := &alphabet{distanceCount: distanceCount}
	for b := range 256 {
		a.lengths = append(a.lengths, kernel.Literal(byte(b)))
	}
	a.lengths = append(a.lengths, kernel.EndOfBlock)
	a.lengths = append(a.lengths, ranges(3, 28, 4)...)
	a.lengths = append(a.lengths, lastLength, kernel.InvalidSymbol, kernel.InvalidSymbol)
	a.distances = append(ranges(1, distanceCount, 2), kernel.InvalidSymbol, kernel.InvalidSymbol)
	return a
}

// ranges returns symbols for adjoining ranges of numbers. Two groups have no extra bits, and each later group one more.
func ranges(first, count, groupSize int) []kernel.Symbol {
	var symbols []kernel.Symbol
	for i := range count {
		extraBits := max(i/groupSize-1, 0)
		symbols = append(symbols, kernel.Number(first, extraBits))
		first += 1 << extraBits
	}
	return symbols
}

// A header's symbols are numbered from 1 here, as 0 is invalid. Those before these stand for the code lengths 0 to 15.
const (
	repeatLast = 17 + iota
	fewZeros
	manyZeros
)

var (
	headerAlphabet = ranges(1, len(headerOrder), len(headerOrder))
	headerOrder    = [...]byte{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
)
