package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

func pixelKernels() {
	keepUpperNibbles()
	unpackNibbles()
	rgbToGrey()
}

// repeatUpperNibbles copies the upper half of each byte over the lower.
func repeatUpperNibbles(v, upperHalves reg.VecVirtual) {
	lower := YMM()
	VPAND(upperHalves, v, v)
	VPSRLW(U8(4), v, lower)
	VPOR(lower, v, v)
}

func keepUpperNibbles() {
	function("keepUpperNibblesAVX2", "func(dst, src []byte)", "needs len(dst) to be a multiple of 32.")
	dst, src, upperHalves := cursor("dst"), cursor("src"), gen.Repeated(0xf0f0f0f0)
	countDown("vector", gen.Length("dst"), 32, U8(32), func() {
		v := loaded(src, YMM())
		repeatUpperNibbles(v, upperHalves)
		VMOVDQU(v, dst)
		advance(src, 32)
		advance(dst, 32)
	})
	gen.End()
}

func unpackNibbles() {
	function("unpackNibblesAVX2", "func(dst, src []byte)", "needs len(dst) to be a multiple of 32.")
	dst, src, upperHalves := cursor("dst"), cursor("src"), gen.Repeated(0xf0f0f0f0)
	countDown("vector", gen.Length("dst"), 32, U8(32), func() {
		v, second := YMM(), YMM()
		VPMOVZXBW(src, v)
		VPSLLW(U8(12), v, second)
		VPOR(second, v, v)
		repeatUpperNibbles(v, upperHalves)
		VMOVDQU(v, dst)
		advance(src, 16)
		advance(dst, 32)
	})
	gen.End()
}

func rgbToGrey() {
	// A vector takes eight pixels: bytes 0 to 15 in its lower lane and 8 to 23 in its upper.
	var pickers [3]Mem
	for channel, name := range []string{"pickRed", "pickGreen", "pickBlue"} {
		pickers[channel] = table(name, func(i int) int {
			if i%4 != 0 {
				return zeroByte
			}
			return i/4*3 + channel - i/16*8
		})
	}
	packOrder := table("greyOrder", func(i int) int { return []int{i/8 + i/4%2*4, 0, 0, 0}[i%4] })

	function("rgbToGreyAVX2", "func(dst, rgb []byte, weights *[3]int32, bits int)", "needs len(dst) to be a multiple of 32.")
	dst, rgb, weightTable := cursor("dst"), cursor("rgb"), gen.Pointee("weights")
	var picks, weights [3]reg.VecVirtual
	for channel := range 3 {
		picks[channel], weights[channel] = loaded(pickers[channel], YMM()), YMM()
		VPBROADCASTD(weightTable.Offset(4*channel), weights[channel])
	}
	half, shift := rounding()
	order := loaded(packOrder, YMM())
	countDown("vector", gen.Length("dst"), 32, U8(32), func() {
		var greys [4]reg.VecVirtual
		for i := range greys {
			pixels, term, sum := YMM(), YMM(), half
			greys[i] = YMM()
			// After a load into the lower lane alone, avo would take the upper to be live throughout, and run out of registers.
			VBROADCASTI128(rgb.Offset(24*i), pixels)
			VINSERTI128(U8(1), rgb.Offset(24*i+8), pixels, pixels)
			for channel := range 3 {
				VPSHUFB(picks[channel], pixels, term)
				VPMULLD(weights[channel], term, term)
				VPADDD(term, sum, greys[i])
				sum = greys[i]
			}
			VPSRLVD(shift, sum, sum)
		}
		VPACKUSDW(greys[1], greys[0], greys[0])
		VPACKUSDW(greys[3], greys[2], greys[2])
		VPACKUSWB(greys[2], greys[0], greys[0])
		VPERMD(greys[0], order, greys[0])
		VMOVDQU(greys[0], dst)
		advance(rgb, 96)
		advance(dst, 32)
	})
	gen.End()
}
