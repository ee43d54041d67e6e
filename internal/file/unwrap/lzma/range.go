package lzma

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
)

const (
	probBits       = 11
	half           = 1 << (probBits - 1)
	moveBits       = 5
	minRange       = 1 << 24
	maxSymbolBytes = 32 // one literal or match takes no more input
	bufferSize     = 1 << 14
)

// A prob is the probability of a zero bit, less a half, so that a zeroed model is a fresh one.
type prob int16

// A rangeDecoder does not check for the end of its input. Its user fills it before each symbol,
// and discards one after which at has passed end.
type rangeDecoder struct {
	span, code uint32
	at, end    int
	buffer     [bufferSize]byte
	source     io.Reader
	err        error // why there is no input past end
}

func (d *rangeDecoder) reset(source io.Reader) error {
	const start = 5
	d.source, d.err, d.at, d.end = source, nil, 0, 0
	if d.fill(); d.end < start {
		return d.err
	}
	d.span, d.code, d.at = math.MaxUint32, binary.BigEndian.Uint32(d.buffer[1:]), start
	return nil
}

func (d *rangeDecoder) fill() {
	if d.err != nil {
		return
	}
	kept := copy(d.buffer[:], d.buffer[d.at:d.end])
	n, err := io.ReadAtLeast(d.source, d.buffer[kept:], maxSymbolBytes)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	d.at, d.end, d.err = 0, kept+n, err
}

func (d *rangeDecoder) normalize(span, code uint32) (uint32, uint32) {
	if span < minRange {
		span, code = span<<8, code<<8|uint32(d.buffer[d.at&(bufferSize-1)])
		d.at++
	}
	return span, code
}

func (d *rangeDecoder) bit(p *prob) uint32 {
	chance := uint32(*p + half)
	bound := d.span >> probBits * chance
	if d.code < bound {
		*p += prob((2*half - chance) >> moveBits)
		d.span, d.code = d.normalize(bound, d.code)
		return 0
	}
	*p -= prob(chance >> moveBits)
	d.span, d.code = d.normalize(d.span-bound, d.code-bound)
	return 1
}

// split is bit without a branch, for the bits that a processor cannot predict. zero is all ones for a zero bit.
func split(span, code uint32, p *prob) (newSpan, newCode, zero uint32) {
	chance := uint32(*p + half)
	bound := span >> probBits * chance
	zero = uint32((uint64(code) - uint64(bound)) >> 32)
	*p -= prob(int32(chance-zero&(2*half-(1<<moveBits-1))) >> moveBits)
	return (span-2*bound)&^zero + bound, code - bound&^zero, zero
}

// tree decodes a number below len(probs), a power of two, from its highest bit.
func (d *rangeDecoder) tree(probs []prob) uint32 {
	span, code, node := d.span, d.code, uint(1)
	for node < uint(len(probs)) {
		var zero uint32
		span, code, zero = split(span, code, &probs[node])
		span, code = d.normalize(span, code)
		node = 2*node + uint(zero+1)
	}
	d.span, d.code = span, code
	return uint32(node) - uint32(len(probs))
}

// reverseTree is tree from the lowest bit.
func (d *rangeDecoder) reverseTree(probs []prob) uint32 {
	return bits.Reverse32(d.tree(probs)) >> (32 - bits.TrailingZeros(uint(len(probs))))
}

// matchedLiteral decodes a byte, with probabilities that depend on the bits of match for as long as the two agree.
func (d *rangeDecoder) matchedLiteral(probs []prob, match uint32) byte {
	span, code, node, agree := d.span, d.code, uint32(1), uint32(0x100)
	for node < 0x100 {
		match <<= 1
		var zero uint32
		span, code, zero = split(span, code, &probs[agree+match&agree+node])
		span, code = d.normalize(span, code)
		node, agree = 2*node+zero+1, agree&(match^zero)
	}
	d.span, d.code = span, code
	return byte(node)
}

// direct decodes bits whose values are equally likely.
func (d *rangeDecoder) direct(count uint32) (value uint32) {
	span, code := d.span, d.code
	for range count {
		span >>= 1
		zero := uint32(int32(code-span) >> 31)
		span, code = d.normalize(span, code-span&^zero)
		value = 2*value + zero + 1
	}
	d.span, d.code = span, code
	return value
}
