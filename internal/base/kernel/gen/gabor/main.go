// Command gabor generates the separable filters, which work on tiles 16 pixels wide.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	tileRow    = 64 // bytes
	maxFilters = 6
	blockRows  = 8 // enough sums to hide the latency of a multiply-add
)

// A pairing joins the two pixels at one distance from the centre: VADDPS or VSUBPS.
type pairing func(...Op)

func main() {
	ConstraintExpr("!noasm")
	widen()
	across("acrossEvenAVX2", VADDPS)
	across("acrossOddAVX2", VSUBPS)
	acrossOctaves(gen.AVX2)
	acrossOctaves(gen.AVX512)
	down("downEvenAVX2", VADDPS)
	down("downOddAVX2", VSUBPS)
	downMoments(gen.AVX2)
	downMoments(gen.AVX512)
	moments()
	Generate()
}

func absMask(w gen.Width) reg.VecVirtual {
	y := w.New()
	if w.Bytes() == tileRow {
		VPTERNLOGD(U8(0xff), y, y, y)
	} else {
		VPCMPEQD(y, y, y)
	}
	VPSRLD(U8(1), y, y)
	return y
}

func widen() {
	gen.Begin("widenAVX2", "func(dst []float32, dstStride int, src []byte, srcStride, width, rows int)")
	Doc("widenAVX2 takes at least one row of at least 8 pixels.")
	dst, src := gen.Base("dst"), gen.Base("src")
	dstStride, srcStride := gen.Int("dstStride"), gen.Int("srcStride")
	last, rows, x := gen.Int("width"), gen.Int("rows"), GP64()
	SUBQ(U8(8), last)
	convert := func(x reg.Register) {
		y := YMM()
		VPMOVZXBD(Mem{Base: src, Index: x, Scale: 1}, y)
		VCVTDQ2PS(y, y)
		VMOVUPS(y, Mem{Base: dst, Index: x, Scale: 4})
	}
	Label("rows")
	XORQ(x, x)
	Label("pixels")
	convert(x)
	ADDQ(U8(8), x)
	CMPQ(x, last)
	JB(LabelRef("pixels"))
	convert(last)
	LEAQ(Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
	ADDQ(srcStride, src)
	gen.CountDown("rows", rows)
	gen.End()
}

// across shares each pair of pixels among all the filters that reach that far.
func across(name string, pair pairing) {
	gen.Begin(name, "func(dst *[16]float32, dstStride int, centre *float32, srcStride, rows int, taps *[6]float32, radii *[6]int, filters int)")
	Doc(name + " takes at least one row. The strides are in bytes.")
	dst, dstStride := gen.Int("dst"), gen.Int("dstStride")
	centre, srcStride := gen.Int("centre"), gen.Int("srcStride")
	rows, radii, filters := gen.Int("rows"), gen.Int("radii"), gen.Int("filters")
	sums, pixels := [2][]reg.VecVirtual{gen.AVX2.Vectors(maxFilters), gen.AVX2.Vectors(maxFilters)}, gen.AVX2.Vectors(2)

	Label("rows")
	taps := gen.Int("taps")
	weigh := func(active int, apply func(...Op)) {
		for f := range active {
			tap := gen.AVX2.Broadcast(gen.At(taps, 4*f))
			for half := range pixels {
				apply(tap, pixels[half], sums[half][f])
			}
		}
	}
	for half := range pixels {
		VMOVUPS(gen.At(centre, 32*half), pixels[half])
	}
	weigh(maxFilters, VMULPS)
	left, distance := gen.Copy(centre), GP64()
	XORQ(distance, distance)
	for active := maxFilters; active > 0; active-- {
		loop, done, radius := fmt.Sprint("taps", active), fmt.Sprint("done", active), GP64()
		MOVQ(gen.At(radii, 8*(active-1)), radius)
		CMPQ(distance, radius)
		JAE(LabelRef(done))
		Label(loop)
		INCQ(distance)
		SUBQ(U8(4), left)
		ADDQ(U8(4*maxFilters), taps)
		for half := range pixels {
			VMOVUPS(Mem{Base: centre, Index: distance, Scale: 4, Disp: 32 * half}, pixels[half])
			pair(gen.At(left, 32*half), pixels[half], pixels[half])
		}
		weigh(active, VFMADD231PS)
		CMPQ(distance, radius)
		JB(LabelRef(loop))
		Label(done)
	}
	out := gen.Copy(dst)
	for f := range maxFilters {
		for half := range sums {
			VMOVUPS(sums[half][f], gen.At(out, 32*half))
		}
		if f+1 < maxFilters {
			CMPQ(filters, U8(f+1))
			JE(LabelRef("stored"))
			ADDQ(dstStride, out)
		}
	}
	Label("stored")
	ADDQ(U8(tileRow), dst)
	ADDQ(srcStride, centre)
	gen.CountDown("rows", rows)
	gen.End()
}

// addTaps adds n more taps to the sums of a block. It walks down the block with
// the rows that the taps reach held in registers, so each row is loaded once a
// side. For three taps that makes fewer loads than multiplications, and takes every register.
func addTaps(w gen.Width, sums []reg.VecVirtual, n int, up, down, taps reg.Register, pair pairing) {
	weights := w.Vectors(n)
	for k, weight := range weights {
		VBROADCASTSS(gen.At(taps, 4*(k+1)), weight)
	}
	above, below := map[int]reg.VecVirtual{}, map[int]reg.VecVirtual{}
	row := func(loaded map[int]reg.VecVirtual, p reg.Register, y int) reg.VecVirtual {
		if loaded[y] == nil {
			loaded[y] = w.Load(gen.At(p, y*tileRow))
		}
		return loaded[y]
	}
	for y, sum := range sums {
		for k, weight := range weights {
			both := w.New()
			pair(row(above, up, y-k-1), row(below, down, y+k+1), both)
			VFMADD231PS(weight, both, sum)
		}
	}
}

// filterBlock filters a vector's columns of blockRows rows.
func filterBlock(w gen.Width, label string, centre reg.Register, pair pairing) []reg.VecVirtual {
	up, down, taps, left := gen.Copy(centre), gen.Copy(centre), gen.Base("taps"), gen.Length("taps")
	sums, weight := w.Vectors(blockRows), w.New()
	VBROADCASTSS(gen.At(taps, 0), weight)
	for y, sum := range sums {
		VMULPS(gen.At(centre, y*tileRow), weight, sum)
	}
	DECQ(left)
	for n := 3; n > 0; n-- {
		loop, done := fmt.Sprint(label, n), fmt.Sprint(label, n, "Done")
		CMPQ(left, U8(n))
		JB(LabelRef(done))
		Label(loop)
		addTaps(w, sums, n, up, down, taps, pair)
		SUBQ(U32(n*tileRow), up)
		ADDQ(U32(n*tileRow), down)
		ADDQ(U8(4*n), taps)
		SUBQ(U8(n), left)
		CMPQ(left, U8(n))
		JAE(LabelRef(loop))
		Label(done)
	}
	return sums
}

// eachBlock filters the tile, and hands use each block, by halves if a vector is one, with its offset in bytes.
func eachBlock(w gen.Width, pair pairing, use func(offset, half reg.Register, sums []reg.VecVirtual)) {
	first, blocks, offset, half := gen.Int("centre"), gen.Int("blocks"), GP64(), GP64()
	XORQ(offset, offset)
	XORQ(half, half)
	Label("halves")
	centre := gen.Copy(first)
	ADDQ(offset, centre)
	use(offset, half, filterBlock(w, "taps", centre, pair))
	if w.Bytes() < tileRow {
		XORQ(U8(32), offset)
		XORQ(U8(32), half)
		JNZ(LabelRef("halves"))
	}
	ADDQ(U32(blockRows*tileRow), offset)
	gen.CountDown("halves", blocks)
	gen.End()
}

func down(name string, pair pairing) {
	gen.Begin(name, "func(dst, centre *[16]float32, blocks int, taps []float32)")
	Doc(name + " takes at least one block of eight rows.")
	dst := gen.Int("dst")
	eachBlock(gen.AVX2, pair, func(offset, _ reg.Register, sums []reg.VecVirtual) {
		for y, sum := range sums {
			VMOVUPS(sum, gen.At(dst, y*tileRow).Idx(offset, 1))
		}
	})
}

func downMoments(w gen.Width) {
	gen.Begin("downMoments"+w.Name, "func(moments *[2][16]float32, centre *[16]float32, blocks int, taps []float32)")
	Doc("downMoments" + w.Name + " is downEvenAVX2 that keeps only the moments.")
	moments := gen.Int("moments")
	eachBlock(w, VADDPS, func(_, half reg.Register, sums []reg.VecVirtual) {
		squares, mask := w.New(), absMask(w)
		VMULPS(sums[0], sums[0], squares)
		VANDPS(mask, sums[0], sums[0])
		for _, sum := range sums[1:] {
			VFMADD231PS(sum, sum, squares)
			VANDPS(mask, sum, sum)
			VADDPS(sum, sums[0], sums[0])
		}
		for i, total := range []reg.VecVirtual{squares, sums[0]} {
			VADDPS(gen.At(moments, i*tileRow).Idx(half, 1), total, total)
			VMOVUPS(total, gen.At(moments, i*tileRow).Idx(half, 1))
		}
	})
}

func moments() {
	gen.Begin("pairMomentsAVX2", "func(moments *[2][2][16]float32, a, b [][16]float32)")
	Doc("pairMomentsAVX2 takes at least one row.")
	moments, a, b, rows := gen.Int("moments"), gen.Base("a"), gen.Base("b"), gen.Length("a")
	totals, mask := gen.AVX2.Vectors(8), absMask(gen.AVX2)
	for i, total := range totals {
		VMOVUPS(gen.At(moments, 32*i), total)
	}
	Label("rows")
	for half := range 2 {
		x, y := gen.AVX2.Load(gen.At(a, 32*half)), gen.AVX2.Load(gen.At(b, 32*half))
		for i, pair := range []pairing{VSUBPS, VADDPS} {
			response, squares, magnitudes := YMM(), totals[4*i+half], totals[4*i+2+half]
			pair(y, x, response)
			VFMADD231PS(response, response, squares)
			VANDPS(mask, response, response)
			VADDPS(response, magnitudes, magnitudes)
		}
	}
	ADDQ(U8(tileRow), a)
	ADDQ(U8(tileRow), b)
	gen.CountDown("rows", rows)
	for i, total := range totals {
		VMOVUPS(total, gen.At(moments, 32*i))
	}
	gen.End()
}
