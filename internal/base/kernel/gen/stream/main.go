// Command stream generates the counts and sums over runs of bytes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const vector = 32 // bytes

func main() {
	ConstraintExpr("!noasm")
	countNibbles()
	sumDistances()
	Generate()
}

// pairSums returns, in each half, the sum of a's two quadwords there and then that of b's.
func pairSums(a, b reg.VecVirtual) reg.VecVirtual {
	low := YMM()
	VPUNPCKLQDQ(b, a, low)
	VPUNPCKHQDQ(b, a, a)
	VPADDQ(low, a, a)
	return a
}

func countNibbles() {
	nibbles := GLOBL("upperNibbleValues", RODATA|NOPTR)
	for i := range 16 * vector / 8 {
		DATA(8*i, U64(uint64(8*i/vector)*0x1010101010101010))
	}

	gen.Begin("countNibblesAVX2", "func(counts *[16]uint64, data []byte)")
	Doc("countNibblesAVX2 adds to counts. It takes 1 to 255 whole vectors.")
	counts := gen.Int("counts")
	upper, zero := gen.Repeated(0xf0f0f0f0), gen.Cleared(YMM())
	// Sixteen counters would leave no register free, so each pass counts eight values.
	for pass, loop := range []string{"low", "high"} {
		data, left := gen.Base("data"), gen.Length("data")
		var counters [8]reg.VecVirtual
		for i := range counters {
			counters[i] = gen.Cleared(YMM())
		}
		Label(loop)
		v := YMM()
		VPAND(gen.At(data, 0), upper, v)
		for i, counter := range counters {
			equal := YMM()
			VPCMPEQB(nibbles.Offset((8*pass+i)*vector), v, equal)
			VPSUBB(equal, counter, counter)
		}
		ADDQ(U8(vector), data)
		SUBQ(U8(vector), left)
		JNZ(LabelRef(loop))
		for _, counter := range counters {
			VPSADBW(zero, counter, counter)
		}
		// Sixteen bytes at a time, as Go clears and copies counts: a wider load would wait for those stores.
		for i := 0; i < len(counters); i += 2 {
			sums, x, pair := pairSums(counters[i], counters[i+1]), XMM(), gen.At(counts, 8*(8*pass+i))
			VEXTRACTI128(U8(1), sums, x)
			VPADDQ(sums.AsX(), x, x)
			VPADDQ(pair, x, x)
			VMOVDQU(x, pair)
		}
	}
	gen.End()
}

func sumDistances() {
	gen.Begin("sumDistancesAVX2", "func(a, b []byte, masks *[64]byte) int")
	Doc("sumDistancesAVX2 takes at least 32 bytes. masks is 32 zeros, then 32 bytes of ones.")
	a, b := gen.Base("a"), gen.Base("b")
	left, masks := gen.Length("a"), gen.Int("masks")
	sum, x, y := gen.Cleared(YMM()), YMM(), YMM()
	Label("whole")
	VMOVDQU(Mem{Base: a}, x)
	VPSADBW(Mem{Base: b}, x, x)
	VPADDQ(x, sum, sum)
	ADDQ(U8(32), a)
	ADDQ(U8(32), b)
	SUBQ(U8(32), left)
	CMPQ(left, U8(32))
	JGE(LabelRef("whole"))
	Comment("The last 32 bytes, without those already counted.")
	VMOVDQU(Mem{Base: masks, Index: left, Scale: 1}, y)
	VPAND(Mem{Base: a, Index: left, Scale: 1, Disp: -32}, y, x)
	VPAND(Mem{Base: b, Index: left, Scale: 1, Disp: -32}, y, y)
	VPSADBW(x, y, x)
	VPADDQ(x, sum, sum)
	Store(gen.SumOfQuadwords(sum), ReturnIndex(0))
	gen.End()
}
