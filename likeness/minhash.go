package likeness

import (
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

const shingleBins = kernel.MajorHashes

// A minHash is a one-permutation MinHash: each shingle's hash falls in one bin, and
// a bin keeps its extreme. Two streams agree in a bin with a probability equal
// to the share of their shingles that they have in common. A shingle is a run of 16 nibbles.
// Huge files share 32-bit hashes by chance, so two random files of 2 GiB lie only 0.68 apart.
type minHash struct {
	greatest [shingleBins]int32 // 0 in an empty bin, so only positive hashes count
	floor    int32              // the least of greatest: no hash up to it can change a bin
	hashes   [stripLen]int32
}

func (m *minHash) reset() {
	clear(m.greatest[:])
	m.floor = 0
}

// add takes at most stripLen shingles.
func (m *minHash) add(strip []byte) {
	for _, hash := range kernel.HashShingles(m.hashes[:], strip, m.floor) {
		bin := binOf(hash)
		m.greatest[bin] = max(m.greatest[bin], hash)
	}
	m.floor = slices.Min(m.greatest[:])
}

func binOf(hash int32) uint64 { return uint64(uint32(hash)*0x2c1b3c6d) * shingleBins >> 32 }

// write keeps a byte of each bin. An empty bin borrows from the last full one
// before it, or any two short streams would agree in most bins.
func (m *minHash) write(dst []byte) {
	var kept int32
	for _, hash := range m.greatest {
		if hash != 0 {
			kept = hash
		}
	}
	for bin, hash := range m.greatest {
		if hash != 0 {
			kept = hash
		}
		dst[bin] = byte(scramble(uint32(kept) + uint32(bin)))
	}
}
