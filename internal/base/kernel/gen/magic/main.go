// Command magic generates the search for several magic numbers at once.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const magicLength = 3

func main() {
	ConstraintExpr("!noasm")
	gen.Begin("skipToMagicAVX2", "func(nibbles *[3][2][16]byte, data []byte, blocks int) int")
	Doc("skipToMagicAVX2 returns the first position that passes in one or more blocks of 32, or their end. It reads two bytes past them.")
	nibbles, data, blocks := gen.Pointee("nibbles"), gen.Base("data"), gen.Int("blocks")
	var tables [2 * magicLength]reg.VecVirtual
	for i := range tables {
		tables[i] = YMM()
		VBROADCASTI128(nibbles.Offset(16*i), tables[i])
	}
	mask, zero, at, failed := gen.Repeated(0x0f0f0f0f), gen.Cleared(YMM()), GP64(), GP64()
	XORQ(at, at)

	Label("next")
	var buckets reg.VecVirtual
	for i := range magicLength {
		lower, upper := YMM(), YMM()
		VMOVDQU(Mem{Base: data, Index: at, Scale: 1, Disp: i}, lower)
		VPSRLW(U8(4), lower, upper)
		for half, y := range []reg.VecVirtual{lower, upper} {
			VPAND(mask, y, y)
			VPSHUFB(y, tables[2*i+half], y)
		}
		VPAND(upper, lower, lower)
		if i > 0 {
			VPAND(buckets, lower, lower)
		}
		buckets = lower
	}
	VPCMPEQB(zero, buckets, buckets)
	VPMOVMSKB(buckets, failed.As32())
	INCL(failed.As32()) // clears the bits below the first position that passed, and sets that one's
	JNZ(LabelRef("found"))
	ADDQ(U8(32), at)
	gen.CountDown("next", blocks)
	JMP(LabelRef("done"))

	Label("found")
	TZCNTL(failed.As32(), failed.As32())
	ADDQ(failed, at)
	Label("done")
	Store(at, ReturnIndex(0))
	gen.End()
	Generate()
}
