//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		convolveRow, greyFilterGradients = convolveRowVectors, greyFilterGradientsAVX2
		filterGradients, inputGradients = filterGradientsAVX2, inputGradientsAVX2
	}
	if hasAVX512 {
		filterGradients, inputGradients = filterGradientsAVX512, inputGradientsAVX512
	}
}

func convolveRowVectors(dst []float32, winners []uint16, in Planes, filters []float32, first int) {
	grey, deep := convolveRow1AVX2, convolveRow16AVX2
	if hasAVX512 && len(dst)%(4*Channels) == 0 { // it takes four windows at a time
		grey, deep = convolveRow1AVX512, convolveRow16AVX512
	}
	row := deep
	if in.Depth == 1 {
		row = grey
	}
	row(dst, winners, in.Values[first:], filters, first, in.stride(), in.size(), in.Count)
}
