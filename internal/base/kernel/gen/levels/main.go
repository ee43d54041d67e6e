// Command levels generates the update and the reading of tables with sixteen values a feature.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	rowBytes = 64
	unroll   = 4
	cutBytes = 15 * 4
)

func main() {
	ConstraintExpr("!noasm")
	addDistances()
	addSteps()
	Generate()
}

func addDistances() {
	gen.Begin("addDistancesAVX2", "func(table [][16]float32, levels []uint8, weight float32, distances *[16][16]float32)")
	Doc("addDistancesAVX2 takes a positive multiple of four levels.")
	table, levels := gen.Base("table"), gen.Base("levels")
	left, distances := gen.Length("levels"), gen.Int("distances")
	weight := YMM()
	VBROADCASTSS(Load(Param("weight"), XMM()), weight)
	Label("next")
	for i := range unroll {
		level := GP64()
		MOVBQZX(Mem{Base: levels, Disp: i}, level)
		ANDQ(U8(15), level)
		SHLQ(U8(6), level)
		for offset := 0; offset < rowBytes; offset += 32 {
			y, sums := YMM(), Mem{Base: table, Disp: rowBytes*i + offset}
			VMULPS(Mem{Base: distances, Index: level, Scale: 1, Disp: offset}, weight, y)
			VADDPS(sums, y, y)
			VMOVUPS(y, sums)
		}
	}
	ADDQ(U32(rowBytes*unroll), table)
	ADDQ(U8(unroll), levels)
	SUBQ(U8(unroll), left)
	JNZ(LabelRef("next"))
	gen.End()
}

func addSteps() {
	gen.Begin("addStepsAVX2", "func(sums *[12]float64, values, cuts, scores []float32, width int)")
	Doc("addStepsAVX2 takes one value or more. It reads twelve scores of each row, however narrow the rows are.")
	sums, values, left := gen.Pointee("sums"), gen.Base("values"), gen.Length("values")
	cuts, scores, row := gen.Base("cuts"), gen.Base("scores"), gen.Int("width")
	SHLQ(U8(2), row)
	table := gen.Copy(row)
	SHLQ(U8(4), table)
	totals := gen.AVX2.Vectors(3)
	for i, total := range totals {
		VMOVUPD(sums.Offset(32*i), total)
	}

	Label("next")
	const greater = 0x1e // false for NaN, as in Go
	value, passed, level, upper := YMM(), YMM(), GP64(), GP64()
	VBROADCASTSS(gen.At(values, 0), value)
	VCMPPS(U8(greater), gen.At(cuts, 0), value, passed)
	VMOVMSKPS(passed, level.As32())
	VCMPPS(U8(greater), gen.At(cuts, cutBytes-32), value, passed)
	VMOVMSKPS(passed, upper.As32())
	SHLQ(U8(7), upper) // the two loads share the eighth cut
	ORQ(upper, level)
	POPCNTQ(level, level)
	IMULQ(row, level)
	for i, total := range totals {
		wide := YMM()
		VCVTPS2PD(Mem{Base: scores, Index: level, Scale: 1, Disp: 16 * i}, wide)
		VADDPD(wide, total, total)
	}
	ADDQ(U8(4), values)
	ADDQ(U8(cutBytes), cuts)
	ADDQ(table, scores)
	gen.CountDown("next", left)

	for i, total := range totals {
		VMOVUPD(total, sums.Offset(32*i))
	}
	gen.End()
}
