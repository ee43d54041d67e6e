// Command sfta generates the kernels that work on eight binary images at once.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

func main() {
	ConstraintExpr("!noasm")
	countLevels()
	classify()
	borders()
	tally("countPlanesAVX2", "func(counts *[8]uint64, planes []byte)", false)
	tally("sumPlanesAVX2", "func(counts, sums *[8]uint64, planes, grey []byte)", true)
	halve()
	Generate()
}

// sweep runs body at offsets 0, step, .. below n, which must be positive.
func sweep(label string, n reg.Register, step int, body func(i reg.Register)) {
	i := GP64()
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, n)
	JB(LabelRef(label))
}

func at(p, i reg.Register, offset int) Mem { return Mem{Base: p, Index: i, Scale: 1, Disp: offset} }

func countLevels() {
	gen.Begin("countLevelsAVX2", "func(counts *[16]uint64, grey []byte)")
	Doc("countLevelsAVX2 counts the multiples of 17 in 1 to 255 whole vectors.")
	counts, grey, n := gen.Int("counts"), gen.Base("grey"), gen.Length("grey")
	for first := 0; first < 16; first += 6 {
		var levels, tallies []reg.VecVirtual
		for level := first; level < min(first+6, 16); level++ {
			levels, tallies = append(levels, gen.Repeated(uint32(level)*0x11111111)), append(tallies, gen.Cleared(YMM()))
		}
		sweep("levels"+string(rune('a'+first)), n, 32, func(i reg.Register) {
			pixels := YMM()
			VMOVDQU(at(grey, i, 0), pixels)
			for k, level := range levels {
				equal := YMM()
				VPCMPEQB(pixels, level, equal)
				VPSUBB(equal, tallies[k], tallies[k])
			}
		})
		zero := gen.Cleared(YMM())
		for k, t := range tallies {
			VPSADBW(zero, t, t)
			ADDQ(gen.SumOfQuadwords(t), Mem{Base: counts, Disp: 8 * (first + k)})
		}
	}
	gen.End()
}

func classify() {
	gen.Begin("classifyAVX2", "func(planes, grey []byte, steps [][2]uint32)")
	Doc("classifyAVX2 takes a positive multiple of 128 pixels, and at least one step.")
	planes, grey, n := gen.Base("planes"), gen.Base("grey"), gen.Length("grey")
	steps, stepBytes := gen.Base("steps"), gen.Length("steps")
	SHLQ(U8(3), stepBytes)
	sign := gen.Repeated(0x80808080)
	sweep("pixels", n, 128, func(i reg.Register) {
		var pixels, bits [4]reg.VecVirtual
		for v := range pixels {
			pixels[v], bits[v] = YMM(), gen.Cleared(YMM())
			VPXOR(at(grey, i, 32*v), sign, pixels[v])
		}
		sweep("steps", stepBytes, 8, func(s reg.Register) {
			level, flip := YMM(), YMM()
			VPBROADCASTD(at(steps, s, 0), level)
			VPBROADCASTD(at(steps, s, 4), flip)
			for v := range pixels {
				below := YMM()
				VPCMPGTB(pixels[v], level, below)
				VPANDN(flip, below, below)
				VPXOR(below, bits[v], bits[v])
			}
		})
		for v := range bits {
			VMOVDQU(bits[v], at(planes, i, 32*v))
		}
	})
	gen.End()
}

func borders() {
	gen.Begin("bordersAVX2", "func(dst, planes []byte, width int)")
	Doc("bordersAVX2 fills a positive multiple of 32 pixels.")
	dst, n, above := gen.Base("dst"), gen.Length("dst"), gen.Base("planes")
	width, row, below := gen.Int("width"), GP64(), GP64()
	LEAQ(at(above, width, 0), row)
	LEAQ(at(row, width, 0), below)
	sweep("pixels", n, 32, func(i reg.Register) {
		centre, inner := YMM(), YMM()
		VMOVDQU(at(row, i, 1), centre)
		VMOVDQU(at(row, i, 0), inner)
		VPAND(at(row, i, 2), inner, inner)
		for x := range 3 {
			VPAND(at(above, i, x), inner, inner)
			VPAND(at(below, i, x), inner, inner)
		}
		VPANDN(centre, inner, inner)
		VMOVDQU(inner, at(dst, i, 0))
	})
	gen.End()
}

