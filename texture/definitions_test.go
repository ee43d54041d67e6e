package texture

import (
	"math"
	"math/bits"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

var (
	roundingOnly = tolerance{relative: 1e-9, absolute: 1e-9}
	stripShapes  = [][2]int{{256, 129}, {1, 33001}, {2051, 35}, {37, 900}}
)

// nearest is at, with the edge pixels standing for those just beyond them.
func (g greyGrid) nearest(x, y int) int {
	return g.at(min(max(x, 0), g.width-1), min(max(y, 0), g.height-1))
}

func TestLBPMatchesDefinition(t *testing.T) {
	roundingOnly.checkDefinition(t, "lbp", func(g greyGrid) []float64 {
		var shares [256]float64
		for i, centre := range g.pixels {
			pattern := 0
			for _, step := range [][2]int{{-1, -1}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}} {
				pattern *= 2
				if g.nearest(i%g.width+step[0], i/g.width+step[1]) >= int(centre) {
					pattern++
				}
			}
			shares[pattern] += 1 / float64(len(g.pixels))
		}
		oneArc := map[byte]bool{}
		for length := range 9 {
			for start := range 8 {
				oneArc[bits.RotateLeft8(byte(1<<length-1), start)] = true
			}
		}
		var values []float64
		other := 1.0
		for pattern, share := range shares {
			if oneArc[byte(pattern)] {
				values, other = append(values, share), other-share
			}
		}
		return append(values, other)
	}, 2000, stripShapes...)
}

func TestGLCMMatchesDefinition(t *testing.T) {
	roundingOnly.checkDefinition(t, "glcm", func(g greyGrid) (values []float64) {
		for _, step := range [][2]int{{1, 0}, {1, 1}, {0, 1}, {-1, 1}} {
			var firsts, seconds []float64
			for i, level := range g.pixels {
				if x, y := i%g.width+step[0], i/g.width+step[1]; 0 <= x && x < g.width && y < g.height {
					a, b := float64(level/16), float64(g.at(x, y)/16)
					firsts, seconds = append(firsts, a, b), append(seconds, b, a)
				}
			}
			var contrast, dissimilarity, homogeneity, energy float64
			shares, each := make([]float64, 256), 1/float64(len(firsts))
			for i, a := range firsts {
				gap := math.Abs(a - seconds[i])
				contrast, dissimilarity, homogeneity = contrast+each*gap*gap, dissimilarity+each*gap, homogeneity+each/(1+gap*gap)
				shares[int(16*a+seconds[i])] += each
			}
			for _, share := range shares {
				energy = math.Hypot(energy, share)
			}
			correlation := 1.0
			if len(firsts) > 0 && stat.Variance(firsts, nil) > 0 {
				correlation = stat.Correlation(firsts, seconds, nil)
			}
			values = append(values, contrast, dissimilarity, homogeneity, energy, correlation, stat.Entropy(shares))
		}
		return values
	}, 2000, stripShapes...)
}

func TestDWTMatchesDefinition(t *testing.T) {
	roundingOnly.checkDefinition(t, "dwt", func(g greyGrid) (values []float64) {
		width, height := g.width, g.height
		at := func(x, y int) float64 { return float64(g.at(x, y)) / 255 }
		for range dwtLevels {
			finer, lastX, lastY := at, width-1, height-1
			width, height = (width+1)/2, (height+1)/2
			coefficient := func(x, y int, across, down float64) float64 {
				right, below := min(2*x+1, lastX), min(2*y+1, lastY)
				return (finer(2*x, 2*y) + across*finer(right, 2*y) + down*finer(2*x, below) + across*down*finer(right, below)) / 2
			}
			for _, signs := range [][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
				var energy, amplitude float64
				for i := range width * height {
					c := coefficient(i%width, i/width, signs[0], signs[1])
					energy, amplitude = energy+c*c, amplitude+math.Abs(c)
				}
				values = append(values, energy/float64(width*height), amplitude/float64(width*height))
			}
			at = func(x, y int) float64 { return coefficient(x, y, 1, 1) }
		}
		return values
	}, 2000, stripShapes...)
}

// The miniature is the only step of gist and hog that depends on the picture's shape.
func TestMiniatureMatchesDefinition(t *testing.T) {
	var m miniature
	rapid.Check(t, func(t *rapid.T) {
		g := drawGrid(t, 3*stripPixels)
		if rapid.Bool().Draw(t, "squarish") {
			g = patchyGrid(1, rapid.IntRange(30, 250).Draw(t, "width"), rapid.IntRange(30, 250).Draw(t, "height"), 256)
		}
		m.draw(t.Context(), g.picture(t))
		row, column := rapid.IntRange(0, miniatureSide-1).Draw(t, "row"), rapid.IntRange(0, miniatureSide-1).Draw(t, "column")
		covered := func(i, n, small int) float64 {
			return max(0, min(float64(i+1)/float64(n)*miniatureSide, float64(small+1))-max(float64(i)/float64(n)*miniatureSide, float64(small)))
		}
		var mean float64
		for i, level := range g.pixels {
			mean += float64(level) * covered(i%g.width, g.width, column) * covered(i/g.width, g.height, row)
		}
		roundingOnly.check(t, m.pixels[row][column:column+1], []float64{mean})
	})
}
