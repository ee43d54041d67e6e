//go:build !noasm

package kernel

import "testing"

func TestNetworkWithoutAVX512(t *testing.T) {
	if !hasAVX512 {
		t.Skip("the other tests take this path")
	}
	hasAVX512, product, filterGradients, inputGradients = false, productAVX2.product, filterGradientsAVX2, inputGradientsAVX2
	defer func() {
		hasAVX512, product, filterGradients, inputGradients = true, productAVX512.product, filterGradientsAVX512, inputGradientsAVX512
	}()
	TestConvolutionMatchesTwin(t)
	TestProductMatchesTwin(t)
	t.Run("filters", TestFilterKernelsEqualTwins)
	t.Run("octaves", TestAcrossOctavesEqualsTwin)
}
