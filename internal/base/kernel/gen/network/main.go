// Command network generates a neural network's matrix product, its steps by channel, and its optimiser.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const channels = 16

var avx2 = gen.AVX2

func main() {
	ConstraintExpr("!noasm")
	for _, w := range []gen.Width{gen.AVX2, gen.AVX512} {
		productTile(w, 4, 2)
		productTile(w, 1, 8)
	}
	channelSums()
	rectify()
	mixChannels()
	gate()
	adam()
	Generate()
}

// productTile sets rows by vectors of dst. Its strides count bytes.
func productTile(w gen.Width, rows, vectors int) {
	gen.Begin(fmt.Sprintf("productTile%d%s", rows, w.Name), "func(dst, a, b *float32, dstStride, aStride, aStep, bStride, depth int)")
	a, b, aStep, bStride := gen.Pointee("a"), gen.Pointee("b"), gen.Int("aStep"), gen.Int("bStride")
	starts := []Mem{a}
	for len(starts) < rows {
		next := gen.Int("aStride")
		ADDQ(starts[len(starts)-1].Base, next)
		starts = append(starts, gen.At(next, 0))
	}
	sums := w.Zeros(rows * vectors)
	gen.Repeat("next", gen.Int("depth"), func() {
		var factors []reg.VecVirtual
		for _, start := range starts {
			factors = append(factors, w.Broadcast(start))
			ADDQ(aStep, start.Base)
		}
		for v := range vectors {
			values := w.Load(b.Offset(v * w.Bytes()))
			for row, factor := range factors {
				VFMADD231PS(values, factor, sums[row*vectors+v])
			}
		}
		ADDQ(bStride, b.Base)
	})
	dst, dstStride := gen.Pointee("dst"), gen.Int("dstStride")
	for row := range rows {
		for v := range vectors {
			VMOVUPS(sums[row*vectors+v], dst.Offset(v*w.Bytes()))
		}
		ADDQ(dstStride, dst.Base)
	}
	gen.End()
}

// eachHalf runs body on both halves of every pixel of the named slices, which are as long as the first.
func eachHalf(slices []string, body func(half int, at []Mem)) {
	i, n, at := GP64(), gen.Length(slices[0]), make([]Mem, len(slices))
	for s, name := range slices {
		at[s] = Mem{Base: gen.Base(name), Index: i, Scale: 4}
	}
	XORQ(i, i)
	Label("pixel")
	for half := range 2 {
		body(half, at)
		for s := range at {
			at[s] = at[s].Offset(avx2.Bytes())
		}
	}
	ADDQ(U8(channels), i)
	CMPQ(i, n)
	JL(LabelRef("pixel"))
}

func halves(pointer string) [2]reg.VecVirtual {
	m := gen.Pointee(pointer)
	return [2]reg.VecVirtual{avx2.Load(m), avx2.Load(m.Offset(avx2.Bytes()))}
}

func channelSums() {
	gen.Begin("channelSumsAVX2", "func(sums, products *[16]float32, x, y []float32)")
	sums, products := avx2.Zeros(2), avx2.Zeros(2)
	eachHalf([]string{"x", "y"}, func(half int, at []Mem) {
		x := avx2.Load(at[0])
		VADDPS(x, sums[half], sums[half])
		VFMADD231PS(at[1], x, products[half])
	})
	toSums, toProducts := gen.Pointee("sums"), gen.Pointee("products")
	for half := range 2 {
		VMOVUPS(sums[half], toSums.Offset(half*avx2.Bytes()))
		VMOVUPS(products[half], toProducts.Offset(half*avx2.Bytes()))
	}
	gen.End()
}

func rectify() {
	gen.Begin("rectifyAVX2", "func(dst, x []float32, scale, shift *[16]float32)")
	scale, shift, zero := halves("scale"), halves("shift"), gen.Cleared(YMM())
	eachHalf([]string{"dst", "x"}, func(half int, at []Mem) {
		x := avx2.Load(at[1])
		VFMADD213PS(shift[half], scale[half], x)
		VMAXPS(zero, x, x)
		VMOVUPS(x, at[0])
	})
	gen.End()
}

func mixChannels() {
	gen.Begin("mixChannelsAVX2", "func(x, y []float32, a, b, c *[16]float32)")
	a, b, c := halves("a"), halves("b"), halves("c")
	eachHalf([]string{"x", "y"}, func(half int, at []Mem) {
		x := avx2.Load(at[0])
		VFMADD213PS(c[half], a[half], x)
		VFMADD231PS(at[1], b[half], x)
		VMOVUPS(x, at[0])
	})
	gen.End()
}

func gate() {
	const less = 0x11
	gen.Begin("gateAVX2", "func(dst, x, open []float32)")
	zero := gen.Cleared(YMM())
	eachHalf([]string{"dst", "x", "open"}, func(_ int, at []Mem) {
		x := YMM()
		VCMPPS(U8(less), at[2], zero, x)
		VANDPS(at[1], x, x)
		VMOVUPS(x, at[0])
	})
	gen.End()
}

func adam() {
	gen.Begin("adamAVX2", "func(weights, means, squares, gradients []float32, factors *[8]float32)")
	factors := gen.Pointee("factors")
	factor := func(i int) reg.VecVirtual { return avx2.Broadcast(factors.Offset(4 * i)) }
	floor, keepMean, addMean, keepSquare, addSquare := factor(0), factor(1), factor(2), factor(3), factor(4)
	epsilon, keepWeight, rate := factor(5), factor(6), factor(7)
	eachHalf([]string{"weights", "means", "squares", "gradients"}, func(_ int, at []Mem) {
		g, mean, square, weight := YMM(), YMM(), YMM(), YMM()
		VADDPS(at[3], floor, g)
		VMULPS(at[1], keepMean, mean)
		VFMADD231PS(g, addMean, mean)
		VMOVUPS(mean, at[1])
		VMULPS(g, g, g)
		VMULPS(at[2], keepSquare, square)
		VFMADD231PS(g, addSquare, square)
		VMOVUPS(square, at[2])
		VSQRTPS(square, square)
		VADDPS(epsilon, square, square)
		VDIVPS(square, mean, mean)
		VMULPS(at[0], keepWeight, weight)
		VFNMADD231PS(mean, rate, weight)
		VMOVUPS(weight, at[0])
	})
	gen.End()
}
