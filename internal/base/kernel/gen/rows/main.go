// Command rows generates the kernels that classifiers run over rows of numbers.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!noasm")
	declareMasks()
	dots()
	panelKernel("panelDotsAVX2", 1, 4, addProduct)
	panelKernel("panelDistancesAVX2", 1, 4, addSquaredGap)
	panelKernel("groupDistancesAVX2", 6, 2, addSquaredGap)
	bandKernel("bandProductsAVX2", storeProducts)
	bandKernel("subtractBandSquaresAVX2", subtractSquares)
	scaledExp()
	standardise()
	addDeviations()
	weightedDistance()
	Generate()
}

// total returns a register whose first lane is the sum of v's four.
func total(v reg.VecVirtual) reg.VecVirtual {
	sum := XMM()
	VEXTRACTF128(U8(1), v, sum)
	VADDPD(v.AsX(), sum, sum)
	VHADDPD(sum, sum, sum)
	return sum
}
