// Command inflate generates the inner loop of DEFLATE. ../../huffman.go describes the tables.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	rootBits       = 11
	subtableBits   = 4
	symbolSubtable = 1 << 14
	symbolRare     = 1 << 15

	// A refill leaves 56 bits to consume, and 64 to look at. That is enough for this many literals and the next
	// look-up, or for one fewer, a length of 20 bits, and the look-up of its distance.
	literalsPerTurn = 4

	// What one turn of the loop may touch: two refills, and literals before the longest match.
	inputMargin  = 16
	outputMargin = literalsPerTurn + 258 + gen.MatchSlack
)

// An inflater holds the registers of the loop.
type inflater struct {
	lengths, distances reg.Register
	in, out            reg.GPVirtual
	bits               reg.GPVirtual // the next bits of the input
	count              reg.GPVirtual // how many of them lie before in; only its lowest byte counts
	symbol             reg.GPVirtual // the one that bits starts with
	length, distance   reg.GPVirtual
	patterns           Mem
}

func main() {
	ConstraintExpr("!noasm")
	f := inflater{patterns: gen.Patterns()}
	gen.Begin("inflateAVX2", "func(lengths, distances *uint32, in []byte, bit int, out []byte) (nextBit, written, pending, distance int)")
	Doc("inflateAVX2 appends to out. It stops before a rare symbol, after a match that reaches too far back, or near the end of a buffer.")
	inLimit, outLimit := AllocLocal(8), AllocLocal(8)
	f.start(inLimit, outLimit)

	Label("turn")
	CMPQ(f.in, inLimit)
	JGT(LabelRef("stop"))
	CMPQ(f.out, outLimit)
	JGT(LabelRef("stop"))
	f.refill()
	TESTL(f.symbol.As32(), f.symbol.As32())
	JNS(LabelRef("firstMatch"))
	f.literal()
	for range literalsPerTurn - 1 {
		TESTL(f.symbol.As32(), f.symbol.As32())
		JNS(LabelRef("laterMatch"))
		f.literal()
	}
	JMP(LabelRef("turn"))

	f.match("firstMatch", false)
	f.match("laterMatch", true)

	Label("unusualLength")
	f.descend(f.lengths, LabelRef("stop"))
	TESTL(f.symbol.As32(), f.symbol.As32())
	JNS(LabelRef("laterMatch"))
	f.literal()
	JMP(LabelRef("turn"))

	Label("invalidDistance")
	MOVQ(U64(1<<62), f.distance) // further than any history
	JMP(LabelRef("finish"))
	Label("stop")
	XORL(f.length.As32(), f.length.As32())
	XORL(f.distance.As32(), f.distance.As32())
	Label("finish")
	f.finish()
	Generate()
}

func (f *inflater) start(inLimit, outLimit Mem) {
	f.lengths, f.distances = gen.Pointee("lengths").Base, gen.Pointee("distances").Base
	f.in, f.out, f.bits, f.count, f.symbol, f.length, f.distance = GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), GP64()
	limit := GP64()
	Load(Param("in").Base(), f.in)
	LEAQ(Mem{Base: f.in, Index: gen.Length("in"), Scale: 1, Disp: -inputMargin}, limit)
	MOVQ(limit, inLimit)
	Load(Param("out").Base(), f.out)
	LEAQ(Mem{Base: f.out, Index: Load(Param("out").Cap(), GP64()), Scale: 1, Disp: -outputMargin}, limit)
	MOVQ(limit, outLimit)
	ADDQ(gen.Length("out"), f.out)

	bit := gen.Int("bit")
	skipped := gen.Copy(bit)
	ANDQ(U8(7), skipped)
	SHRQ(U8(3), bit)
	SHRXQ(skipped, Mem{Base: f.in, Index: bit, Scale: 1}, f.bits)
	LEAQ(Mem{Base: f.in, Index: bit, Scale: 1, Disp: 7}, f.in)
	MOVQ(U32(56), f.count)
	SUBQ(skipped, f.count)
	f.lookUp(f.lengths)
}

