package facts

import (
	"context"
	"fmt"
	"math/bits"
)

// glaslos/ssdeep (1.0.0) gives the same hashes in four times the time, which doubles that of all of a program's facts.

const (
	ssdeepMinBlock = 3  // the block size of level 0; each level doubles it
	ssdeepLevels   = 32 // enough for 192 GiB
	ssdeepLength   = 64 // of the first part of the hash; the second is half as long
	ssdeepWindow   = 7
	ssdeepAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
)

// A cutter finds where the rolling hash cuts a file, at every block size that may still be chosen.
type cutter struct {
	levels [ssdeepLevels]cuts
	// The chosen level will be from lowest to highest: the highest one that has enough cuts.
	lowest, highest     int
	sum, weighted, xors uint32 // the three parts of the rolling hash
}

type cuts struct {
	first [ssdeepLength - 1]int
	count int
	last  int
}

// ssdeep is Kornblum's context-triggered piecewise hash, as ssdeep 2.14 gives it. That program hashes the pieces at
// many block sizes in one pass. Finding the cuts first leaves only the two sizes that are printed.
func ssdeep(ctx context.Context, data []byte) string {
	var c cutter
	for int64(ssdeepMinBlock*ssdeepLength)<<c.highest < int64(len(data)) && c.highest < ssdeepLevels-2 {
		c.highest++
	}
	for at, piece := range pieces(ctx, data) {
		var before [ssdeepWindow]byte // the bytes that leave the window as the piece's first ones enter
		copy(before[max(ssdeepWindow-at, 0):], data[max(at-ssdeepWindow, 0):at])
		n := min(len(piece), ssdeepWindow)
		c.roll(at, piece[:n], before[:])
		c.roll(at+n, piece[n:], piece)
	}
	// A hash that ends on zero is taken to have no last piece.
	open := c.sum+c.weighted+c.xors != 0
	long, short := c.levels[c.lowest].ends(ssdeepLength, open, len(data)), c.levels[c.lowest+1].ends(ssdeepLength/2, open, len(data))
	first, second := hashPieces(ctx, data, long, short)
	return fmt.Sprintf("%d:%s:%s", int64(ssdeepMinBlock)<<c.lowest, first, second)
}

// roll takes the bytes from an offset on. As each enters the window, the one of the same index in leaving goes out.
func (c *cutter) roll(at int, entering, leaving []byte) {
	sum, weighted, xors, mask := c.sum, c.weighted, c.xors, uint32(1)<<c.lowest-1
	leaving = leaving[:len(entering)]
	for i, b := range entering {
		weighted += ssdeepWindow*uint32(b) - sum
		sum += uint32(b) - uint32(leaving[i])
		xors = xors<<5 ^ uint32(b)
		if h := sum + weighted + xors + 1; h&mask == 0 && h%ssdeepMinBlock == 0 && h != 0 {
			c.cut(at+i+1, bits.TrailingZeros32(h))
			mask = 1<<c.lowest - 1
		}
	}
	c.sum, c.weighted, c.xors = sum, weighted, xors
}

// cut records a cut at each level up to top.
func (c *cutter) cut(at, top int) {
	for level := c.lowest; level <= min(top, c.highest+1); level++ {
		l := &c.levels[level]
		if l.count < len(l.first) {
			l.first[l.count] = at
		}
		if l.count, l.last = l.count+1, at; l.count >= ssdeepLength/2 && level <= c.highest {
			c.lowest = level
		}
	}
}

// ends returns where each of at most n pieces ends.
func (l *cuts) ends(n int, open bool, size int) []int {
	ends := l.first[:min(l.count, n-1)]
	switch {
	case open:
		return append(ends, size)
	case l.count >= n:
		return append(ends, l.last)
	}
	return ends
}

// hashPieces gives a character to each piece of two divisions of data: the low six bits of its FNV hash.
// The two hashes run side by side, since each step of one must wait for the last.
func hashPieces(ctx context.Context, data []byte, endsA, endsB []int) (a, b []byte) {
	const start, prime = 0x27, 0x13 // the low bits of 0x28021967 and 0x01000193
	hashA, hashB := uint32(start), uint32(start)
	for at := 0; len(endsA)+len(endsB) > 0 && ctx.Err() == nil; {
		end := min(at+checkEvery, len(data))
		for _, ends := range [][]int{endsA, endsB} {
			if len(ends) > 0 {
				end = min(end, ends[0])
			}
		}
		for _, c := range data[at:end] {
			hashA, hashB = hashA*prime^uint32(c), hashB*prime^uint32(c)
		}
		if at = end; len(endsA) > 0 && endsA[0] == at {
			a, hashA, endsA = append(a, ssdeepAlphabet[hashA%64]), start, endsA[1:]
		}
		if len(endsB) > 0 && endsB[0] == at {
			b, hashB, endsB = append(b, ssdeepAlphabet[hashB%64]), start, endsB[1:]
		}
	}
	return a, b
}
