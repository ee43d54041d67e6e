package kernel

import "encoding/binary"

// The weights of MATLAB's rgb2gray, in units of 2^-greyBits. They round as
// the real numbers do for all 2^24 colours.
const (
	redWeight   = 1253829
	greenWeight = 2462237
	blueWeight  = 478238
	greyBits    = 22
)

var (
	keepUpperNibbles = keepUpperNibblesGo
	unpackNibbles    = unpackNibblesGo
	rgbToGrey        = rgbToGreyGo
)

// KeepUpperNibbles sets dst[i] to src[i]>>4 * 17 for all of src. dst may be src.
func KeepUpperNibbles(dst, src []byte) { keepUpperNibbles(dst[:len(src)], src) }

// UnpackNibbles fills dst with the 4-bit values in src, upper half first, each times 17.
func UnpackNibbles(dst, src []byte) { unpackNibbles(dst, src[:(len(dst)+1)/2]) }

// RGBToGrey writes a grey level for each pixel of rgb. dst may start where rgb does.
func RGBToGrey(dst, rgb []byte) { rgbToGrey(dst[:len(rgb)/3], rgb) }

func keepUpperNibblesGo(dst, src []byte) {
	i := 0
	for ; i+16 <= len(src); i += 16 {
		in, out := (*[16]byte)(src[i:i+16]), (*[16]byte)(dst[i:i+16])
		a, b := binary.LittleEndian.Uint64(in[:])&(0xf0*everyByte), binary.LittleEndian.Uint64(in[8:])&(0xf0*everyByte)
		binary.LittleEndian.PutUint64(out[:], a|a>>4)
		binary.LittleEndian.PutUint64(out[8:], b|b>>4)
	}
	for ; i < len(src); i++ {
		dst[i] = src[i] >> 4 * 17
	}
}

func unpackNibblesGo(dst, src []byte) {
	i := 0
	for ; i+8 <= len(dst); i += 8 {
		x := uint64(binary.LittleEndian.Uint32(src[i/2:]))
		x = (x | x<<16) & 0x0000ffff0000ffff
		x = (x | x<<8) & evenBytes
		binary.LittleEndian.PutUint64(dst[i:], (x>>4|x<<8)&(0x0f*everyByte)*17)
	}
	for ; i < len(dst); i++ {
		dst[i] = src[i/2] << (i % 2 * 4) >> 4 * 17
	}
}

func rgbToGreyGo(dst, rgb []byte) {
	for i := range dst {
		pixel := rgb[3*i : 3*i+3]
		dst[i] = byte((redWeight*int(pixel[0]) + greenWeight*int(pixel[1]) + blueWeight*int(pixel[2]) + 1<<(greyBits-1)) >> greyBits)
	}
}
