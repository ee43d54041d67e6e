// Package likeness measures how alike samples are, through a small signature
// that needs no training: nearest neighbours, near-copies, clusters, and whether
// a file is like anything in a training set.
//
// Likeness is of bytes, not behaviour, and signatures compare only if they have the same layout and Version.
// The weights and limits were tuned on the data that the benchmarks report on.
package likeness

import (
	"context"
	"encoding/binary"
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// Version changes whenever stored signatures stop being comparable with new ones.
const Version = 1

// Size is the length of a Signature in bytes.
const Size = kernel.SignatureLen

// A Signature sums up a picture's byte stream. It depends only on each byte's
// upper four bits, so it is as inert as a 4-bit plot. Any bytes are a valid signature.
type Signature [Size]byte

// Where each part of a signature starts. The first two hold hashes, which are
// equal or not, and recognise shared bytes. The rest hold levels, which are
// near or far, and so survive resizing and packing.
const (
	shinglesAt = 0                            // a MinHash of the whole stream
	wordsAt    = shinglesAt + shingleBins     // a hash of each of the first words
	openingAt  = wordsAt + kernel.MinorHashes // the first samples themselves
	headerAt   = openingAt + openingLen       // the brightness of the first blocks
	zonesAt    = headerAt + headerBlocks      // the brightness of ever longer zones
	quartersAt = zonesAt + zones              // a histogram of each quarter
)

const (
	wordLen      = 4
	openingLen   = 32
	headerBlocks = 64
	blockLen     = 8
	nibbleStep   = 17 // spreads a nibble over the levels 0 to 255

	// stripLen keeps a strip and its hashes in the first-level cache.
	stripLen = 4096
)

// A workspace holds the buffers of one call of Of.
type workspace struct {
	strip    []byte
	shingles minHash
	census   census
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Of returns the signature of p. If ctx ends first, the result means nothing.
func Of(ctx context.Context, p plot.Picture) Signature {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	var s Signature
	n := p.Len()
	s.describeHead(p.Bytes(&w.strip, 0, min(n, headLen)))
	w.shingles.reset()
	w.census.reset(n)
	for from := 0; from < n && ctx.Err() == nil; from += stripLen {
		// The overlap completes the shingles that start in this strip.
		strip := p.Bytes(&w.strip, from, min(from+stripLen+kernel.ShingleLen-1, n))
		w.shingles.add(strip)
		w.census.add(strip[:min(len(strip), stripLen)])
	}
	w.shingles.write(s[shinglesAt:wordsAt])
	copy(s[zonesAt:], w.census.zones[:])
	copy(s[quartersAt:], w.census.quarters[:])
	return s
}

// headLen is the number of samples that describeHead uses.
const headLen = kernel.MinorHashes * wordLen

// describeHead fills the parts that describe the start of the stream. A header's
// fields say which tools built a file, and outlast changes to its body.
func (s *Signature) describeHead(start []byte) {
	var head [headLen]byte
	copy(head[:], start)
	for i := range kernel.MinorHashes {
		word := binary.LittleEndian.Uint32(head[i*wordLen:]) & 0xf0f0f0f0
		s[wordsAt+i] = byte(scramble(word))
	}
	for i := range openingLen {
		s[openingAt+i] = head[i] >> 4 * nibbleStep
	}
	for i := range headerBlocks {
		nibbles := binary.LittleEndian.Uint64(head[i*blockLen:]) >> 4 & 0x0f0f0f0f0f0f0f0f
		sum := nibbles * 0x0101010101010101 >> 56
		s[headerAt+i] = rootLevel(sum, 15*blockLen) / 2
	}
}

// rootLevel maps a share to 0..255 by its square root, which evens out the noise of counts.
func rootLevel(part, whole uint64) byte {
	return byte(255 * math.Sqrt(float64(part)/float64(max(whole, 1))))
}

// scramble makes every bit of the result depend on every bit of x.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return x ^ x>>16
}
