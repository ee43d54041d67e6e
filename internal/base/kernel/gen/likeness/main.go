// Command likeness generates the loops that make and compare signatures.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const vector = 32 // bytes

func main() {
	ConstraintExpr("!noasm")
	hashShingles()
	nextWithin()
	Generate()
}

// setLanes lists, for each 8-bit mask, the numbers of its set bits, a byte each.
func setLanes() Mem {
	table := GLOBL("setLanes", RODATA|NOPTR)
	for mask := range 256 {
		var lanes uint64
		for lane := 7; lane >= 0; lane-- {
			if mask>>lane&1 != 0 {
				lanes = lanes<<8 | uint64(lane)
			}
		}
		DATA(8*mask, U64(lanes))
	}
	return table
}

func hashShingles() {
	lanesData := setLanes()
	gen.Begin("hashShinglesAVX2", "func(dst *int32, data *byte, vectors int, floor int32) int")
	Doc("hashShinglesAVX2 takes the shingles that start in the first vectors*32 bytes, vectors > 0.")
	dst, data := gen.Int("dst"), gen.Int("data")
	left := gen.Int("vectors")
	floor := YMM()
	VMOVD(Load(Param("floor"), GP32()), floor.AsX())
	VPBROADCASTD(floor.AsX(), floor)
	upper, first, second := gen.Repeated(0xf0f0f0f0), gen.Repeated(0x9e3779b1), gen.Repeated(0x85ebca6b)
	lanes, kept := GP64(), GP64()
	LEAQ(lanesData, lanes)
	XORQ(kept, kept)

	// eightNibbles packs eight bytes' upper halves into each lane; lanes start four bytes apart.
	eightNibbles := func(offset int) reg.VecVirtual {
		a, b := YMM(), YMM()
		VPAND(gen.At(data, offset), upper, a)
		VPAND(gen.At(data, offset+4), upper, b)
		VPSRLD(U8(4), b, b)
		VPOR(b, a, a)
		return a
	}
	Label("loop")
	for offset := range 4 {
		hash, t, mask := eightNibbles(offset), YMM(), GP64()
		VPMULLD(first, hash, hash)
		VPSRLD(U8(15), hash, t)
		VPXOR(t, hash, hash)
		VPADDD(eightNibbles(offset+8), hash, hash)
		VPMULLD(second, hash, hash)

		Comment("Move the hashes above the floor to the front, without a branch.")
		VPCMPGTD(floor, hash, t)
		VMOVMSKPS(t, mask.As32())
		VPMOVZXBD(Mem{Base: lanes, Index: mask, Scale: 8}, t)
		VPERMD(hash, t, hash)
		VMOVDQU(hash, Mem{Base: dst, Index: kept, Scale: 4})
		POPCNTQ(mask, mask)
		ADDQ(mask, kept)
	}
	ADDQ(U8(vector), data)
	gen.CountDown("loop", left)
	Store(kept, ReturnIndex(0))
	gen.End()
}

func nextWithin() {
	const (
		signatureVectors, hashVectors = 16, 5
		majorCost, minorCost          = 256, 64
	)
	gen.Begin("nextWithinAVX2", "func(query *[512]byte, among [][512]byte, limit int) (index, gap int)")
	query, other := gen.Int("query"), gen.Base("among")
	n, limit := gen.Length("among"), gen.Int("limit")
	var hashes [2 * hashVectors]reg.VecVirtual
	for i := range hashes {
		hashes[i] = YMM()
		VMOVDQU(gen.At(query, i*vector), hashes[i])
	}
	index, gap := GP64(), GP64()
	MOVQ(I32(-1), index)
	SUBQ(U32(signatureVectors*vector), other)

	// chargeHashes adds cost to gap for each unequal byte.
	chargeHashes := func(from, cost int) {
		equal := GP64()
		XORQ(equal, equal)
		for i := from; i < from+hashVectors; i++ {
			y, mask := YMM(), GP64()
			VPCMPEQB(gen.At(other, i*vector), hashes[i], y)
			VPMOVMSKB(y, mask.As32())
			POPCNTQ(mask, mask)
			ADDQ(mask, equal)
		}
		IMUL3Q(U32(cost), equal, equal)
		ADDQ(U32(hashVectors*vector*cost), gap)
		SUBQ(equal, gap)
	}
	Label("next")
	XORQ(gap, gap)
	INCQ(index)
	CMPQ(index, n)
	JGE(LabelRef("done"))
	ADDQ(U32(signatureVectors*vector), other)
	chargeHashes(0, majorCost)
	Comment("A search for near-copies nearly always stops here.")
	CMPQ(gap, limit)
	JG(LabelRef("next"))
	chargeHashes(hashVectors, minorCost)
	sums := gen.Cleared(YMM())
	for i := 2 * hashVectors; i < signatureVectors; i++ {
		y := YMM()
		VMOVDQU(gen.At(other, i*vector), y)
		VPSADBW(gen.At(query, i*vector), y, y)
		VPADDQ(y, sums, sums)
	}
	ADDQ(gen.SumOfQuadwords(sums), gap)
	CMPQ(gap, limit)
	JG(LabelRef("next"))
	Label("done")
	Store(index, Return("index"))
	Store(gap, Return("gap"))
	gen.End()
}
