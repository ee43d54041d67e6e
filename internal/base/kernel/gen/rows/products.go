package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

// dots takes rows four at a time, sharing the loads of x, and then one at a time.
func dots() {
	gen.Begin("dotsAVX2", "func(dst, x, rows []float64, stride int)")
	dst, left, x, n, next := gen.Base("dst"), gen.Length("dst"), gen.Base("x"), gen.Length("x"), gen.Base("rows")
	stride := gen.Int("stride")
	take := func(name string, count int, finish func(sums []reg.VecVirtual)) {
		Label(name)
		CMPQ(left, U8(count))
		JL(LabelRef(name + "End"))
		rows := make([]reg.Register, count)
		for i := range rows {
			rows[i] = gen.Copy(next)
			LEAQ(Mem{Base: next, Index: stride, Scale: 8}, next)
		}
		sums := gen.AVX2.Zeros(2 * count)
		sweep(name+"Sweep", n, 2, func(l lanes, turn int) {
			v := l.load(x)
			for i, row := range rows {
				VFMADD231PD(l.load(row), v, sums[turn*count+i])
			}
		})
		for i := range count {
			VADDPD(sums[count+i], sums[i], sums[i])
		}
		finish(sums)
		ADDQ(U8(8*count), dst)
		SUBQ(U8(count), left)
		JMP(LabelRef(name))
		Label(name + "End")
	}
	take("four", 4, func(s []reg.VecVirtual) {
		VHADDPD(s[1], s[0], s[0])
		VHADDPD(s[3], s[2], s[2])
		VPERM2F128(U8(0x21), s[2], s[0], s[1])
		VBLENDPD(U8(0b1100), s[2], s[0], s[0])
		VADDPD(s[1], s[0], s[0])
		VMOVUPD(s[0], Mem{Base: dst})
	})
	take("one", 1, func(s []reg.VecVirtual) { VMOVSD(total(s[0]), Mem{Base: dst}) })
	gen.End()
}

// panelKernel sums a term over the columns of each panel of 32 rows, for count vectors that are interleaved in x.
// It takes a panel in parts of so many registers. Each vector's results lie one stride after those of the one before.
func panelKernel(name string, count, vectors int, addTerm func(sum, x, column reg.VecVirtual)) {
	const rows = 32
	gen.Begin(name, "func(dst []float64, stride, rows int, x, panels []float32)")
	dst, stride, left, panel := gen.Base("dst"), gen.Int("stride"), gen.Int("rows"), gen.Base("panels")
	xEnd, column := GP64(), GP64()
	LEAQ(Mem{Base: gen.Base("x"), Index: gen.Length("x"), Scale: 4}, xEnd)
	Label("panel")
	SUBQ(U8(rows), left)
	JL(LabelRef("done"))
	for top := 0; top < rows; top += 8 * vectors {
		sums, x, loop := gen.AVX2.Zeros(vectors*count), gen.Base("x"), fmt.Sprint("column", top)
		MOVQ(panel, column)
		Label(loop)
		parts := make([]reg.VecVirtual, vectors)
		for i := range parts {
			parts[i] = gen.AVX2.Load(gen.At(column, 4*top+32*i))
		}
		for k := range count {
			v := gen.AVX2.Broadcast(gen.At(x, 4*k))
			for i, part := range parts {
				addTerm(sums[k*vectors+i], v, part)
			}
		}
		ADDQ(U32(4*rows), column)
		ADDQ(U8(4*count), x)
		CMPQ(x, xEnd)
		JB(LabelRef(loop))
		out := GP64()
		LEAQ(gen.At(dst, 8*top), out)
		for k := range count {
			for i, sum := range sums[k*vectors:][:vectors] {
				v := YMM()
				VCVTPS2PD(sum.AsX(), v)
				VMOVUPD(v, gen.At(out, 64*i))
				VEXTRACTF128(U8(1), sum, v.AsX())
				VCVTPS2PD(v.AsX(), v)
				VMOVUPD(v, gen.At(out, 64*i+32))
			}
			LEAQ(Mem{Base: out, Index: stride, Scale: 8}, out)
		}
	}
	MOVQ(column, panel)
	ADDQ(U32(8*rows), dst)
	JMP(LabelRef("panel"))
	Label("done")
	gen.End()
}

func addProduct(sum, x, column reg.VecVirtual) { VFMADD231PS(column, x, sum) }

func addSquaredGap(sum, x, column reg.VecVirtual) {
	d := YMM()
	VSUBPS(column, x, d)
	VFMADD231PS(d, d, sum)
}
