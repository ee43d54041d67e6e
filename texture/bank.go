package texture

import (
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// The size of the bank that the paper pictures, which is that of the descriptor gabor40.
const (
	bankScales       = 5
	BankOrientations = 8
)

// GaborBank draws the filters of the descriptor gabor40, scale by scale. It sets only Filter, Wavelength and Angle.
func GaborBank() []GaborFigure {
	var bank []GaborFigure
	for scale := range bankScales {
		for turn := range BankOrientations {
			f := GaborFigure{Wavelength: gaborWavelength(scale, bankScales), Angle: 180 * float64(turn) / BankOrientations}
			f.Filter = filterPicture(f.Wavelength, f.Angle, gaborReach)
			bank = append(bank, f)
		}
	}
	return bank
}

// filterPicture draws a filter's weights with zero as middle grey, up to reach pixels from its middle.
func filterPicture(wavelength, degrees float64, reach int) plot.Picture {
	down, across := math.Sincos(degrees * math.Pi / 180)
	cosX := gaborFactor(wavelength, across, false)
	cosY := gaborFactor(wavelength, down, false)
	sinX := gaborFactor(wavelength, across, true)
	sinY := gaborFactor(wavelength, down, true)
	peak := cosX.Taps[0] * cosY.Taps[0]
	var grey []byte
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			weight := tapAt(cosX, x)*tapAt(cosY, y) - tapAt(sinX, x)*tapAt(sinY, y)
			grey = append(grey, byte(136+119*weight/peak))
		}
	}
	p, _ := plot.NewPicture(2*reach+1, 2*reach+1, 1, grey) // the sizes agree
	return p
}

// tapAt returns a filter's weight at a distance from its middle, to either side.
func tapAt(f kernel.Filter, at int) float32 {
	distance := max(at, -at)
	switch {
	case distance >= len(f.Taps):
		return 0
	case f.Odd && at < 0:
		return -f.Taps[distance]
	}
	return f.Taps[distance]
}
