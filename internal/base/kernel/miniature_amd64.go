//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		logRow, gradients = logRowAVX2, gradientsAVX2
	}
}
