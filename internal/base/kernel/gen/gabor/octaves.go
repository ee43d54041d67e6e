package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

// An octave is one wavelength's envelope and wave, summed over a row of a tile.
type octave struct {
	wavelength     float64
	radius         int
	envelope, wave []reg.VecVirtual
}

func (o *octave) cosine(distance int) float64 {
	return math.Cos(2 * math.Pi * float64(distance) / o.wavelength)
}

// accumulate adds weight times terms to sums, or starts them.
func accumulate(width gen.Width, sums *[]reg.VecVirtual, weight Mem, terms []reg.VecVirtual) {
	w := width.Broadcast(weight)
	apply := VFMADD231PS
	if *sums == nil {
		*sums = width.Vectors(len(terms))
		apply = VMULPS
	}
	for half, term := range terms {
		apply(w, term, (*sums)[half])
	}
}

// acrossOctaves is acrossEvenAVX2 for the one bank that every scan uses, with a third fewer multiplications and loads.
//
// A wave's taps are its envelope's times a cosine that takes few values. So the
// envelope is summed in an order that keeps equal cosines together, and
// wherever the cosine falls by d, d times the sum so far goes to the wave (summation by parts).
func acrossOctaves(w gen.Width) {
	var order []int
	for _, class := range []int{0, 5, 4, 1, 2, 3} {
		for distance := range 18 {
			if distance%10 == class || distance%10 == 10-class {
				order = append(order, distance)
			}
		}
	}
	octaves := []*octave{{wavelength: 10, radius: 17}, {wavelength: 5, radius: 9}, {wavelength: 2.5, radius: 5}}

	gen.Begin("acrossOctaves"+w.Name, "func(dst *[16]float32, dstStride int, centre, shifted *float32, srcStride, rows int, taps *[6]float32)")
	Doc("acrossOctaves" + w.Name + " takes at least one row. The strides are in bytes.")
	falls, fallBytes := GLOBL("cosineFalls"+w.Name, RODATA|NOPTR), 0
	dst, dstStride, taps := gen.Int("dst"), gen.Int("dstStride"), gen.Int("taps")
	centre, shifted := gen.Int("centre"), gen.Int("shifted")
	srcStride, rows := gen.Int("srcStride"), gen.Int("rows")
	// pixelsAt picks the copy in which an AVX2 vector lies within one cache line.
	pixelsAt := func(x int) Mem {
		if x&15 > 8 && w.Bytes() < tileRow {
			return gen.At(shifted, 4*x)
		}
		return gen.At(centre, 4*x)
	}

	Label("rows")
	var lines []reg.VecVirtual // the tile's row and its two neighbours, from which AVX-512 shifts the others
	if w.Bytes() == tileRow {
		lines = []reg.VecVirtual{w.Load(pixelsAt(-16)), w.Load(pixelsAt(0)), w.Load(pixelsAt(16))}
	}
	for i, distance := range order {
		pixels := w.Vectors(tileRow / w.Bytes())
		for half := range pixels {
			if lines != nil && distance > 0 && distance < 16 {
				before := w.New()
				VALIGND(U8(distance), lines[1], lines[2], pixels[half])
				VALIGND(U8(16-distance), lines[0], lines[1], before)
				VADDPS(before, pixels[half], pixels[half])
				continue
			}
			VMOVUPS(pixelsAt(8*half+distance), pixels[half])
			if distance > 0 {
				VADDPS(pixelsAt(8*half-distance), pixels[half], pixels[half])
			}
		}
		for n, o := range octaves {
			if distance > o.radius {
				continue
			}
			accumulate(w, &o.envelope, gen.At(taps, 4*(maxFilters*distance+2*n+1)), pixels)
			fall := o.cosine(distance)
			for _, next := range order[i+1:] {
				if next <= o.radius {
					fall -= o.cosine(next)
					break
				}
			}
			if math.Abs(fall) > 1e-9 {
				DATA(fallBytes, F32(fall))
				accumulate(w, &o.wave, falls.Offset(fallBytes), o.envelope)
				fallBytes += 4
			}
		}
	}
	out := gen.Copy(dst)
	for _, o := range octaves {
		for _, sums := range [][]reg.VecVirtual{o.wave, o.envelope} {
			for half, sum := range sums {
				VMOVUPS(sum, gen.At(out, 32*half))
			}
			ADDQ(dstStride, out)
		}
	}
	ADDQ(U8(tileRow), dst)
	ADDQ(srcStride, centre)
	ADDQ(srcStride, shifted)
	gen.CountDown("rows", rows)
	gen.End()
}
