package kernel

import (
	"encoding/binary"
	"math/bits"
)

const (
	// MaxCodeLength is the length in bits of DEFLATE's longest Huffman code.
	MaxCodeLength = 15
	// MaxSymbols is the size of DEFLATE's largest alphabet.
	MaxSymbols = 288

	// Codes of up to rootBits take one look-up. Longer ones take another, in a subtable.
	rootBits     = 11
	subtableBits = MaxCodeLength - rootBits
	// In a complete code, each subtable serves at least two symbols.
	huffmanTableSize = 1<<rootBits + MaxSymbols/2<<subtableBits
)

// A Symbol says what a Huffman code stands for. The assembly depends on its layout:
//
//	bits 0 to 7    how many bits to consume: the code, and the extra bits after it
//	bits 8 to 11   the length of the code alone; for a literal, rootBits, so that BEXTR gives the next index
//	bits 13 to 15  flags
//	bits 16 to 31  a literal and its flag, the number that the extra bits add to, or where a subtable starts
type Symbol uint32

const (
	symbolEnd      Symbol = 1 << 13
	symbolSubtable Symbol = 1 << 14
	symbolRare     Symbol = 1 << 15 // left to the twin
	symbolLiteral  Symbol = 1 << 31 // only in a table of lengths, where no base is as large

	// EndOfBlock ends a run of Inflation.Run.
	EndOfBlock = symbolRare | symbolEnd
	// InvalidSymbol has a code, but must not occur.
	InvalidSymbol = symbolRare
)

// Literal returns the symbol for a byte.
func Literal(b byte) Symbol { return symbolLiteral | Symbol(b)<<16 | rootBits<<8 }

// Number returns the symbol for a length or distance: base, plus the value of the extra bits after the code.
// base is not zero.
func Number(base, extraBits int) Symbol {
	symbol := Symbol(base<<16 | extraBits)
	if extraBits > MaxCodeLength { // Deflate64's longest match
		symbol |= symbolRare
	}
	return symbol
}

func (s Symbol) withCodeLength(length int) Symbol {
	if s&(15<<8) != 0 { // a literal
		return s + Symbol(length)
	}
	return s + Symbol(length<<8|length)
}

// Width is how many bits the symbol takes, with its extra bits.
func (s Symbol) Width() int { return int(s & 63) }

// Base is a number's base, and its lower byte is a literal. It is zero for EndOfBlock and InvalidSymbol.
func (s Symbol) Base() int { return int(s >> 16) }

// Value returns the number that the symbol stands for, at the start of input.
func (s Symbol) Value(input uint64) int {
	own := input & (1<<s.Width() - 1)
	return s.Base() + int(own>>(s>>8&15))
}

// A HuffmanTable maps the next bits of the input to a symbol. Call Build before Lookup.
type HuffmanTable struct{ entries [huffmanTableSize]Symbol }

// Lookup returns the symbol whose code is at the start of input, in its lowest bits.
func (t *HuffmanTable) Lookup(input uint64) Symbol {
	symbol := t.entries[input&(1<<rootBits-1)]
	if symbol&symbolSubtable != 0 {
		return t.entries[symbol.Base()+int(input>>rootBits&(1<<subtableBits-1))]
	}
	return symbol
}

// Build makes the canonical code of RFC 1951, 3.2.2, in which alphabet[i] has a code of lengths[i] bits, or none if 0.
// It reports whether the lengths make a complete code. Like zlib, it also allows no code, and a lone one of one bit.
func (t *HuffmanTable) Build(lengths []byte, alphabet []Symbol) bool {
	var counts [MaxCodeLength + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	var starts [MaxCodeLength + 2]int // of each length's symbols in sorted
	unused := 1                       // codes of the length at hand
	for length := 1; length <= MaxCodeLength; length++ {
		starts[length+1] = starts[length] + counts[length]
		unused = 2*unused - counts[length]
	}
	used := starts[MaxCodeLength+1]
	isTrivial := used <= 1 && used == counts[1]
	if unused != 0 && !isTrivial {
		return false
	}
	starts[0] = used
	var sorted [MaxSymbols]Symbol
	for i, length := range lengths {
		sorted[starts[length]] = alphabet[i]
		starts[length]++
	}
	t.fill(sorted[:used], &counts)
	return true
}

// fill gives codes to symbols that are sorted by the length of their codes.
// Codes are stored from their highest bit, so an index is a code reversed, and any bits after it.
func (t *HuffmanTable) fill(sorted []Symbol, counts *[MaxCodeLength + 1]int) {
	t.entries[0] = InvalidSymbol.withCodeLength(1)
	code := uint16(0) // the next one, in the highest bits
	for length := 1; length <= rootBits; length++ {
		// The shorter codes hold whatever the next bit is.
		half := 1 << (length - 1)
		copy(t.entries[half:], t.entries[:half])
		for _, symbol := range sorted[:counts[length]] {
			t.entries[bits.Reverse16(code)] = symbol.withCodeLength(length)
			code += 1 << (16 - length)
		}
		sorted = sorted[counts[length]:]
	}
	subtable := 1<<rootBits - 1<<subtableBits
	for length := rootBits + 1; length <= MaxCodeLength; length++ {
		for _, symbol := range sorted[:counts[length]] {
			index := int(bits.Reverse16(code))
			if index < 1<<rootBits { // the first code with these root bits
				subtable += 1 << subtableBits
				t.entries[index] = Symbol(subtable)<<16 | symbolSubtable
			}
			for i := index >> rootBits; i < 1<<subtableBits; i += 1 << (length - rootBits) {
				t.entries[subtable+i] = symbol.withCodeLength(length)
			}
			code += 1 << (16 - length)
		}
		sorted = sorted[counts[length]:]
	}
}

// BitsAt returns at least 57 bits of data, from the given one. Those past its end are zeros.
func BitsAt(data []byte, bit int) uint64 {
	rest := data[min(bit>>3, len(data)):]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) >> (bit & 7)
	}
	var padded [8]byte
	copy(padded[:], rest)
	return binary.LittleEndian.Uint64(padded[:]) >> (bit & 7)
}
