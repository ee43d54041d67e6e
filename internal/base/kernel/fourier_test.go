package kernel

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestFourierOfImpulse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.IntRange(0, GridSide-1).Draw(t, "x"), rapid.IntRange(0, GridSide-1).Draw(t, "y")
		var impulse, got, want ComplexGrid
		impulse[0][FourierPlace(y)][FourierPlace(x)] = 1
		Fourier(&got, &impulse)
		for u := range GridSide {
			for v := range GridSide {
				sin, cos := math.Sincos(-2 * math.Pi * float64(u*x+v*y) / GridSide)
				want[0][u][v], want[1][u][v] = float32(cos), float32(sin)
			}
		}
		requireNearGrids(t, &got, &want, 1e-6)
	})
}

func TestFourierKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var z, got, want ComplexGrid
		for i, b := range drawPlanes(t, 2*GridSide*GridSide) {
			z[i%2][i/2/GridSide][i/2%GridSide] = float32(b)/128 - 1
		}
		WeighGrid(&got, &z, &z[1])
		weighGridGo(&want, &z, &z[1])
		requireNearGrids(t, &got, &want, 0)

		transposeGrid(&got[0], &z[0])
		transposeGridGo(&want[0], &z[0])
		requireNearGrids(t, &got, &want, 0)

		for row := range GridSide {
			AddMagnitudes(&got[0][row], &z, row)
			addMagnitudesGo(&want[0][row], &z, row)
		}
		requireNearGrids(t, &got, &want, 1e-6)

		plan := fourierPlan()
		butterflies(&got, &plan.rows, &plan.twiddles)
		butterfliesGo(&want, &plan.rows, &plan.twiddles)
		requireNearGrids(t, &got, &want, 1e-4)
	})
}

func requireNearGrids(t *rapid.T, got, want *ComplexGrid, tolerance float64) {
	for part := range want {
		for y := range GridSide {
			requireNearFloats(t, got[part][y][:], want[part][y][:], tolerance)
		}
	}
}
