package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	probBits = 11
	moveBits = 5
	minSpan  = 1 << 24
)

// A rangeDecoder holds the registers of the arithmetic decoder. Unlike the twin, it normalizes before each bit.
type rangeDecoder struct {
	in         reg.GPVirtual
	span, code reg.Register
	certain    Mem // holds 1<<probBits
}

// normalize takes in a byte if the span is small. A branch for that would be mispredicted about once a byte.
// It runs also, which may use the carry flag that says whether it did.
func (d *rangeDecoder) normalize(also func()) {
	span, code := GP32(), GP32()
	RORXL(U8(24), d.span, span)
	RORXL(U8(24), d.code, code)
	MOVB(gen.At(d.in, 0), code.As8())
	CMPL(d.span, U32(minSpan))
	if also != nil {
		also()
	}
	CMOVLCS(span, d.span)
	CMOVLCS(code, d.code)
	ADCQ(U8(0), d.in)
}

// bound normalizes, and returns the size of the part of the span that means zero.
// Every bit waits for this one, so the span is shifted for both cases before it is known which holds.
func (d *rangeDecoder) bound(prob reg.GPVirtual) reg.Register {
	bound, ifSmall := GP32(), GP32()
	MOVL(d.span, bound)
	MOVL(d.span, ifSmall)
	SHRL(U8(probBits), bound)
	SHRL(U8(probBits-8), ifSmall)
	d.normalize(func() { CMOVLCS(ifSmall, bound) })
	IMULL(prob.As32(), bound)
	return bound
}

func load(prob Mem) reg.GPVirtual {
	r := GP64()
	MOVWLZX(prob, r.As32())
	return r
}

// adapt stores at a probability that has moved toward target.
func adapt(at Mem, prob reg.GPVirtual, target reg.GPVirtual) {
	SUBL(prob.As32(), target.As32())
	SARL(U8(moveBits), target.As32())
	ADDL(prob.As32(), target.As32())
	MOVW(target.As16(), at)
}

// branch decodes a bit. ifZero must end in a jump, and the code after it runs for a one.
func (d *rangeDecoder) branch(label string, at Mem, ifZero func()) {
	prob := load(at)
	bound := d.bound(prob)
	CMPL(d.code, bound)
	JAE(LabelRef(label))
	MOVL(bound, d.span)
	adapt(at, prob, gen.Holding(1<<probBits))
	ifZero()
	Label(label)
	SUBL(bound, d.span)
	SUBL(bound, d.code)
	adapt(at, prob, gen.Holding(1<<moveBits-1))
}

// split decodes a bit without a branch. It runs use while the carry flag is set for a zero, and use may change it.
func (d *rangeDecoder) split(at Mem, prob reg.GPVirtual, use func()) {
	bound := d.bound(prob)
	old := GP32()
	MOVL(d.code, old)
	SUBL(bound, d.span)
	SUBL(bound, d.code)
	CMOVLCS(bound, d.span)
	CMOVLCS(old, d.code)
	target := gen.Holding(1<<moveBits - 1)
	CMOVLCS(d.certain, target.As32())
	use()
	adapt(at, prob, target)
}

// A tree is a walk down a binary tree of probabilities, whose root is at index 1.
type tree struct {
	probs      Mem // without an index
	node, prob reg.GPVirtual
}

func newTree(probs Mem) tree { return tree{probs, gen.Holding(1), load(probs.Offset(2))} }

// descend decodes a bit of a tree. Both children are loaded before the bit is known, unless they are leaves.
func (d *rangeDecoder) descend(t tree, isLast bool) {
	doubled, prob := GP64(), gen.Copy(t.prob)
	LEAQ(Mem{Base: t.node, Index: t.node, Scale: 1}, doubled)
	d.split(t.probs.Idx(doubled, 1), prob, func() {
		if !isLast {
			MOVWLZX(t.probs.Idx(doubled, 2).Offset(2), t.prob.As32())
			CMOVWCS(t.probs.Idx(doubled, 2), t.prob.As16())
		}
		MOVQ(doubled, t.node)
		SBBQ(I8(-1), t.node)
	})
}

// tree decodes a number of so many bits, and returns it with a one before them.
func (d *rangeDecoder) tree(probs Mem, bits int) reg.GPVirtual {
	t := newTree(probs)
	for i := range bits {
		d.descend(t, i == bits-1)
	}
	return t.node
}

// direct appends count bits, whose values are equally likely, to value.
func (d *rangeDecoder) direct(value, count reg.GPVirtual) {
	gen.Repeat("direct", count, func() {
		d.normalize(nil)
		old := GP32()
		SHRL(U8(1), d.span)
		ADDQ(value, value)
		MOVL(d.code, old)
		SUBL(d.span, d.code)
		CMOVLCS(old, d.code)
		SBBQ(I8(-1), value)
	})
}