func (f *inflater) finish() {
	SUBQ(gen.Base("in"), f.in)
	SHLQ(U8(3), f.in)
	ANDQ(U8(63), f.count)
	SUBQ(f.count, f.in)
	SUBQ(gen.Base("out"), f.out)
	for i, result := range []reg.GPVirtual{f.in, f.out, f.length, f.distance} {
		Store(result, ReturnIndex(i))
	}
	gen.End()
}

// refill takes in as many whole bytes as fit, without a branch. The part of the next byte is taken again later.
func (f *inflater) refill() {
	t := GP64()
	SHLXQ(f.count, gen.At(f.in, 0), t)
	ORQ(t, f.bits)
	MOVL(U32(56), t.As32())
	ANDNL(t.As32(), f.count.As32(), t.As32())
	SHRL(U8(3), t.As32())
	ADDQ(t, f.in)
	ORL(U8(56), f.count.As32())
}

func (f *inflater) lookUp(table reg.Register) {
	index := GP64()
	MOVL(f.bits.As32(), index.As32())
	ANDL(U32(1<<rootBits-1), index.As32())
	MOVL(Mem{Base: table, Index: index, Scale: 4}, f.symbol.As32())
}

// descend replaces a pointer to a subtable by the symbol there. Any other symbol goes to otherwise.
func (f *inflater) descend(table reg.Register, otherwise LabelRef) {
	TESTL(U32(symbolSubtable), f.symbol.As32())
	JZ(otherwise)
	index := GP64()
	RORXL(U8(rootBits), f.bits.As32(), index.As32())
	ANDL(U8(1<<subtableBits-1), index.As32())
	SHRL(U8(16), f.symbol.As32())
	ADDL(f.symbol.As32(), index.As32())
	MOVL(Mem{Base: table, Index: index, Scale: 4}, f.symbol.As32())
}

func (f *inflater) consume() {
	SHRXQ(f.symbol, f.bits, f.bits)
	SUBL(f.symbol.As32(), f.count.As32())
}

// literal writes one, and looks up the next symbol. Each look-up waits for the last, so that path is one instruction.
func (f *inflater) literal() {
	index := GP64()
	BEXTRQ(f.symbol, f.bits, index)
	f.consume()
	SHRL(U8(16), f.symbol.As32())
	MOVB(f.symbol.As8(), gen.At(f.out, 0))
	MOVL(Mem{Base: f.lengths, Index: index, Scale: 4}, f.symbol.As32())
	INCQ(f.out)
}

// number consumes a length or distance, and looks up the next symbol in table.
func (f *inflater) number(value reg.GPVirtual, table reg.Register) {
	codeLength, base := GP64(), GP64()
	BZHIQ(f.symbol, f.bits, value)
	RORXL(U8(8), f.symbol.As32(), codeLength.As32())
	MOVL(f.symbol.As32(), base.As32())
	f.consume()
	f.lookUp(table)
	SHRL(U8(16), base.As32())
	SHRXL(codeLength.As32(), value.As32(), value.As32())
	ADDL(base.As32(), value.As32())
}

// match decodes and copies one. After literals, the bits may not suffice for its distance.
func (f *inflater) match(name string, refills bool) {
	Label(name)
	TESTL(U32(symbolSubtable|symbolRare), f.symbol.As32())
	JNZ(LabelRef("unusualLength"))
	f.number(f.length, f.distances)
	if refills {
		f.refill()
	}
	Label(name + "Distance")
	TESTL(U32(symbolSubtable|symbolRare), f.symbol.As32())
	JNZ(LabelRef(name + "UnusualDistance"))
	f.number(f.distance, f.lengths)
	history := gen.Copy(f.out)
	SUBQ(gen.Base("out"), history)
	CMPQ(f.distance, history)
	JA(LabelRef("finish"))
	gen.CopyMatch(name, f.patterns, f.out, f.length, f.distance, LabelRef("turn"))

	Label(name + "UnusualDistance")
	f.descend(f.distances, LabelRef("invalidDistance"))
	JMP(LabelRef(name + "Distance"))
}
