// Command smo generates the two searches that a support vector machine's training spends its time in.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const lanes = 4

func main() {
	ConstraintExpr("!noasm")
	partner()
	descend()
	Generate()
}

func splatBits(bits uint64) reg.VecVirtual {
	word, v := GP64(), YMM()
	MOVQ(U64(bits), word)
	VMOVQ(word, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

func splatParam(name string) reg.VecVirtual {
	address, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := YMM()
	VBROADCASTSD(address.Addr, v)
	return v
}

func storeTo(pointer string, v reg.VecVirtual) { VMOVUPD(v, gen.Pointee(pointer)) }

// elements returns the address, in the named slice, of the lanes at index.
func elements(slice string, index reg.Register) Mem {
	return Mem{Base: gen.Base(slice), Index: index, Scale: 8}
}

// search runs score over the length of rowI. For each lane, it stores the highest
// score in values, and in indices the index of the first vector that had it.
func search(index reg.Register, score func() reg.VecVirtual) {
	const greater = 0x1e
	n := gen.Length("rowI")
	best, bestAt, at, stride := splatBits(math.Float64bits(math.Inf(-1))), splatBits(0), splatBits(0), splatBits(lanes)
	XORQ(index, index)
	Label("next")
	v, better := score(), YMM()
	VCMPPD(U8(greater), best, v, better)
	VMAXPD(best, v, best)
	VBLENDVPD(better, at, bestAt, bestAt)
	VPADDQ(stride, at, at)
	ADDQ(U8(lanes), index)
	CMPQ(index, n)
	JL(LabelRef("next"))
	storeTo("values", best)
	storeTo("indices", bestAt)
}

func partner() {
	gen.Begin("smoPartnerAVX2", "func(values *[4]float64, indices *[4]int, rowI, gradient, diagonal, noFall []float64, ownGradient, ownDiagonal, minCurvature float64)")
	t := GP64()
	row, gradient, diagonal, noFall := elements("rowI", t), elements("gradient", t), elements("diagonal", t), elements("noFall", t)
	ownGradient, ownDiagonal, minCurvature := splatParam("ownGradient"), splatParam("ownDiagonal"), splatParam("minCurvature")
	magnitude, two := splatBits(math.MaxInt64), splatBits(math.Float64bits(2))
	search(t, func() reg.VecVirtual {
		slope, gain, curvature := YMM(), YMM(), YMM()
		VSUBPD(gradient, ownGradient, slope)
		VSUBPD(noFall, slope, slope)
		VANDPD(magnitude, slope, gain)
		VMULPD(slope, gain, gain)
		VADDPD(diagonal, ownDiagonal, curvature)
		VFNMADD231PD(row, two, curvature)
		VANDPD(magnitude, curvature, curvature)
		VADDPD(minCurvature, curvature, curvature)
		VDIVPD(curvature, gain, gain)
		return gain
	})
	gen.End()
}

func descend() {
	gen.Begin("smoDescendAVX2", "func(values *[4]float64, indices *[4]int, lows *[4]float64, rowI, rowJ, gradient, noRise, noFall []float64, step float64)")
	t := GP64()
	rowI, rowJ, gradient := elements("rowI", t), elements("rowJ", t), elements("gradient", t)
	noRise, noFall := elements("noRise", t), elements("noFall", t)
	step, lowest := splatParam("step"), splatBits(math.Float64bits(math.Inf(1)))
	search(t, func() reg.VecVirtual {
		g, falling := YMM(), YMM()
		VMOVUPD(rowI, g)
		VSUBPD(rowJ, g, g)
		VFNMADD213PD(gradient, step, g)
		VMOVUPD(g, gradient)
		VADDPD(noFall, g, falling)
		VMINPD(lowest, falling, lowest)
		VSUBPD(noRise, g, g)
		return g
	})
	storeTo("lows", lowest)
	gen.End()
}
