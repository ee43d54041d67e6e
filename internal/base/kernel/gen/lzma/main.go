// Command lzma generates the inner loop of LZMA. It follows ../../lzma.go, which explains the names.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	maxSymbolBytes = 32
	literalStates  = 7
	minMatch       = 2
	firstFarSlot   = 14
	alignBits      = 4
)

type decoder struct {
	rangeDecoder
	s        gen.Struct
	at       reg.GPVirtual
	patterns Mem
}

func main() {
	ConstraintExpr("!noasm")
	d := decoder{patterns: gen.Patterns()}
	d.s = gen.BeginWithStruct("lzmaAVX2", "LZMA", "decodes one symbol or more, from the second byte of the window on.")
	inLimit := d.start()

	Label("symbol")
	CMPQ(d.in, inLimit)
	JA(LabelRef("stop"))
	CMPQ(d.at, d.s.Field("End"))
	JAE(LabelRef("stop"))
	d.branch("match", d.model("isMatch").Idx(d.stateAndPosition(), 2), d.literal)
	d.match()

	Label("stop")
	d.finish()
	Generate()
}

// coder is the memory of a field of the range decoder.
func (d *decoder) coder(field string) Mem { return d.s.Field("RangeDecoder+RangeDecoder_" + field) }

// model is the memory at which a group of probabilities starts.
func (d *decoder) model(group string) Mem { return d.s.Field("model+2*const_" + group) }

func (d *decoder) rep(i int) Mem { return d.s.Field("rep").Offset(4 * i) }

func load32(m Mem) reg.GPVirtual {
	r := GP64()
	MOVL(m, r.As32())
	return r
}

func load64(m Mem) reg.GPVirtual {
	r := GP64()
	MOVQ(m, r)
	return r
}

// address returns the same memory without an index.
func address(m Mem) Mem {
	r := GP64()
	LEAQ(m, r)
	return gen.At(r, 0)
}

func (d *decoder) start() (inLimit Mem) {
	inLimit, d.certain = AllocLocal(8), AllocLocal(8)
	MOVL(U32(1<<probBits), d.certain)
	d.in = load64(d.coder("In"))
	MOVQ(address(gen.At(d.in, -maxSymbolBytes).Idx(load64(d.coder("In").Offset(8)), 1)).Base, inLimit)
	ADDQ(d.coder("Next"), d.in)
	d.span = load32(d.coder("Span")).As32()
	d.code = load32(d.coder("Code")).As32()
	d.at = load64(d.s.Field("At"))
	return inLimit
}

func (d *decoder) finish() {
	d.normalize(nil)
	SUBQ(d.coder("In"), d.in)
	MOVQ(d.in, d.coder("Next"))
	MOVL(d.span, d.coder("Span"))
	MOVL(d.code, d.coder("Code"))
	MOVQ(d.at, d.s.Field("At"))
	gen.End()
}

func (d *decoder) position() reg.GPVirtual {
	r := load32(d.s.Field("pbMask"))
	ANDL(d.at.As32(), r.As32())
	return r
}

func (d *decoder) stateAndPosition() reg.GPVirtual {
	r := load32(d.s.Field("state"))
	SHLL(U8(4), r.As32())
	ADDQ(d.position(), r)
	return r
}

// nibble returns the one at index in a table of sixteen.
func nibble(table uint64, index reg.GPVirtual) reg.GPVirtual {
	r, shift := GP64(), GP64()
	MOVQ(U64(table), r)
	RORXL(U8(30), index.As32(), shift.As32())
	SHRXQ(shift, r, r)
	ANDL(U8(15), r.As32())
	return r
}

func (d *decoder) setState(afterLiteral, afterMatch uint64) {
	var table uint64
	for state := range 12 {
		if state < literalStates {
			table |= afterLiteral << (4 * state)
		} else {
			table |= afterMatch << (4 * state)
		}
	}
	MOVL(nibble(table, load32(d.s.Field("state"))).As32(), d.s.Field("state"))
}