// tally shifts each plane in turn into the sign bits, where it can be counted and can select grey levels.
func tally(name, signature string, withGrey bool) {
	gen.Begin(name, signature)
	Doc(name + " takes a positive multiple of 32 pixels.")
	planes, n := gen.Base("planes"), gen.Length("planes")
	var (
		counts [8]reg.GPVirtual
		sums   [8]reg.VecVirtual
		grey   reg.Register
		zero   reg.VecVirtual
	)
	for k := range counts {
		counts[k] = GP64()
		XORQ(counts[k], counts[k])
	}
	if withGrey {
		grey, zero = gen.Base("grey"), gen.Cleared(YMM())
		for k := range sums {
			sums[k] = gen.Cleared(YMM())
		}
	}
	sweep("pixels", n, 32, func(i reg.Register) {
		bits, pixels := YMM(), YMM()
		VMOVDQU(at(planes, i, 0), bits)
		if withGrey {
			VMOVDQU(at(grey, i, 0), pixels)
		}
		for k := range counts {
			signs, mask := bits, GP64()
			if k < 7 {
				signs = YMM()
				VPSLLW(U8(7-k), bits, signs)
			}
			VPMOVMSKB(signs, mask.As32())
			POPCNTL(mask.As32(), mask.As32())
			ADDQ(mask, counts[k])
			if withGrey {
				chosen := YMM()
				VPBLENDVB(signs, pixels, zero, chosen)
				VPSADBW(zero, chosen, chosen)
				VPADDQ(chosen, sums[k], sums[k])
			}
		}
	})
	out := gen.Int("counts")
	for k, count := range counts {
		ADDQ(count, Mem{Base: out, Disp: 8 * k})
	}
	if withGrey {
		Load(Param("sums"), out)
		for k, sum := range sums {
			ADDQ(gen.SumOfQuadwords(sum), Mem{Base: out, Disp: 8 * k})
		}
	}
	gen.End()
}

func halve() {
	gen.Begin("halveAVX2", "func(dst, planes []byte, width, rows int)")
	Doc("halveAVX2 makes at least one row. It reads and writes up to PlaneSlack bytes past each.")
	dst, upper := gen.Base("dst"), gen.Base("planes")
	width, rows, half, lower := gen.Int("width"), gen.Int("rows"), GP64(), GP64()
	LEAQ(Mem{Base: width, Disp: 1}, half)
	SHRQ(U8(1), half)
	Label("rows")
	LEAQ(at(upper, width, 0), lower)
	sweep("pixels", half, 32, func(i reg.Register) {
		var boxes [2]reg.VecVirtual
		for v := range boxes {
			left := YMM()
			boxes[v] = YMM()
			VMOVDQU(Mem{Base: upper, Index: i, Scale: 2, Disp: 32 * v}, boxes[v])
			VPOR(Mem{Base: lower, Index: i, Scale: 2, Disp: 32 * v}, boxes[v], boxes[v])
			VPSLLW(U8(8), boxes[v], left)
			VPOR(left, boxes[v], boxes[v])
			VPSRLW(U8(8), boxes[v], boxes[v])
		}
		VPACKUSWB(boxes[1], boxes[0], boxes[0])
		VPERMQ(U8(0xd8), boxes[0], boxes[0])
		VMOVDQU(boxes[0], at(dst, i, 0))
	})
	LEAQ(at(lower, width, 0), upper)
	ADDQ(half, dst)
	gen.CountDown("rows", rows)
	gen.End()
}
