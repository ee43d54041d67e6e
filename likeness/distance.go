package likeness

import (
	"unsafe"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// Distance is a metric on signatures: 0 for equal ones, about 0.8 for unrelated
// files, and at most 1.
func Distance(a, b *Signature) float64 { return distanceAt(gapBetween(a, b)) }

// gapBetween is the whole number behind Distance. Searches work on gaps.
// A gap is a fixed cost for each pair of unequal hashes, plus the absolute differences of the levels.
func gapBetween(a, b *Signature) int {
	_, gap := nextWithin(a, unsafe.Slice(b, 1), kernel.MaxGap)
	return gap
}

func nextWithin(query *Signature, among []Signature, limit int) (index, gap int) {
	return kernel.NextWithin((*[Size]byte)(query), among, limit)
}

// gapsPerUnit is the gap that a distance of 1 would be, were the scale linear throughout.
const gapsPerUnit = 64000

// distanceAt spends most of the range on the gaps that real files have, and
// squeezes the rest in above them. Being concave and rising, it keeps gaps a
// metric and keeps their order.
func distanceAt(gap int) float64 {
	return min(float64(gap)/gapsPerUnit, float64(9*kernel.MaxGap+gap)/(10*kernel.MaxGap))
}