func (d *decoder) literal() {
	const statesAfterLiteral = 0x546543210000
	window := load64(d.s.Field("Window"))
	context, previous := load32(d.s.Field("lpMask")), GP32()
	MOVBLZX(gen.At(window, -1).Idx(d.at, 1), previous)
	ANDL(d.at.As32(), context.As32())
	SHLL(U8(8), context.As32())
	ORL(previous, context.As32())
	SHLXL(load32(d.s.Field("lc")).As32(), context.As32(), context.As32())
	SHRL(U8(8), context.As32())
	IMUL3Q(U32(2*0x300), context, context)
	ADDQ(d.s.Field("literals"), context)

	t := newTree(gen.At(context, 0))
	state := load32(d.s.Field("state"))
	MOVL(nibble(statesAfterLiteral, state).As32(), d.s.Field("state"))
	CMPL(state.As32(), U8(literalStates))
	JAE(LabelRef("matchedLiteral"))
	for i := range 8 {
		Label(fmt.Sprint("literalBit", i))
		d.descend(t, i == 7)
	}
	Label("literalBit8")
	MOVB(t.node.As8(), gen.At(load64(d.s.Field("Window")), 0).Idx(d.at, 1))
	INCQ(d.at)
	JMP(LabelRef("symbol"))

	Label("matchedLiteral")
	d.matchedLiteral(t, window)
}

// matchedLiteral follows the byte at the last distance, and joins the plain tree after the first bit that differs.
func (d *decoder) matchedLiteral(t tree, window reg.GPVirtual) {
	from, wrapped := GP64(), load64(d.s.Length("Window"))
	LEAQ(gen.At(d.at, -1), from)
	SUBQ(load32(d.rep(0)), from)
	LEAQ(gen.At(wrapped, 0).Idx(from, 1), wrapped)
	CMOVQCS(wrapped, from)
	match := GP64()
	MOVBLZX(gen.At(window, 0).Idx(from, 1), match.As32())
	ORL(U32(0x100), match.As32())
	for i := range 8 {
		// While all bits agree, the node is the start of match, which is known ahead of them.
		index, matchBit := GP64(), GP64()
		MOVL(match.As32(), index.As32())
		SHRL(U8(8-i), index.As32())
		RORXL(U8((31-i)%32), match.As32(), matchBit.As32())
		ANDL(U32(0x100), matchBit.As32())
		ADDL(matchBit.As32(), index.As32())
		at := t.probs.Offset(2*0x100).Idx(index, 2)
		ADDQ(t.node, t.node)
		d.split(at, load(at), func() { SBBQ(I8(-1), t.node) })
		if i < 7 {
			expected := GP32()
			MOVWLZX(t.probs.Idx(t.node, 2), t.prob.As32())
			MOVL(match.As32(), expected)
			SHRL(U8(7-i), expected)
			CMPL(expected, t.node.As32())
			JNE(LabelRef(fmt.Sprint("literalBit", i+1)))
		}
	}
	JMP(LabelRef("literalBit8"))
}

func (d *decoder) byState(group string) Mem { return d.model(group).Idx(load32(d.s.Field("state")), 2) }

// moveToFront makes rep[i] the latest distance.
func (d *decoder) moveToFront(i int) {
	chosen := load32(d.rep(i))
	for ; i > 0; i-- {
		MOVL(load32(d.rep(i-1)).As32(), d.rep(i))
	}
	MOVL(chosen.As32(), d.rep(0))
}

func (d *decoder) match() {
	length := GP64()
	d.branch("repeat", d.byState("isRep"), func() {
		d.setState(7, 10)
		d.moveToFront(3) // to be overwritten
		d.length("matchLengths", length)
		MOVQ(length, d.s.Field("Pending"))
		MOVL(d.distance(length).As32(), d.rep(0))
		MOVQ(d.s.Field("Pending"), length)
		JMP(LabelRef("copy"))
	})
	d.branch("notRep0", d.byState("isRepG0"), func() {
		d.branch("longRep0", d.model("isRep0Long").Idx(d.stateAndPosition(), 2), func() {
			d.setState(9, 11)
			MOVQ(U32(1), length)
			JMP(LabelRef("copy"))
		})
		JMP(LabelRef("repeatLength"))
	})
	for i := 1; i <= 2; i++ {
		d.branch(fmt.Sprint("notRep", i), d.byState(fmt.Sprint("isRepG", i)), func() {
			d.moveToFront(i)
			JMP(LabelRef("repeatLength"))
		})
	}
	d.moveToFront(3)
	Label("repeatLength")
	d.setState(8, 11)
	d.length("repeatLengths", length)
	Label("copy")
	d.copy(length)
}

