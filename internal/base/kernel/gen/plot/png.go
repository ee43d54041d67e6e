package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

func pngKernels() {
	unfilterSub(1)
	unfilterSub(3)
	unfilterUp()
	unfilterByPixel("Average", predictAverage)
	unfilterByPixel("Paeth", predictPaeth)
	adlerSums()
}

const overruns = "runs up to a vector past the ends of its slices."

// unfilterSub takes the running sum of as many whole pixels as 16 bytes hold.
func unfilterSub(step int) {
	span := 16 / step * step
	lastPixel := table(fmt.Sprint("lastPixel", step), func(i int) int { return span - step + i%step })

	function(fmt.Sprintf("unfilterSub%dAVX2", step), "func(row, stored []byte)", overruns)
	row, stored, spread, left := cursor("row"), cursor("stored"), loaded(lastPixel, XMM()), gen.Cleared(XMM())
	countDown("vector", gen.Length("row"), 1, U8(span), func() {
		v, shifted := loaded(stored, XMM()), XMM()
		for distance := step; distance < span; distance *= 2 {
			VPSLLDQ(U8(distance), v, shifted)
			VPADDB(shifted, v, v)
		}
		VPSHUFB(spread, v, shifted)
		VPADDB(left, v, v)
		VPADDB(shifted, left, left)
		VMOVDQU(v, row)
		advance(stored, span)
		advance(row, span)
	})
	gen.End()
}

func unfilterUp() {
	function("unfilterUpAVX2", "func(row, stored, above []byte)", overruns)
	row, stored, above := cursor("row"), cursor("stored"), cursor("above")
	countDown("vector", gen.Length("row"), 1, U8(32), func() {
		v := loaded(stored, YMM())
		VPADDB(above, v, v)
		VMOVDQU(v, row)
		for _, m := range []Mem{row, stored, above} {
			advance(m, 32)
		}
	})
	gen.End()
}

// unfilterByPixel is for the filters where each pixel must wait for the one on
// its left. Samples are 16-bit lanes; those past the pixel hold junk, which the next pixel overwrites.
func unfilterByPixel(name string, predict func(left, up, corner reg.VecVirtual) reg.VecVirtual) {
	function("unfilter"+name+"AVX2", "func(row, stored, above []byte, step int)", overruns)
	row, stored, above, step := cursor("row"), cursor("stored"), cursor("above"), gen.Int("step")
	left, corner := gen.Cleared(XMM()), gen.Cleared(XMM())
	countDown("pixel", gen.Length("row"), 1, step, func() {
		up, v := XMM(), XMM()
		VPMOVZXBW(above, up)
		VPMOVZXBW(stored, v)
		VPADDB(predict(left, up, corner), v, left)
		VMOVDQA(up, corner)
		VPACKUSWB(left, left, v)
		VMOVD(v, row)
		for _, m := range []Mem{row, stored, above} {
			ADDQ(step, m.Base)
		}
	})
	gen.End()
}

func predictAverage(left, up, _ reg.VecVirtual) reg.VecVirtual {
	mean := XMM()
	VPADDW(left, up, mean)
	VPSRLW(U8(1), mean, mean)
	return mean
}

// predictPaeth is the twin's paeth with both tests solved for left, so that
// only a comparison and two blends wait for it. With t = 3 corner - up:
//
//	high <= threshold  is  left <= min(t-up, floor(t/2))
//	threshold <= low   is  left >= max(t-up, ceil(t/2))
func predictPaeth(left, up, corner reg.VecVirtual) reg.VecVirtual {
	t, floor, ceiling := XMM(), XMM(), XMM()
	VPADDW(corner, corner, t)
	VPADDW(corner, t, t)
	VPSUBW(up, t, t)
	VPSRAW(U8(1), t, floor)
	VPSUBW(floor, t, ceiling)
	VPSUBW(up, t, t)
	VPMINSW(t, floor, floor)
	VPMAXSW(t, ceiling, ceiling)

	notLow, notHigh, low, high := XMM(), XMM(), XMM(), XMM()
	VPCMPGTW(floor, left, notLow)
	VPCMPGTW(left, ceiling, notHigh)
	VPMINSW(left, up, low)
	VPMAXSW(left, up, high)
	VPBLENDVB(notLow, corner, low, low)
	VPBLENDVB(notHigh, low, high, high)
	return high
}

func adlerSums() {
	distances := table("distancesToEnd", func(i int) int { return 32 - i })

	function("adlerSumsAVX2", "func(data []byte) (plain, weighted uint32)",
		"adds up whole vectors of bytes, plainly and weighted by their distance to the end.")
	data, taps, ones, zero := cursor("data"), loaded(distances, YMM()), gen.Repeated(0x0001_0001), gen.Cleared(YMM())
	plain, weighted, earlier := gen.Cleared(YMM()), gen.Cleared(YMM()), gen.Cleared(YMM())
	countDown("vector", gen.Length("data"), 32, U8(32), func() {
		v, sum := loaded(data, YMM()), YMM()
		VPADDD(plain, earlier, earlier)
		VPSADBW(zero, v, sum)
		VPADDD(sum, plain, plain)
		VPMADDUBSW(taps, v, v)
		VPMADDWD(ones, v, v)
		VPADDD(v, weighted, weighted)
		advance(data, 32)
	})
	VPSLLD(U8(5), earlier, earlier) // each later vector moves the end 32 further off
	VPADDD(earlier, weighted, weighted)
	for i, v := range []reg.VecVirtual{plain, weighted} {
		lanes, total := XMM(), GP32()
		VEXTRACTI128(U8(1), v, lanes)
		VPADDD(v.AsX(), lanes, lanes)
		VPHADDD(lanes, lanes, lanes)
		VPHADDD(lanes, lanes, lanes)
		VMOVD(lanes, total)
		Store(total, ReturnIndex(i))
	}
	gen.End()
}
