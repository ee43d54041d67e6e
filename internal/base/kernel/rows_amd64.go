//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		dots, panelDots, panelDistances, scaledExp = dotsAVX2, panelDotsAVX2, panelDistancesAVX2, scaledExpAVX2
		standardise, addDeviations, weightedDistance = standardiseAVX2, addDeviationsAVX2, weightedDistanceAVX2
		groupDistances, bandProducts, subtractBandSquares = groupDistancesAVX2, bandProductsAVX2, subtractBandSquaresAVX2
	}
}
