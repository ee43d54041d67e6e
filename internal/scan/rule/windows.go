package rule

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// A rule's strings are windows: runs of windowSize bytes that start at an anchor. Whether a place is an anchor depends on
// its next eight bytes alone, so a window is found in any file that holds it, while most places need no look-up.
const (
	windowSize = 32
	// One place in 1<<anchorBits is an anchor.
	anchorBits = 2
	// mixer is odd, and spreads a word's bits into the top of a product.
	mixer = 0x9e3779b97f4a7c15
)

var le = binary.LittleEndian

// A key is a window's hash.
type key uint64

// blockSize is how many places are searched for anchors at a time.
const blockSize = 1024

// windows yields the offset and key of each window of data.
func windows(data []byte) iter.Seq2[int, key] {
	return func(yield func(int, key) bool) {
		var anchors [blockSize]uint16
		var keys [blockSize]key
		for start := 0; start+windowSize <= len(data); start += blockSize {
			block := data[start:min(start+blockSize+windowSize-1, len(data))]
			count := findAnchors(&anchors, block)
			// With the keys made first, the caller's reads of memory can overlap.
			for i, at := range anchors[:count] {
				keys[i] = keyOf((*[windowSize]byte)(block[at:]))
			}
			for i, k := range keys[:count] {
				if !yield(start+int(anchors[i]), k) {
					return
				}
			}
		}
	}
}

// findAnchors lists a block's anchors, and returns their number. It takes no branch on the bytes, which would often be mispredicted.
func findAnchors(anchors *[blockSize]uint16, block []byte) (count uint64) {
	for at := 0; at <= len(block)-windowSize; at++ {
		hash := ^le.Uint64(block[at:at+8]) * mixer // inverted, so that zeros are no anchor
		_, isAnchor := bits.Sub64(hash, 1<<(64-anchorBits), 0)
		anchors[count%blockSize] = uint16(at)
		count += isAnchor
	}
	return count
}

func keyOf(window *[windowSize]byte) key {
	mix := func(hash, word uint64) uint64 {
		high, low := bits.Mul64(hash^word, mixer)
		return high ^ low
	}
	hash := mix(mixer, le.Uint64(window[:]))
	hash = mix(hash, le.Uint64(window[8:]))
	hash = mix(hash, le.Uint64(window[16:]))
	return key(mix(hash, le.Uint64(window[24:])))
}

// isDistinctive is false for padding, short patterns, icons and sparse tables, which unrelated files share by chance.
func isDistinctive(window []byte) bool {
	const (
		minDistinct = 5
		// maxRepeats bounds the bytes that equal the one before, as an icon's pixels mostly do.
		maxRepeats = windowSize / 3
	)
	var counts [256]uint8
	distinct := 0
	repeats := 0
	for i, b := range window {
		if i > 0 && b == window[i-1] {
			repeats++
		}
		if counts[b] == 0 {
			distinct++
		}
		counts[b]++
		if counts[b] > windowSize/2 {
			return false
		}
	}
	return distinct >= minDistinct && repeats <= maxRepeats
}

// An index numbers some windows by their keys.
type index struct {
	numbers map[key]int32
	// filter has four bits set for each key, which spares most look-ups of other keys.
	filter []uint64
}

func newIndex(keys []key) *index {
	const keysPerWord = 6
	x := &index{numbers: make(map[key]int32, len(keys)), filter: make([]uint64, 1<<bits.Len(uint(len(keys)/keysPerWord)))}
	for _, k := range keys {
		if _, isKnown := x.numbers[k]; !isKnown {
			x.numbers[k] = int32(len(x.numbers))
			word, mask := x.filterBits(k)
			*word |= mask
		}
	}
	return x
}

func (x *index) filterBits(k key) (word *uint64, mask uint64) {
	return &x.filter[int(k>>24)&(len(x.filter)-1)], 1<<(k%64) | 1<<(k>>6%64) | 1<<(k>>12%64) | 1<<(k>>18%64)
}

// A place is where a file holds one of an index's windows.
type place struct {
	at     int32
	window int32
}

// find yields each place of data that holds one of the windows.
func (x *index) find(data []byte) iter.Seq[place] {
	return func(yield func(place) bool) {
		for at, k := range windows(data) {
			if word, mask := x.filterBits(k); *word&mask != mask {
				continue
			}
			if window, isKnown := x.numbers[k]; isKnown && !yield(place{int32(at), window}) {
				return
			}
		}
	}
}

// windowsIn returns the numbers of the windows that data holds, in order and each once.
func (x *index) windowsIn(data []byte) []int32 {
	isHeld := map[int32]bool{}
	for found := range x.find(data) {
		isHeld[found.window] = true
	}
	return slices.Sorted(maps.Keys(isHeld))
}
