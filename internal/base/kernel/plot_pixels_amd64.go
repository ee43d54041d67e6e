//go:build !noasm

package kernel

// The assembly takes whole vectors of output, and the twins finish the rest.
func init() {
	if !hasAVX2 {
		return
	}
	keepUpperNibbles = func(dst, src []byte) {
		n := len(dst) &^ 31
		keepUpperNibblesAVX2(dst[:n], src)
		keepUpperNibblesGo(dst[n:], src[n:])
	}
	unpackNibbles = func(dst, src []byte) {
		n := len(dst) &^ 31
		unpackNibblesAVX2(dst[:n], src)
		unpackNibblesGo(dst[n:], src[n/2:])
	}
	rgbToGrey = func(dst, rgb []byte) {
		n := len(dst) &^ 31
		rgbToGreyAVX2(dst[:n], rgb, &[3]int32{redWeight, greenWeight, blueWeight}, greyBits)
		rgbToGreyGo(dst[n:], rgb[3*n:])
	}
}
