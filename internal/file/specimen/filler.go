package specimen

import (
	"encoding/binary"
	"math/rand/v2"
)

// A filler strings together tokens picked at random from its vocabulary.
type filler [256]token

// A token is up to eight bytes, little-endian.
type token struct {
	fixed  uint64
	varied uint64 // the bits that are drawn anew at each use
	length int
}

func (f *filler) fill(dst []byte, source *rand.PCG) {
	for len(dst) > 0 {
		bits := source.Uint64()
		t := &f[byte(bits*0x9e3779b97f4a7c15>>56)] // mixed, so that the choice says little of any one bit
		word := t.fixed ^ bits&t.varied
		if len(dst) < 8 {
			copy(dst, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), word))
			return
		}
		binary.LittleEndian.PutUint64(dst, word)
		dst = dst[t.length:]
	}
}

func repeating(t token) *filler {
	var f filler
	for i := range f {
		f[i] = t
	}
	return &f
}

func zeros() *filler { return repeating(token{length: 8}) }
func noise() *filler { return repeating(token{varied: 1<<64 - 1, length: 8}) }

// skewed returns a number below n, small ones more often.
func skewed(r *rand.Rand, n int) int { return r.IntN(1 + r.IntN(n)) }

// codeLike has the statistics of machine code, from no instruction set: a few
// favourite bytes, followed by nothing, a small number or an address.
func codeLike(r *rand.Rand) *filler {
	favourites := make([]uint64, 12+r.IntN(40))
	for i := range favourites {
		favourites[i] = r.Uint64N(256)
	}
	operandShare := between(r, 0.2, 0.7)
	var f filler
	for i := range f {
		t := token{fixed: favourites[skewed(r, len(favourites))] | favourites[skewed(r, len(favourites))]<<8, length: 2}
		if r.Float64() < operandShare {
			operand := [...]token{
				{varied: 0x7c, length: 1},
				{varied: 0xff, length: 4},
				{varied: 0x0fff, fixed: 0xffff_f000, length: 4},
				{varied: 0xfffc, fixed: 0x0040_0000, length: 4},
			}[r.IntN(4)]
			t = token{t.fixed | operand.fixed<<16, operand.varied << 16, t.length + operand.length}
		}
		f[i] = t
	}
	return &f
}

// textLike is made-up words, in ASCII or UTF-16.
func textLike(r *rand.Rand) *filler {
	letters := [2]string{"tnsrhldcmfpgwb", "eaoiu"}
	letterBytes := 1 + r.IntN(3)/2
	var f filler
	for i := range f {
		word := make([]byte, 3+r.IntN(8/letterBytes-2))
		for j := range word {
			word[j] = letters[j%2][skewed(r, len(letters[j%2]))]
		}
		if r.IntN(4) == 0 {
			word[0] -= 'a' - 'A'
		}
		word[len(word)-1] = "    _.\x00\x00"[r.IntN(8)]
		for _, letter := range word {
			f[i].fixed |= uint64(letter) << (8 * f[i].length)
			f[i].length += letterBytes
		}
	}
	return &f
}

// tableLike is aligned records whose upper bytes hardly change, with some left empty.
func tableLike(r *rand.Rand) *filler {
	record := token{fixed: r.Uint64() & 0x00ff_0000_00ff_0000, varied: r.Uint64()&0x0000_ffff_0000_ff00 | 0xf8, length: 4 << r.IntN(2)}
	f := repeating(record)
	for i := range r.IntN(len(f) / 2) {
		f[i] = token{length: record.length}
	}
	return f
}
