package ember

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/malgrain/malgrain/internal/base/entropy"
)

// A string is a maximal run of at least minString bytes from firstPrintable to lastPrintable.
const (
	minString      = 5
	firstPrintable = 0x20
	lastPrintable  = 0x7f
	printables     = lastPrintable - firstPrintable + 1
)

// A stringScan gathers what the vector says of a file's strings.
type stringScan struct {
	data       []byte
	index      *patternIndex
	characters entropy.Histogram
	strings    int
	// For each pattern: how many strings hold it, and the number of the last that did.
	holders, lastHolder [len(patterns)]int
}

func (x *vector) describeStrings(ctx context.Context, data []byte) {
	s := stringScan{data: data, index: indexPatterns()}
	s.findStrings(ctx)
	length := uint64(0)
	for _, n := range s.characters {
		length += n
	}
	x.set(stringsAt, float64(s.strings), float64(length)/float64(max(s.strings, 1)), float64(length))
	setShares(x[stringsAt+3:], s.characters[firstPrintable:][:printables])
	x[stringsAt+3+printables] = s.characters.Entropy()
	for i, n := range s.holders {
		x[patternsAt+i] = float64(n)
	}
}

// findStrings works on 64 bytes at a time, a bit for each, so that the short runs all over machine code cost no branch.
func (s *stringScan) findStrings(ctx context.Context) {
	var previous, open uint64 // the last block's printable bytes, and 1 if it ended inside a string
	start := 0                // of what is still to be read of that string
	for at := 0; at <= len(s.data); at += 64 {
		if at%checkEvery == 0 {
			if ctx.Err() != nil {
				return
			}
			if open != 0 {
				s.read(start, at)
				start = at
			}
		}
		printable := printableBits(s.data[at:])
		long := printable // the bytes that are at least the fifth of their run
		for n := 1; n < minString; n++ {
			long &= printable<<n | previous>>(64-n)
		}
		for edges := long ^ (long<<1 | open); edges != 0; edges &= edges - 1 {
			edge := at + bits.TrailingZeros64(edges)
			open ^= 1
			if open != 0 {
				start = edge - (minString - 1)
				s.strings++
			} else {
				s.read(start, edge)
			}
		}
		previous = printable
	}
}

// printableBits has bit i set if data[i] is there and printable.
func printableBits(data []byte) (mask uint64) {
	if len(data) < 64 {
		var padded [64]byte
		copy(padded[:], data)
		data = padded[:]
	}
	block := (*[64]byte)(data)
	const tops, gather = 0x8080808080808080, 0x0002040810204081
	eight := func(at int) uint64 {
		w := binary.LittleEndian.Uint64(block[at:])
		return ((w<<1 | w<<2) &^ w & tops) * gather >> 56 << at // bit 7 is clear, and bit 6 or 5 set
	}
	return eight(0) | eight(8) | eight(16) | eight(24) | eight(32) | eight(40) | eight(48) | eight(56)
}

// read takes in bytes start to end-1 of the current string. The patterns look beyond them, in the file itself:
// none can match across an unprintable byte, and such a byte is a word boundary.
func (s *stringScan) read(start, end int) {
	var recent uint32 // the last four bytes
	for _, c := range s.data[max(start-3, 0):start] {
		recent = recent<<8 | uint32(c)
	}
	slots := &s.index.slots
	for i, c := range s.data[start:end] {
		s.characters[c]++
		recent = recent<<8 | uint32(c)
		if slots[slotOf(recent)]|separators[c] != 0 {
			s.matchAt(start+i, recent)
		}
	}
	if end-start >= walletLength || start%checkEvery == 0 || end%checkEvery == 0 {
		s.countIf(holdsWallet(s.data[max(start-walletLength+1, 0):end]), walletPattern)
	}
}

// matchAt tries the patterns whose fourth byte, or one of whose separators, is at an offset.
func (s *stringScan) matchAt(at int, recent uint32) {
	for _, i := range s.index.candidates[s.index.slots[slotOf(recent)]] {
		s.countIf(at >= 3 && patterns[i].matches(s.data, at-3), i)
	}
	switch s.data[at] {
	case '.':
		s.countIf(isIPv4(s.data, at), ipv4Pattern)
	case ':':
		s.countIf(isIPv6(s.data, at), ipv6Pattern)
		s.countIf(isDrive(s.data, at), drivePattern)
		s.countIf(isURL(s.data, at), urlPattern)
		fallthrough
	case '-':
		if isMAC(s.data, at) {
			s.countIf(true, macPattern)
			s.countIf(true, emailPattern)
		}
	}
}

func (s *stringScan) countIf(found bool, pattern int) {
	if found && s.lastHolder[pattern] != s.strings {
		s.holders[pattern]++
		s.lastHolder[pattern] = s.strings
	}
}
