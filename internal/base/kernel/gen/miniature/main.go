// Command miniature generates the arithmetic that GIST and HOG do on each pixel of a 64x64 picture.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const rowBytes = 64 * 8

func main() {
	ConstraintExpr("!noasm")
	logRow()
	gradients()
	Generate()
}

// eachVector runs body on every four pixels of the named rows, and ends the kernel.
func eachVector(names []string, body func(rows []Mem)) {
	offset := GP64()
	var rows []Mem
	for _, name := range names {
		rows = append(rows, gen.Pointee(name).Idx(offset, 1))
	}
	XORQ(offset, offset)
	Label("vectors")
	body(rows)
	ADDQ(U8(32), offset)
	CMPQ(offset, U32(rowBytes))
	JB(LabelRef("vectors"))
	gen.End()
}

// logRow writes 1 + x as 2ᵏ m with m near 1, and sums ln m = 2 (s + s³/3 + ...), where s = (m - 1) / (m + 1).
func logRow() {
	const terms = 11 // |s| is below 0.172, so the next is below 1e-18 of the first
	one, least, ln2 := gen.Splat("logOne", 1), gen.Splat("logLeast", math.Sqrt2/2), gen.Splat("logLn2", math.Ln2)
	integers := gen.Splat("logIntegers", 1<<52) // its low bits count in ones
	var weights []Mem
	for i := range terms {
		weights = append(weights, gen.Splat(fmt.Sprint("logTerm", i), 2/float64(2*i+1)))
	}
	gen.Begin("logRowAVX2", "func(row *[64]float64)")
	eachVector([]string{"row"}, func(rows []Mem) {
		m, k, s, square := gen.AVX2.Load(rows[0]), YMM(), YMM(), YMM()
		VADDPD(one, m, m)
		VPSUBQ(least, m, k)
		VPSRLQ(U8(52), k, k)
		VPSLLQ(U8(52), k, s)
		VPSUBQ(s, m, m)
		VPOR(integers, k, k)
		VSUBPD(integers, k, k)
		VSUBPD(one, m, s)
		VADDPD(one, m, m)
		VDIVPD(m, s, s)
		VMULPD(s, s, square)
		sum := gen.AVX2.Load(weights[terms-1])
		for i := terms - 2; i >= 0; i-- {
			VFMADD213PD(weights[i], square, sum)
		}
		VMULPD(s, sum, sum)
		VFMADD231PD(ln2, k, sum)
		VMOVUPD(sum, rows[0])
	})
}

func gradients() {
	const greater = 0x1e
	gen.Begin("gradientsAVX2", "func(lengths *[64]float64, bins *[64]int64, across, down *[64]float64, cotangents *[4]float64)")
	zero, magnitude, middle, table := gen.Cleared(YMM()), YMM(), YMM(), gen.Pointee("cotangents")
	VPCMPEQQ(magnitude, magnitude, magnitude)
	VPSRLQ(U8(63), magnitude, middle)
	VPSLLQ(U8(2), middle, middle) // 4, the middle bin
	VPSRLQ(U8(1), magnitude, magnitude)
	limits := make([]reg.VecVirtual, 4)
	for i := range limits {
		limits[i] = YMM()
		VBROADCASTSD(table.Offset(8*i), limits[i])
	}
	eachVector([]string{"lengths", "bins", "across", "down"}, func(rows []Mem) {
		across, down, cotangent, flat := gen.AVX2.Load(rows[2]), gen.AVX2.Load(rows[3]), YMM(), YMM()
		VDIVPD(down, across, cotangent)
		VCMPPD(U8(0), zero, down, flat)
		VMULPD(across, across, across)
		VMULPD(down, down, down)
		VADDPD(down, across, across)
		VSQRTPD(across, across)
		VMOVUPD(across, rows[0])

		slant, lower, upper, passed := YMM(), YMM(), YMM(), YMM()
		VANDPD(magnitude, cotangent, slant)
		VMOVDQA(middle, lower)
		VMOVDQA(middle, upper)
		for _, limit := range limits {
			VCMPPD(U8(greater), limit, slant, passed) // -1 where true
			VPADDQ(passed, lower, lower)
			VPSUBQ(passed, upper, upper)
		}
		VBLENDVPD(cotangent, upper, lower, lower)
		VPANDN(lower, flat, lower)
		VMOVDQU(lower, rows[1])
	})
}
