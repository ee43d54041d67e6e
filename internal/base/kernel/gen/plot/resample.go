package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

func resampleKernels() {
	addWeightedRows()
	drainSums()
	transposeByteBlock()
}

func addWeightedRows() {
	function("addWeightedRowsAVX2", "func(sums []int32, rows []byte, stride int, weights []int32)", "needs len(sums) to be a multiple of 8.")
	sums, rows, weights := cursor("sums"), cursor("rows"), cursor("weights")
	stride, columns := gen.Int("stride"), gen.Length("sums")
	for _, vectors := range []int{8, 2, 1} {
		countDown(fmt.Sprint("columns", 8*vectors), columns, 8*vectors, U8(8*vectors), func() {
			totals := make([]reg.VecVirtual, vectors)
			for i := range totals {
				totals[i] = loaded(sums.Offset(32*i), YMM())
			}
			row, nextWeight := gen.At(gen.Copy(rows.Base), 0), gen.At(gen.Copy(weights.Base), 0)
			countDown(fmt.Sprint("rows", 8*vectors), gen.Length("weights"), 1, U8(1), func() {
				weight, term := YMM(), YMM()
				VPBROADCASTD(nextWeight, weight)
				for i, total := range totals {
					VPMOVZXBD(row.Offset(8*i), term)
					VPMULLD(weight, term, term)
					VPADDD(term, total, total)
				}
				ADDQ(stride, row.Base)
				advance(nextWeight, 4)
			})
			for i, total := range totals {
				VMOVDQU(total, sums.Offset(32*i))
			}
			advance(sums, 32*vectors)
			advance(rows, 8*vectors)
		})
	}
	gen.End()
}

// interleaveQuarters makes VPERMQ swap a vector's two middle quarters.
const interleaveQuarters = U8(0b11_01_10_00)

func drainSums() {
	function("drainSumsAVX2", "func(dst []byte, sums []int32, bits int)", "needs len(sums) to be a multiple of 16.")
	dst, sums, zero := cursor("dst"), cursor("sums"), gen.Cleared(YMM())
	half, shift := rounding()
	countDown("vector", gen.Length("sums"), 16, U8(16), func() {
		a, b := YMM(), YMM()
		for i, v := range []reg.VecVirtual{a, b} {
			VPADDD(sums.Offset(32*i), half, v)
			VPSRAVD(shift, v, v)
			VMOVDQU(zero, sums.Offset(32*i))
		}
		VPACKSSDW(b, a, a)
		VPERMQ(interleaveQuarters, a, a)
		VEXTRACTI128(U8(1), a, b.AsX())
		VPACKUSWB(b.AsX(), a.AsX(), a.AsX())
		VMOVDQU(a.AsX(), dst)
		advance(sums, 64)
		advance(dst, 16)
	})
	gen.End()
}

// transposeByteBlock holds rows i and i+8 in vector i. Three perfect shuffles
// leave it with columns 2i and 2i+1, half of each in each lane.
func transposeByteBlock() {
	function("transposeByteBlockAVX2", "func(dst *byte, dstStride int, src *byte, srcStride int)", "transposes 16 by 16 bytes.")
	src, srcStride := gen.Pointee("src"), gen.Int("srcStride")
	var rows [8]reg.VecVirtual
	for i := range rows {
		rows[i] = YMM()
		VMOVDQU(src, rows[i].AsX())
		VINSERTI128(U8(1), src.Idx(srcStride, 8), rows[i], rows[i])
		ADDQ(srcStride, src.Base)
	}
	for range 3 {
		var shuffled [8]reg.VecVirtual
		for i := range 4 {
			shuffled[2*i], shuffled[2*i+1] = YMM(), YMM()
			VPUNPCKLBW(rows[i+4], rows[i], shuffled[2*i])
			VPUNPCKHBW(rows[i+4], rows[i], shuffled[2*i+1])
		}
		rows = shuffled
	}
	dst, dstStride := gen.Pointee("dst"), gen.Int("dstStride")
	for _, v := range rows {
		VPERMQ(interleaveQuarters, v, v)
		VMOVDQU(v.AsX(), dst)
		VEXTRACTI128(U8(1), v, dst.Idx(dstStride, 1))
		LEAQ(dst.Idx(dstStride, 2), dst.Base)
	}
	gen.End()
}
