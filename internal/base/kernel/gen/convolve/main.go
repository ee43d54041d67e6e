// Command convolve generates a convolution joined with max pooling, and its two gradients.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

const (
	channels   = 16
	pixelBytes = 4 * channels
	taps       = 9
)

func main() {
	ConstraintExpr("!noasm")
	for _, depth := range []int{1, channels} {
		convolveRow(gen.AVX2, depth, 1)
		convolveRow(gen.AVX512, depth, 4)
	}
	greyFilterGradients()
	for _, w := range []gen.Width{gen.AVX2, gen.AVX512} {
		filterGradients(w)
		inputGradients(w)
	}
	Generate()
}

func broadcastInt(w gen.Width, r reg.Register) reg.VecVirtual {
	v := w.New()
	VMOVQ(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// rowsFrom returns the addresses of n rows that are stride values apart.
func rowsFrom(first, stride reg.Register, n int) []reg.Register {
	rows := []reg.Register{gen.Copy(first)}
	for len(rows) < n {
		next := GP64()
		LEAQ(Mem{Base: rows[len(rows)-1], Index: stride, Scale: 4}, next)
		rows = append(rows, next)
	}
	return rows
}

// convolveRow keeps the sums of so many pooling windows in registers at once.
func convolveRow(w gen.Width, depth, windows int) {
	gen.Begin(fmt.Sprintf("convolveRow%d%s", depth, w.Name), "func(dst []float32, winners []uint16, in, filters []float32, first, stride, planeSize, planes int)")
	dst, winners, in, stride := gen.Base("dst"), gen.Base("winners"), gen.Base("in"), gen.Int("stride")
	corner, right, down := broadcastInt(w, gen.Int("first")), broadcastInt(w, gen.Holding(depth)), broadcastInt(w, stride)
	vectors, left := channels/w.Lanes, gen.Length("dst")

	Label("windows")
	sums := w.Zeros(windows * 4 * vectors)
	sum := func(y, x, v int) reg.VecVirtual { return sums[(y*2*windows+x)*vectors+v] }
	plane, filters := gen.Copy(in), gen.Base("filters")
	gen.Repeat("plane", gen.Int("planes"), func() {
		rows := rowsFrom(plane, stride, 4)
		gen.Repeat("channel", gen.Holding(depth), func() {
			for tap := range taps {
				var weights []reg.VecVirtual
				for v := range vectors {
					weights = append(weights, w.Load(gen.At(filters, tap*depth*pixelBytes+v*w.Bytes())))
				}
				for y := range 2 {
					for x := range 2 * windows {
						at := gen.At(rows[y+tap/3], 4*depth*(x+tap%3))
						if vectors == 1 {
							VFMADD231PS_BCST(at, weights[0], sum(y, x, 0))
							continue
						}
						value := w.Broadcast(at)
						for v, weight := range weights {
							VFMADD231PS(value, weight, sum(y, x, v))
						}
					}
				}
			}
			for _, row := range rows {
				ADDQ(U8(4), row)
			}
			ADDQ(U8(pixelBytes), filters)
		})
		ADDQ(U32((taps-1)*depth*pixelBytes), filters)
		LEAQ(Mem{Base: plane, Index: gen.Int("planeSize"), Scale: 4}, plane)
	})
	for window := range windows {
		for v := range vectors {
			best, winner, place := sum(0, 2*window, v), w.New(), w.New()
			VMOVUPS(corner, winner)
			VPADDD(corner, right, place)
			keepGreater(w, best, winner, sum(0, 2*window+1, v), place)
			VPADDD(corner, down, place)
			keepGreater(w, best, winner, sum(1, 2*window, v), place)
			VPADDD(place, right, place)
			keepGreater(w, best, winner, sum(1, 2*window+1, v), place)
			lane := window*channels + v*w.Lanes
			VMOVUPS(best, gen.At(dst, 4*lane))
			storeWords(w, winner, gen.At(winners, 2*lane))
		}
		VPADDD(corner, right, corner)
		VPADDD(corner, right, corner)
	}
	ADDQ(U32(windows*pixelBytes), dst)
	ADDQ(U32(windows*2*channels), winners)
	ADDQ(U32(windows*2*4*depth), in)
	SUBQ(U8(windows*channels), left)
	JG(LabelRef("windows"))
	gen.End()
}

// keepGreater moves value to best, and place to winner, in the lanes where value is greater.
func keepGreater(w gen.Width, best, winner, value, place reg.VecVirtual) {
	const greater = 0x1e
	if w.Lanes == channels {
		mask := K()
		VCMPPS(U8(greater), best, value, mask)
		VPBLENDMD(place, winner, mask, winner)
	} else {
		mask := w.New()
		VCMPPS(U8(greater), best, value, mask)
		VBLENDVPS(mask, place, winner, winner)
	}
	VMAXPS(best, value, best)
}

// storeWords stores the lower 16 bits of each lane.
func storeWords(w gen.Width, v reg.VecVirtual, to Mem) {
	if w.Lanes == channels {
		VPMOVDW(v, to)
		return
	}
	words := XMM()
	VEXTRACTI128(U8(1), v, words)
	VPACKUSDW(words, v.AsX(), words)
	VMOVDQU(words, to)
}

const gradientSignature = "func(filters, plane, gradients []float32, winners []uint16, stride int)"

// A walk is the state that the gradient kernels share. They take one filter at a time, and with it every pooled pixel.
type walk struct {
	filter, gradients, winners reg.Register
	rows                       []reg.Register // the plane's first three
}

func eachFilter(depth int, body func(walk)) {
	k := walk{gen.Base("filters"), gen.Base("gradients"), gen.Base("winners"), rowsFrom(gen.Base("plane"), gen.Int("stride"), 3)}
	gen.Repeat("filter", gen.Holding(channels), func() {
		body(k)
		ADDQ(U32(4*taps*depth), k.filter)
		ADDQ(U8(4), k.gradients)
		ADDQ(U8(2), k.winners)
	})
	gen.End()
}

// eachPixel gives body the gradient of every step'th pooled pixel from the first, and the rows of the patch that won there.
func (k walk) eachPixel(w gen.Width, label string, first, step int, body func(gradient reg.VecVirtual, patch [3]Mem)) {
	i, n, winner := gen.Holding(first*channels), gen.Length("gradients"), GP64()
	CMPQ(i, n)
	JGE(LabelRef(label + "Done"))
	Label(label)
	MOVWQZX(Mem{Base: k.winners, Index: i, Scale: 2}, winner)
	var patch [3]Mem
	for y, row := range k.rows {
		patch[y] = Mem{Base: row, Index: winner, Scale: 4}
	}
	body(w.Broadcast(Mem{Base: k.gradients, Index: i, Scale: 4}), patch)
	ADDQ(U8(step*channels), i)
	CMPQ(i, n)
	JL(LabelRef(label))
	Label(label + "Done")
}

// loadTaps loads the vector that lies offset bytes into each of the filter's taps.
func (k walk) loadTaps(w gen.Width, offset int) (vectors []reg.VecVirtual) {
	for tap := range taps {
		vectors = append(vectors, w.Load(gen.At(k.filter, tap*pixelBytes+offset)))
	}
	return vectors
}

func filterGradients(w gen.Width) {
	gen.Begin("filterGradients"+w.Name, gradientSignature)
	eachFilter(channels, func(k walk) {
		for offset := 0; offset < pixelBytes; offset += w.Bytes() {
			sums := k.loadTaps(w, offset)
			k.eachPixel(w, fmt.Sprint("pixel", offset), 0, 1, func(gradient reg.VecVirtual, patch [3]Mem) {
				for tap, sum := range sums {
					VFMADD231PS(patch[tap/3].Offset(tap%3*pixelBytes+offset), gradient, sum)
				}
			})
			for tap, sum := range sums {
				VMOVUPS(sum, gen.At(k.filter, tap*pixelBytes+offset))
			}
		}
	})
}

// greyFilterGradients reads a fourth value after each row of a patch, and ignores it.
func greyFilterGradients() {
	gen.Begin("greyFilterGradientsAVX2", gradientSignature)
	w := gen.Width{Lanes: 4, New: XMM}
	three := XMM()
	VPCMPEQD(three, three, three)
	VPSRLDQ(U8(4), three, three)
	eachFilter(1, func(k walk) {
		sums := w.Zeros(3)
		for y, sum := range sums {
			VMASKMOVPS(gen.At(k.filter, 12*y), three, sum)
		}
		k.eachPixel(w, "pixel", 0, 1, func(gradient reg.VecVirtual, patch [3]Mem) {
			for y, sum := range sums {
				VFMADD231PS(patch[y], gradient, sum)
			}
		})
		for y, sum := range sums {
			VMASKMOVPS(sum, three, gen.At(k.filter, 12*y))
		}
	})
}

// inputGradients takes the even pixels and then the odd, since neighbours' patches overlap and would wait for each other's stores.
func inputGradients(w gen.Width) {
	gen.Begin("inputGradients"+w.Name, gradientSignature)
	eachFilter(channels, func(k walk) {
		for offset := 0; offset < pixelBytes; offset += w.Bytes() {
			weights := k.loadTaps(w, offset)
			for first, label := range []string{"even", "odd"} {
				k.eachPixel(w, fmt.Sprint(label, offset), first, 2, func(gradient reg.VecVirtual, patch [3]Mem) {
					for tap, weight := range weights {
						at := patch[tap/3].Offset(tap%3*pixelBytes + offset)
						sum := w.Load(at)
						VFMADD231PS(weight, gradient, sum)
						VMOVUPS(sum, at)
					}
				})
			}
		}
	})
}
