package facts

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
)

// glaslos/ssdeep (1.0.0) gives the same hashes, but in several times the time.

const (
	ssdeepMinBlock = 3  // the block size of level 0; each level doubles it
	ssdeepLevels   = 32 // enough for 192 GiB
	ssdeepLength   = 64 // of the first part of the hash; the second is half as long
	ssdeepWindow   = 7
	ssdeepAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
)

// ssdeep is Kornblum's context-triggered piecewise hash, as ssdeep 2.14 gives it. That program hashes the pieces at
// many block sizes in one pass. Finding the cuts first leaves only the two sizes that are printed.
func ssdeep(ctx context.Context, data []byte) string {
	var c cutter
	for int64(ssdeepMinBlock*ssdeepLength)<<c.highest < int64(len(data)) && c.highest < ssdeepLevels-2 {
		c.highest++
	}
	c.findCuts(ctx, data)
	long := c.levels[c.lowest].divide(data, ssdeepLength)
	short := c.levels[c.lowest+1].divide(data, ssdeepLength/2)
	letters := hashPieces(ctx, slices.Concat(long, short))
	return fmt.Sprintf("%d:%s:%s", int64(ssdeepMinBlock)<<c.lowest, letters[:len(long)], letters[len(long):])
}

// A cutter finds where the rolling hash cuts a file, at every block size that may still be chosen.
type cutter struct {
	levels [ssdeepLevels]cuts
	// The chosen level will be from lowest to highest: the highest one that has enough cuts.
	lowest, highest int
}

type cuts struct {
	first [ssdeepLength - 1]int
	count int
	last  int
}

// rollingHash is that of the last window of data: its bytes weighted 8, 7 and so on from the newest, plus their shifted XOR.
func rollingHash(data []byte) uint32 {
	var weighted, xors uint32
	for age := range min(ssdeepWindow, len(data)) {
		b := uint32(data[len(data)-1-age])
		weighted += b * uint32(ssdeepWindow+1-age)
		xors ^= b << (5 * age)
	}
	return weighted + xors
}

const (
	eachByte = 0x0101010101010101
	allMarks = eachByte * 0x80
)

// findCuts goes through data in words of eight bytes. At a cut, the hash ends in as many ones as the level's number.
func (c *cutter) findCuts(ctx context.Context, data []byte) {
	c.tryCuts(data, 0, allMarks)
	at := 8
	for start, piece := range pieces(ctx, data) {
		for end := start + len(piece); at+8 <= end; {
			read, marks := nextMarks(data[at-8:end], byte(1<<c.lowest-1))
			at += read - 8
			c.tryCuts(data, at-8, marks)
		}
	}
	c.tryCuts(data, at, allMarks)
}

// nextMarks reads up to the next word, after the first, in which a byte's rolling hash may have all the bits of ones.
// It returns how far it read, and the top bit of each such byte.
//
// It computes the hash's low byte for a whole word at once. With bytes and weights spread over lanes of 16 bits,
// a multiplication is a convolution, and its upper half is what the word adds to the next one's sums.
func nextMarks(data []byte, ones byte) (read int, marks uint64) {
	const (
		lowBytes = 0x00ff00ff00ff00ff
		evenAges = 0x0002_0004_0006_0008 // the weights of ages 6, 4, 2 and 0
		oddAges  = 0x0000_0003_0005_0007
	)
	var evenCarry, oddCarry, previous uint64
	for ; read <= len(data)-8; read += 8 {
		word := le.Uint64(data[read : read+8])
		evens := word & lowBytes
		odds := word >> 8 & lowBytes

		high1, low1 := bits.Mul64(evens, evenAges)
		high2, low2 := bits.Mul64(odds, oddAges<<16)
		weighted := (evenCarry + low1 + low2) & lowBytes
		evenCarry = high1 + high2

		high1, low1 = bits.Mul64(odds, evenAges)
		high2, low2 = bits.Mul64(evens, oddAges)
		weighted |= (oddCarry + low1 + low2) & lowBytes << 8
		oddCarry = high1 + high2

		older := word<<8 | previous>>56
		xors := word ^ older<<5&(eachByte*0xe0)
		previous = word

		// A sum ends in ones exactly where its two terms differ in all those bits.
		agreeing := ^(weighted ^ xors) & (eachByte * uint64(ones))
		marks = (agreeing - eachByte) &^ agreeing & allMarks // each zero byte, and perhaps a later byte too
		if marks != 0 && read > 0 {
			return read + 8, marks
		}
	}
	return read, 0
}

