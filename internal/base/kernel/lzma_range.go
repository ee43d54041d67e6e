package kernel

import "math/bits"

const (
	probBits = 11
	moveBits = 5
	minSpan  = 1 << 24
)

// A Prob is the probability of a zero bit, in units of 2^-probBits. It adapts to each bit that it decodes.
type Prob uint16

// EvenProb is where each probability starts.
const EvenProb Prob = 1 << (probBits - 1)

// A RangeDecoder is LZMA's arithmetic decoder. It reads zeros past the end of In, so its user checks Next afterwards.
type RangeDecoder struct {
	In         []byte
	Next       int
	Span, Code uint32
}

func (d *RangeDecoder) normalize(span, code uint32) (uint32, uint32) {
	if span >= minSpan {
		return span, code
	}
	code <<= 8
	if d.Next < len(d.In) {
		code |= uint32(d.In[d.Next])
	}
	d.Next++
	return span << 8, code
}

// Bit decodes one bit.
func (d *RangeDecoder) Bit(p *Prob) uint32 {
	span, code, zero := split(d.Span, d.Code, p)
	d.Span, d.Code = d.normalize(span, code)
	return zero + 1
}

// split decodes a bit without a branch, as a processor cannot predict it. zero is all ones for a zero bit.
func split(span, code uint32, p *Prob) (newSpan, newCode, zero uint32) {
	const lowest, highest = 1<<moveBits - 1, 1 << probBits // what a probability moves toward
	bound := span >> probBits * uint32(*p)
	zero = uint32((uint64(code) - uint64(bound)) >> 32)
	*p += Prob(int32(lowest+zero&(highest-lowest)-uint32(*p)) >> moveBits)
	return (span-2*bound)&^zero + bound, code - bound&^zero, zero
}

// tree decodes a number below len(probs), a power of two, from its highest bit.
func (d *RangeDecoder) tree(probs []Prob) uint32 {
	span, code, node := d.Span, d.Code, uint(1)
	for node < uint(len(probs)) {
		var zero uint32
		span, code, zero = split(span, code, &probs[node])
		span, code = d.normalize(span, code)
		node = 2*node + uint(zero+1)
	}
	d.Span, d.Code = span, code
	return uint32(node) - uint32(len(probs))
}

// reverseTree is tree from the lowest bit.
func (d *RangeDecoder) reverseTree(probs []Prob) uint32 {
	return bits.Reverse32(d.tree(probs)) >> (32 - bits.TrailingZeros(uint(len(probs))))
}

// matchedLiteral decodes a byte, with probabilities that depend on the bits of match for as long as the two agree.
func (d *RangeDecoder) matchedLiteral(probs []Prob, match uint32) byte {
	span, code, node, agree := d.Span, d.Code, uint32(1), uint32(0x100)
	for node < 0x100 {
		match <<= 1
		var zero uint32
		span, code, zero = split(span, code, &probs[agree+match&agree+node])
		span, code = d.normalize(span, code)
		node = 2*node + zero + 1
		agree &= match ^ zero
	}
	d.Span, d.Code = span, code
	return byte(node)
}

// direct decodes bits whose values are equally likely.
func (d *RangeDecoder) direct(count uint32) (value uint32) {
	span, code := d.Span, d.Code
	for range count {
		span >>= 1
		zero := uint32(int32(code-span) >> 31)
		span, code = d.normalize(span, code-span&^zero)
		value = 2*value + zero + 1
	}
	d.Span, d.Code = span, code
	return value
}
