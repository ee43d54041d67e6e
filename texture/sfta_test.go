package texture

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/malgrain/malgrain/plot"
)

var sftaTolerance = tolerance{absolute: 1e-9}

// The values in expected.json are those of Costa's MATLAB code run in Octave, empty borders aside.
func TestSFTAMatchesReference(t *testing.T) {
	sftaTolerance.checkReferences(t, "expected.json", "sfta")
}

func TestThresholdsMatchReference(t *testing.T) {
	eachReference(t, "expected.json", "thresholds", func(t *testing.T, p plot.Picture, want []float64) {
		sftaTolerance.check(t, new(sftaWork).findThresholds(t.Context(), p, 4), want)
	})
}

func TestThresholdsOfHugePicture(t *testing.T) {
	var small, huge [256]uint64
	for _, v := range patchyGrid(1, 32, 32, 256).pixels {
		small[v]++
		huge[v] += 1 << 23
	}
	got, want := make([]float64, 4), make([]float64, 4)
	otsuThresholds(got, &huge)
	otsuThresholds(want, &small)
	sftaTolerance.check(t, got, want)
}

func TestSFTAMatchesDefinition(t *testing.T) {
	for n := 2; n <= sftaMaxThresholds; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			var shapes [][2]int
			if n == 5 { // two passes of planes
				shapes = [][2]int{{256, 257}, {1, 33000}, {2049, 33}, {37, 1400}}
			}
			plain := func(g greyGrid) []float64 { return plainSFTA(g, n) }
			sftaTolerance.checkDefinition(t, fmt.Sprint("sfta", n), plain, 600, shapes...)
		})
	}
}

func plainThresholds(g greyGrid, n int) []float64 {
	var bins [257]float64
	for _, v := range g.pixels {
		bins[int(v)+1]++
	}
	moments := func(first, last int) (count, moment float64) {
		for bin := first; bin <= last; bin++ {
			count += bins[bin]
			moment += bins[bin] * float64(bin-first+1)
		}
		return count, moment
	}
	thresholds := make([]float64, n+1)
	var split func(low, high float64, a, b int)
	split = func(low, high float64, a, b int) {
		if b < a || low >= high {
			return
		}
		first, last := int(math.Ceil(low)), int(math.Ceil(high))
		total, totalMoment := moments(first, last)
		best, ties := 0.0, []float64{0}
		for bin := first; bin <= last; bin++ {
			if count, moment := moments(first, bin); 0 < count && count < total {
				gap := totalMoment*count - moment*total
				spread := gap * gap / (count * (total - count))
				if spread > best {
					best, ties = spread, nil
				}
				if spread == best {
					ties = append(ties, float64(bin-first+1))
				}
			}
		}
		level, k := low+stat.Mean(ties, nil), (a+b+1)/2
		thresholds[k] = 255 * level / 256
		split(low, level, a, k-1)
		split(level+1, high, k+1, b)
	}
	split(1, 256, 1, n)
	return thresholds[1:]
}

func plainSFTA(g greyGrid, n int) (values []float64) {
	thresholds := plainThresholds(g, n)
	for _, low := range thresholds {
		values = append(values, plainBorderValues(g, low, math.Inf(1))...)
	}
	for i := range n - 1 {
		values = append(values, plainBorderValues(g, thresholds[i], thresholds[i+1])...)
	}
	return values
}

func plainBorderValues(g greyGrid, low, high float64) []float64 {
	set := func(x, y int) bool {
		return x < 0 || y < 0 || x >= g.width || y >= g.height || low < float64(g.at(x, y)) && float64(g.at(x, y)) < high
	}
	var border [][2]int
	var greys []float64
	for i := range g.pixels {
		x, y, inner := i%g.width, i/g.width, true
		for k := range 9 {
			inner = inner && set(x+k%3-1, y+k/3-1)
		}
		if set(x, y) && !inner {
			border, greys = append(border, [2]int{x, y}), append(greys, float64(g.at(x, y)))
		}
	}
	if border == nil {
		return []float64{0, 0, 0}
	}
	var scales, counts []float64
	for side := 1; side < 2*max(g.width, g.height); side *= 2 {
		boxes := map[[2]int]bool{}
		for _, pixel := range border {
			boxes[[2]int{pixel[0] / side, pixel[1] / side}] = true
		}
		scales, counts = append(scales, -math.Log(float64(side))), append(counts, math.Log(float64(len(boxes))))
	}
	_, slope := stat.LinearRegression(scales, counts, nil, false)
	return []float64{slope, stat.Mean(greys, nil), float64(len(border))}
}
