package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

var (
	hashShingles = hashShinglesGo
	nextWithin   = nextWithinGo
)

// ShingleLen is the number of consecutive bytes in a shingle.
const ShingleLen = 16

// HashShingles hashes the upper nibbles of every shingle in data, and returns the
// hashes above floor in no fixed order. They overwrite dst, which must have room
// for one a shingle. A shingle of zeros hashes to 0.
func HashShingles(dst []int32, data []byte, floor int32) []int32 {
	if len(data) < ShingleLen {
		return nil
	}
	return dst[:hashShingles(dst[:len(data)-ShingleLen+1], data, floor)]
}

func hashShinglesGo(dst []int32, data []byte, floor int32) (kept int) {
	eightNibbles := func(word uint64) uint32 {
		word &= 0xf0f0f0f0f0f0f0f0
		return uint32(word | word>>36)
	}
	// Eight bytes on, a shingle's back half is the front half.
	for start := 0; start < 8 && start+ShingleLen <= len(data); start++ {
		back := eightNibbles(binary.LittleEndian.Uint64(data[start:]))
		for end := start + ShingleLen; end <= len(data); end += 8 {
			front := back * 0x9e3779b1
			back = eightNibbles(binary.LittleEndian.Uint64(data[end-8 : end]))
			if hash := int32((front ^ front>>15 + back) * 0x85ebca6b); hash > floor {
				dst[kept] = hash
				kept++
			}
		}
	}
	return kept
}

// A signature is major hashes, minor hashes and levels, a byte each. The gap
// between two is the cost of each pair of unequal hashes, plus the absolute
// difference of each pair of levels. gen/likeness has the same numbers.
const (
	MajorHashes     = 160
	MinorHashes     = 160
	signatureLevels = 192
	majorCost       = 256
	minorCost       = 64

	SignatureLen = MajorHashes + MinorHashes + signatureLevels
	MaxGap       = MajorHashes*majorCost + MinorHashes*minorCost + signatureLevels*255
)

// NextWithin returns the first signature whose gap from query is at most limit,
// and that gap, or len(among) and 0 if there is none.
func NextWithin[S ~[SignatureLen]byte](query *[SignatureLen]byte, among []S, limit int) (index, gap int) {
	plain := unsafe.Slice((*[SignatureLen]byte)(unsafe.Pointer(unsafe.SliceData(among))), len(among))
	return nextWithin(query, plain, limit)
}

func nextWithinGo(query *[SignatureLen]byte, among [][SignatureLen]byte, limit int) (index, gap int) {
	const minor, levels = MajorHashes, MajorHashes + MinorHashes
	for i := range among {
		other := &among[i]
		gap = majorCost * unequalBytes(query[:minor], other[:minor])
		if gap > limit {
			continue
		}
		gap += minorCost * unequalBytes(query[minor:levels], other[minor:levels])
		if gap > limit {
			continue
		}
		gap += sumDistancesGo(query[levels:], other[levels:])
		if gap <= limit {
			return i, gap
		}
	}
	return len(among), 0
}

// unequalBytes takes slices whose length is a multiple of 8.
func unequalBytes(a, b []byte) (n int) {
	const low = 0x7f7f7f7f7f7f7f7f
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		x := binary.LittleEndian.Uint64(a) ^ binary.LittleEndian.Uint64(b)
		n += bits.OnesCount64((x&low + low | x) &^ low)
	}
	return n
}
