// Command fourier generates the steps of a 64x64 Fourier transform.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	side      = 64
	rowBytes  = 4 * side
	gridBytes = side * rowBytes // also the distance from a real part to its imaginary part
)

func main() {
	ConstraintExpr("!noasm")
	butterflies()
	transpose()
	weigh()
	magnitudes()
	Generate()
}

// butterflies takes four steps at a time, with their four rows in registers.
func butterflies() {
	gen.Begin("butterfliesAVX2", "func(z *[2][64][64]float32, rows *[192][2]int, twiddles *[192][2]float32)")
	z, rows, twiddles := gen.Pointee("z"), gen.Pointee("rows"), gen.Pointee("twiddles")
	gen.Repeat("groups", gen.Holding(192/4), func() {
		var group [4]Mem
		for i := range group {
			group[i].Base = GP64()
			IMUL3Q(U32(rowBytes), rows.Offset(8*i), group[i].Base)
			ADDQ(z.Base, group[i].Base)
		}
		var turns [3]number // the first two steps share theirs
		for i := range turns {
			for part := range turns[i] {
				turns[i][part] = gen.AVX2.Broadcast(twiddles.Offset(8*(i+1) + 4*part))
			}
		}
		for x := 0; x < rowBytes; x += 32 {
			var v [4]number
			for i, row := range group {
				v[i] = number{gen.AVX2.Load(row.Offset(x)), gen.AVX2.Load(row.Offset(x + gridBytes))}
			}
			butterfly(v[0], v[1], turns[0])
			butterfly(v[2], v[3], turns[0])
			butterfly(v[0], v[2], turns[1])
			butterfly(v[1], v[3], turns[2])
			for i, row := range group {
				VMOVUPS(v[i][0], row.Offset(x))
				VMOVUPS(v[i][1], row.Offset(x+gridBytes))
			}
		}
		ADDQ(U8(4*16), rows.Base)
		ADDQ(U8(4*8), twiddles.Base)
	})
	gen.End()
}

// A number is real parts, then imaginary parts.
type number [2]reg.VecVirtual

func butterfly(even, odd, turn number) {
	turned := number{YMM(), YMM()}
	VMULPS(turn[0], odd[0], turned[0])
	VFNMADD231PS(turn[1], odd[1], turned[0])
	VMULPS(turn[0], odd[1], turned[1])
	VFMADD231PS(turn[1], odd[0], turned[1])
	for part := range turned {
		VSUBPS(turned[part], even[part], odd[part])
		VADDPS(turned[part], even[part], even[part])
	}
}

// transpose turns eight rows of four columns at a time: a 4x4 block in each half of the registers.
func transpose() {
	gen.Begin("transposeGridAVX2", "func(dst, src *[64][64]float32)")
	dst, src := gen.Pointee("dst"), gen.Pointee("src")
	gen.Repeat("bands", gen.Holding(side/8), func() {
		gen.Repeat("blocks", gen.Holding(side/4), func() {
			var rows [4]reg.VecVirtual
			for y := range rows {
				rows[y] = YMM()
				VMOVUPS(src.Offset(y*rowBytes), rows[y].AsX())
				VINSERTF128(U8(1), src.Offset((y+4)*rowBytes), rows[y], rows[y])
			}
			for half, interleave := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
				upper, lower := YMM(), YMM()
				interleave(rows[1], rows[0], upper)
				interleave(rows[3], rows[2], lower)
				for k, join := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
					column := YMM()
					join(lower, upper, column)
					VMOVUPS(column, dst.Offset((2*half+k)*rowBytes))
				}
			}
			ADDQ(U8(16), src.Base)
			ADDQ(U32(4*rowBytes), dst.Base)
		})
		ADDQ(U32(7*rowBytes), src.Base)
		SUBQ(U32(gridBytes-32), dst.Base)
	})
	gen.End()
}

func weigh() {
	gen.Begin("weighGridAVX2", "func(dst, src *[2][64][64]float32, gains *[64][64]float32)")
	dst, src, gains := gen.Pointee("dst"), gen.Pointee("src"), gen.Pointee("gains")
	gen.Repeat("vectors", gen.Holding(gridBytes/32), func() {
		gain := gen.AVX2.Load(gains)
		for part := range 2 {
			product := YMM()
			VMULPS(src.Offset(part*gridBytes), gain, product)
			VMOVUPS(product, dst.Offset(part*gridBytes))
		}
		for _, p := range []Mem{dst, src, gains} {
			ADDQ(U8(32), p.Base)
		}
	})
	gen.End()
}

func magnitudes() {
	gen.Begin("addMagnitudesAVX2", "func(sums, re *[64]float32)")
	Doc("addMagnitudesAVX2 takes a row of the real part of a ComplexGrid.")
	sums, z := gen.Pointee("sums"), gen.Pointee("re")
	for x := 0; x < rowBytes; x += 32 {
		re, im := gen.AVX2.Load(z.Offset(x)), gen.AVX2.Load(z.Offset(x+gridBytes))
		VMULPS(re, re, re)
		VFMADD231PS(im, im, re)
		VSQRTPS(re, re)
		VADDPS(sums.Offset(x), re, re)
		VMOVUPS(re, sums.Offset(x))
	}
	gen.End()
}