func (d *decoder) length(model string, length reg.GPVirtual) {
	group := func(name string) Mem { return d.model(model + "+2*const_" + name) }
	for i, name := range []string{"lengthLow", "lengthMid"} {
		d.branch(model+name, group("lengthChoice").Offset(2*i), func() {
			offset := d.position()
			SHLL(U8(4), offset.As32())
			node := d.tree(address(group(name).Idx(offset, 1)), 3)
			LEAQ(gen.At(node, minMatch+8*i-1<<3), length)
			JMP(LabelRef(model + "Done"))
		})
	}
	LEAQ(gen.At(d.tree(group("lengthHigh"), 8), minMatch+16-1<<8), length)
	Label(model + "Done")
}

// distance returns the distance less one.
func (d *decoder) distance(length reg.GPVirtual) reg.GPVirtual {
	const reversedNibbles = 0xf7b3d591e6a2c480
	context := gen.Holding(minMatch + 3)
	CMPQ(length, context)
	CMOVQLT(length, context)
	SHLL(U8(7), context.As32())
	slot := d.tree(address(d.model("slots").Offset(-minMatch<<7).Idx(context, 1)), 6)
	SUBL(U8(1<<6), slot.As32())
	distance, bits := GP64(), GP64()
	MOVQ(slot, distance)
	CMPL(slot.As32(), U8(4))
	JB(LabelRef("distanceDone"))
	ANDL(U8(1), distance.As32())
	ORL(U8(2), distance.As32())
	LEAQ(gen.At(slot, -2), bits)
	SHRL(U8(1), bits.As32())
	CMPL(slot.As32(), U8(firstFarSlot))
	JB(LabelRef("near"))

	SUBL(U8(alignBits), bits.As32())
	d.direct(distance, bits)
	SHLL(U8(alignBits), distance.As32())
	ADDQ(nibble(reversedNibbles, d.tree(d.model("align"), alignBits)), distance)
	JMP(LabelRef("distanceDone"))

	Label("near")
	SHLXQ(bits, distance, distance)
	MOVL(distance.As32(), d.rep(0)) // to free its register
	SUBQ(slot, distance)
	t := newTree(address(d.model("nearDistances").Idx(distance, 2)))
	gen.Repeat("nearBit", bits, func() { d.descend(t, false) })
	// The node is a one and then up to five bits, which are reversed.
	count, high := GP64(), GP64()
	BSRQ(t.node, count)
	MOVQ(t.node, high)
	SHRQ(U8(4), high)
	ANDL(U8(1), high.As32())
	LEAQ(gen.At(high, 0).Idx(nibble(reversedNibbles, t.node), 2), distance)
	SHLXQ(count, distance, distance)
	SHRQ(U8(5), distance)
	ADDL(d.rep(0), distance.As32())
	Label("distanceDone")
	return distance
}

// copy leaves the match pending if it is invalid, does not fit, or has its source across the window's end.
func (d *decoder) copy(length reg.GPVirtual) {
	MOVQ(length, d.s.Field("Pending"))
	distance, end := load32(d.rep(0)), GP64()
	INCQ(distance)
	CMPQ(distance, d.s.Field("Dictionary"))
	JA(LabelRef("stop"))
	LEAQ(gen.At(d.at, 0).Idx(length, 1), end)
	CMPQ(end, d.s.Field("End"))
	JA(LabelRef("stop"))
	CMPQ(distance, d.at)
	JBE(LabelRef("valid"))
	CMPB(d.s.Field("IsWrapped"), U8(0))
	JE(LabelRef("stop"))
	CMPQ(distance, end)
	JB(LabelRef("stop"))
	SUBQ(d.s.Length("Window"), distance) // negative: the source lies ahead
	Label("valid")
	MOVQ(U32(0), d.s.Field("Pending"))
	out := load64(d.s.Field("Window"))
	ADDQ(d.at, out)
	MOVQ(end, d.at)
	gen.CopyMatch("copy", d.patterns, out, length, distance, LabelRef("symbol"))
}
