package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

// bandVectors vectors hold a band's column. With four rows of a, the sums and their operands take every register.
const bandVectors = 3

// bandKernel multiplies a band by the rows of a, four at a time and then one at a time. finish gets each row's results.
func bandKernel(name string, finish func(dst Mem, sums []reg.VecVirtual)) {
	gen.Begin(name, "func(dst []float64, dstStride int, a []float64, aStride, aStep, rows int, start *[12]float64, band []float64)")
	inBytes := func(name string) reg.Register {
		r := gen.Int(name)
		SHLQ(U8(3), r)
		return r
	}
	dst, a, left, start := gen.Base("dst"), gen.Base("a"), gen.Int("rows"), gen.Int("start")
	dstStride, stride, step, thrice, bandEnd := inBytes("dstStride"), inBytes("aStride"), inBytes("aStep"), GP64(), GP64()
	LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, thrice)
	LEAQ(Mem{Base: gen.Base("band"), Index: gen.Length("band"), Scale: 8}, bandEnd)

	take := func(label string, count int) {
		Label(label)
		CMPQ(left, U8(count))
		JL(LabelRef(label + "End"))
		sums := make([][]reg.VecVirtual, count)
		for i := range sums {
			sums[i] = loadColumn(start)
		}
		column, x := gen.Base("band"), gen.Copy(a)
		JMP(LabelRef(label + "Test"))
		Label(label + "Column")
		weights := loadColumn(column)
		rows := []Mem{{Base: x}, {Base: x, Index: stride, Scale: 1}, {Base: x, Index: stride, Scale: 2}, {Base: x, Index: thrice, Scale: 1}}
		for i := range sums {
			v := YMM()
			VBROADCASTSD(rows[i], v)
			for j, weight := range weights {
				VFMADD231PD(weight, v, sums[i][j])
			}
		}
		ADDQ(step, x)
		ADDQ(U8(32*bandVectors), column)
		Label(label + "Test")
		CMPQ(column, bandEnd)
		JB(LabelRef(label + "Column"))
		for _, row := range sums {
			finish(Mem{Base: dst}, row)
			ADDQ(dstStride, dst)
		}
		LEAQ(Mem{Base: a, Index: stride, Scale: uint8(count)}, a)
		SUBQ(U8(count), left)
		JMP(LabelRef(label))
		Label(label + "End")
	}
	take("four", 4)
	take("one", 1)
	gen.End()
}

func loadColumn(from reg.Register) (column []reg.VecVirtual) {
	for i := range bandVectors {
		column = append(column, gen.AVX2.Load(gen.At(from, 32*i)))
	}
	return column
}

func storeProducts(dst Mem, sums []reg.VecVirtual) {
	for i, sum := range sums {
		VMOVUPD(sum, dst.Offset(32*i))
	}
}

func subtractSquares(dst Mem, sums []reg.VecVirtual) {
	VMULPD(sums[0], sums[0], sums[0])
	for _, sum := range sums[1:] {
		VFMADD231PD(sum, sum, sums[0])
	}
	squares, score := total(sums[0]), XMM()
	VMOVSD(dst, score)
	VSUBSD(squares, score, score)
	VMOVSD(score, dst)
}
