package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

func standardise() {
	gen.Begin("standardiseAVX2", "func(dst []float64, x []float32, mean, scale []float64)")
	dst, x, mean, scale := gen.Base("dst"), gen.Base("x"), gen.Base("mean"), gen.Base("scale")
	sweep("sweep", gen.Length("x"), 1, func(l lanes, _ int) {
		v := l.widen(x)
		VSUBPD(l.load(mean), v, v)
		VMULPD(l.load(scale), v, v)
		l.store(v, dst)
	})
	gen.End()
}

func addDeviations() {
	gen.Begin("addDeviationsAVX2", "func(sums, squares []float64, x, origin []float32)")
	sums, squares, x, origin := gen.Base("sums"), gen.Base("squares"), gen.Base("x"), gen.Base("origin")
	sweep("sweep", gen.Length("x"), 1, func(l lanes, _ int) {
		d, sum, square := l.widen(x), l.load(sums), l.load(squares)
		VSUBPD(l.widen(origin), d, d)
		VADDPD(d, sum, sum)
		VFMADD231PD(d, d, square)
		l.store(sum, sums)
		l.store(square, squares)
	})
	gen.End()
}

func weightedDistance() {
	gen.Begin("weightedDistanceAVX2", "func(x []float32, mean, weights []float64) float64")
	x, mean, weights, sums := gen.Base("x"), gen.Base("mean"), gen.Base("weights"), gen.AVX2.Zeros(2)
	sweep("sweep", gen.Length("x"), len(sums), func(l lanes, turn int) {
		d := l.widen(x)
		VSUBPD(l.load(mean), d, d)
		VMULPD(d, d, d)
		VFMADD231PD(l.load(weights), d, sums[turn])
	})
	VADDPD(sums[1], sums[0], sums[0])
	sum := total(sums[0])
	VZEROUPPER() // before Store, which emits an SSE move
	Store(sum, ReturnIndex(0))
	RET()
}

// scaledExp writes x as k ln 2 + r, sums the Taylor series of exp(r), and adds k to its exponent.
func scaledExp() {
	const degree = 11 // |r| is at most ln 2 / 2, so the next term is below 1e-14
	lowest, highest := gen.Splat("expLowest", -708), gen.Splat("expHighest", 708)
	log2e, ln2 := gen.Splat("expLog2E", math.Log2E), gen.Splat("expLn2", math.Ln2)
	rounder := gen.Splat("expRounder", 3<<51) // adding it leaves the nearest integer in the low bits
	var terms []Mem
	for power := range degree + 1 {
		terms = append(terms, gen.Splat(fmt.Sprint("expTerm", power), 1/math.Gamma(float64(power+1))))
	}

	gen.Begin("scaledExpAVX2", "func(values []float64, scale float64)")
	values, scale := gen.Base("values"), YMM()
	VBROADCASTSD(Load(Param("scale"), XMM()), scale)
	sweep("sweep", gen.Length("values"), 1, func(l lanes, _ int) {
		const atLeast = 0x1d // false for NaN
		x, inRange, bits, k, sum := l.load(values), YMM(), YMM(), YMM(), YMM()
		VMULPD(scale, x, x)
		VCMPPD(U8(atLeast), lowest, x, inRange)
		VMINPD(highest, x, x)
		VMOVUPD(rounder, bits)
		VFMADD231PD(log2e, x, bits)
		VSUBPD(rounder, bits, k)
		VFNMADD231PD(ln2, k, x)
		VMOVUPD(terms[degree], sum)
		for power := degree - 1; power >= 0; power-- {
			VFMADD213PD(terms[power], x, sum)
		}
		VPSLLQ(U8(52), bits, bits)
		VPADDQ(bits, sum, sum)
		VANDPD(inRange, sum, sum)
		l.store(sum, values)
	})
	gen.End()
}