// tryCuts records the cuts after the marked bytes of the word at an offset.
func (c *cutter) tryCuts(data []byte, at int, marks uint64) {
	for ; marks != 0; marks &= marks - 1 {
		end := at + bits.TrailingZeros64(marks)/8 + 1
		if end > len(data) {
			return
		}
		hash := rollingHash(data[:end]) + 1
		if hash%ssdeepMinBlock == 0 && hash != 0 {
			c.cut(end, bits.TrailingZeros32(hash))
		}
	}
}

// cut records a cut at each level up to top.
func (c *cutter) cut(at, top int) {
	for level := c.lowest; level <= min(top, c.highest+1); level++ {
		l := &c.levels[level]
		if l.count < len(l.first) {
			l.first[l.count] = at
		}
		l.count++
		l.last = at
		if l.count >= ssdeepLength/2 && level <= c.highest {
			c.lowest = level
		}
	}
}

// divide returns at most n pieces of data.
func (l *cuts) divide(data []byte, n int) (pieces [][]byte) {
	start := 0
	for _, end := range l.first[:min(l.count, n-1)] {
		pieces = append(pieces, data[start:end])
		start = end
	}
	switch {
	case rollingHash(data) != 0: // ssdeep takes a hash of zero to mean that nothing follows the last cut
		return append(pieces, data[start:])
	case l.count >= n:
		return append(pieces, data[start:l.last])
	}
	return pieces
}

// Only the low six bits of a piece's FNV hash are used. These are those of 0x28021967 and 0x01000193.
const fnvStart, fnvPrime = 0x27, 0x13

// A pieceHash is the hash of a piece so far.
type pieceHash struct {
	rest []byte
	sum  uint32
}

// hashPieces gives a letter to each piece. It hashes four at a time, since each step of one must wait for the last.
func hashPieces(ctx context.Context, pieces [][]byte) []byte {
	hashes := make([]pieceHash, len(pieces))
	var waiting []*pieceHash
	for i, piece := range pieces {
		hashes[i] = pieceHash{piece, fnvStart}
		waiting = append(waiting, &hashes[i])
	}
	// The longest go first, so that none is left to run alone.
	slices.SortFunc(waiting, func(a, b *pieceHash) int { return cmp.Compare(len(b.rest), len(a.rest)) })
	for len(waiting) > 0 && ctx.Err() == nil {
		var four [4]*pieceHash
		for i := range four {
			four[i] = waiting[min(i, len(waiting)-1)]
		}
		advance(four, fnvPrime)
		waiting = slices.DeleteFunc(waiting, func(h *pieceHash) bool { return len(h.rest) == 0 })
	}
	letters := make([]byte, len(pieces))
	for i, h := range hashes {
		letters[i] = ssdeepAlphabet[h.sum%64]
	}
	return letters
}

// advance hashes as many bytes of each piece as the shortest has left. A piece may be given more than once.
// The prime is a parameter because the compiler would turn a constant into two slower steps.
func advance(h [4]*pieceHash, prime uint32) {
	restA, restB, restC, restD := h[0].rest, h[1].rest, h[2].rest, h[3].rest
	a, b, c, d := h[0].sum, h[1].sum, h[2].sum, h[3].sum
	n := min(len(restA), len(restB), len(restC), len(restD), checkEvery)
	h[0].rest, h[1].rest, h[2].rest, h[3].rest = restA[n:], restB[n:], restC[n:], restD[n:]
	for i := range n {
		a = a*prime ^ uint32(restA[i])
		b = b*prime ^ uint32(restB[i])
		c = c*prime ^ uint32(restC[i])
		d = d*prime ^ uint32(restD[i])
	}
	h[0].sum, h[1].sum, h[2].sum, h[3].sum = a, b, c, d
}
