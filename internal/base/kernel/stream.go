package kernel

import "encoding/binary"

var (
	countNibbles = countNibblesGo
	sumDistances = sumDistancesGo
)

// CountNibbles returns how many of data's bytes have each upper nibble.
func CountNibbles(data []byte) [16]uint64 { return countNibbles(data) }

// nibbleTallies holds, for each byte, sixteen 4-bit counts of its two nibbles.
var nibbleTallies = func() (tallies [256]uint64) {
	for b := range tallies {
		tallies[b] = 1<<(b>>4*4) + 1<<(b&15*4)
	}
	return tallies
}()

// countNibblesGo counts in registers. In memory, a run of one value would wait on its own stores.
func countNibblesGo(data []byte) (counts [16]uint64) {
	const low, longest = 0x0f * everyByte, 15 * 16 // so that no count passes 255
	t := &nibbleTallies
	for len(data) >= 16 {
		var even, odd uint64
		n := min(len(data)&^15, longest)
		for i := 0; i < n; i += 16 {
			words := (*[16]byte)(data[i : i+16])
			x := binary.LittleEndian.Uint64(words[:])&^low | binary.LittleEndian.Uint64(words[8:])>>4&low
			a := t[byte(x)] + t[byte(x>>8)] + t[byte(x>>16)] + t[byte(x>>24)]
			b := t[byte(x>>32)] + t[byte(x>>40)] + t[byte(x>>48)] + t[x>>56]
			even, odd = even+a&low+b&low, odd+a>>4&low+b>>4&low
		}
		for i := 0; i < len(counts)-1; i, even, odd = i+2, even>>8, odd>>8 {
			counts[i] += even & 0xff
			counts[i+1] += odd & 0xff
		}
		data = data[n:]
	}
	for _, b := range data {
		counts[b>>4]++
	}
	return counts
}

// SumDistances returns the sum of |a[i] - b[i]|. b is at least as long as a.
func SumDistances(a, b []byte) int { return sumDistances(a, b[:len(a)]) }

func sumDistancesGo(a, b []byte) (sum int) {
	const high, longest = 0x80 * everyByte, 128 * 8 // so that no 16-bit sum overflows
	for len(a) >= 8 {
		var sums uint64
		n := min(len(a)&^7, longest)
		for i := 0; i < n; i += 8 {
			x, y := binary.LittleEndian.Uint64(a[i:i+8]), binary.LittleEndian.Uint64(b[i:i+8])
			// In each byte, the mean of y and 255-x has its top bit set just if x < y. Complementing both then swaps their order.
			less := (y&^x + (^(x^y)>>1)&^high) & high
			flip := less<<1 - less>>7
			d := (x ^ flip) - (y ^ flip)
			sums += d&evenBytes + d>>8&evenBytes
		}
		sum, a, b = sum+int(sumOfPairs(sums)), a[n:], b[n:]
	}
	for i, v := range a {
		sum += int(max(v, b[i]) - min(v, b[i]))
	}
	return sum
}

// evenBytes splits a word's bytes into two words of 16-bit lanes.
const evenBytes = 0x00ff00ff00ff00ff

func sumOfPairs(lanes uint64) uint64 {
	const evenLanes = 0x0000ffff0000ffff
	lanes = lanes&evenLanes + lanes>>16&evenLanes
	return lanes&0xffffffff + lanes>>32
}
