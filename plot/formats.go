package plot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/bmp"
)

// IsImage reports whether head, the first 32 bytes or more of a file, starts as a PNG, JPEG or BMP file does.
func IsImage(head []byte) bool { return isPNG(head) || isJPEG(head) || isBMP(head) }

// HasImageExtension reports whether name ends as a PNG, JPEG or BMP file's does, in any letter case.
func HasImageExtension(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".bmp"}, strings.ToLower(filepath.Ext(name)))
}

func isPNG(head []byte) bool  { return bytes.HasPrefix(head, []byte(pngSignature)) }
func isJPEG(head []byte) bool { return bytes.HasPrefix(head, []byte("\xff\xd8\xff")) }

// isBMP also wants the length of a known header, as two letters prove little.
func isBMP(head []byte) bool {
	return len(head) >= 18 && string(head[:2]) == "BM" &&
		slices.Contains([]uint32{12, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(head[14:]))
}

// A plan says how to decode an image file that passed the cheap checks.
type plan struct {
	decode   func(io.Reader) (image.Image, error) // nil for a plain PNG
	memory   int                                  // the most that decoding allocates
	plainPNG pngOutline
}

// libraryOverhead covers a decoder's tables, window and buffers.
const libraryOverhead = 256 << 10

func inspect(file []byte) (plan, error) {
	switch {
	case len(file) == 0:
		return plan{}, ErrEmpty
	case isPNG(file):
		return inspectPNG(file)
	case isJPEG(file):
		return inspectJPEG(file)
	case isBMP(file):
		return inspectBMP(file)
	}
	return plan{}, ErrNotImage
}

func inspectPNG(file []byte) (plan, error) {
	outline, err := outlinePNG(file)
	if err != nil {
		return plan{}, err
	}
	if outline.isPlain() {
		return plan{memory: plainPNGMemory(outline), plainPNG: outline}, nil
	}
	// image/png keeps up to four samples a pixel, twice if interlaced, and two rows for each pass.
	pixelBytes := 4 * max(1, int(outline.depth)/8)
	if outline.methods != [3]byte{} {
		pixelBytes *= 2
	}
	memory := (pixelBytes+3)*outline.width*outline.height + 8*outline.rowBytes() + libraryOverhead
	return plan{decode: png.Decode, memory: memory}, nil
}

// MaxJPEGScans bounds the passes of a progressive JPEG, each of which can
// revisit every pixel for a few bytes. Encoders write about ten.
const MaxJPEGScans = 100

func inspectJPEG(file []byte) (plan, error) {
	config, err := configure(jpeg.DecodeConfig, file)
	if err != nil {
		return plan{}, err
	}
	const startOfScan, endOfImage = "\xff\xda", "\xff\xd9"
	if scans := bytes.Count(file, []byte(startOfScan)); scans > MaxJPEGScans {
		return plan{}, fmt.Errorf("%w: a JPEG of %d scans, and the limit is %d", ErrUnsupported, scans, MaxJPEGScans)
	}
	if !bytes.Contains(file, []byte(endOfImage)) {
		return plan{}, fmt.Errorf("%w: the JPEG has no end", ErrTruncated)
	}
	// Each 8x8 block takes at least a bit.
	if err := checkRoom(config.Width, config.Height, config.Width*config.Height/(64*8), len(file)); err != nil {
		return plan{}, err
	}
	// A component takes a byte a pixel, and four more if progressive. Colour may pass
	// through four bytes on its way to our three. Sides are padded to whole blocks.
	pixelBytes := 4*5 + 4 + 3
	if config.ColorModel == color.GrayModel {
		pixelBytes = 5 + 1
	}
	return plan{decode: jpegDecoder(file), memory: pixelBytes*(config.Width+32)*(config.Height+32) + libraryOverhead}, nil
}

// jpegDecoder names the cause where image/jpeg would call a sound file damaged: it looks for restart
// markers in the wrong places when a progressive file's colour is subsampled.
func jpegDecoder(file []byte) func(io.Reader) (image.Image, error) {
	return func(r io.Reader) (image.Image, error) {
		const progressiveFrame, restartInterval, firstSampling = "\xff\xc2", "\xff\xdd\x00\x04", 9
		decoded, err := jpeg.Decode(r)
		if err != nil && bytes.Contains(file, []byte(restartInterval)) {
			if _, frame, _ := bytes.Cut(file, []byte(progressiveFrame)); len(frame) > firstSampling && frame[firstSampling] != 0x11 {
				err = jpeg.UnsupportedError("progressive, with subsampled colour and restart markers; save it as a PNG or a baseline JPEG")
			}
		}
		return decoded, err
	}
}

func inspectBMP(file []byte) (plan, error) {
	config, err := configure(bmp.DecodeConfig, file)
	if err != nil {
		return plan{}, err
	}
	pixels := config.Width * config.Height
	bitsPerPixel := int(binary.LittleEndian.Uint16(file[28:]))
	if err := checkRoom(config.Width, config.Height, pixels*bitsPerPixel/8, len(file)); err != nil {
		return plan{}, err
	}
	return plan{decode: bmp.Decode, memory: (4+3)*pixels + 4*config.Width + libraryOverhead}, nil
}

func configure(decodeConfig func(io.Reader) (image.Config, error), file []byte) (image.Config, error) {
	config, err := decodeConfig(bytes.NewReader(file))
	if err != nil {
		return config, nameCause(err)
	}
	return config, checkSize(config.Width, config.Height)
}

func checkSize(width, height int) error {
	switch {
	case width < 1 || height < 1:
		return fmt.Errorf("%w: it claims to be %dx%d", ErrDamaged, width, height)
	case width > MaxWidth || height > MaxPixels/width:
		return fmt.Errorf("%w: it claims to be %dx%d, and the limits are %d pixels and %d a row", ErrTooLarge, width, height, MaxPixels, MaxWidth)
	}
	return nil
}

func checkRoom(width, height, needBytes, haveBytes int) error {
	if haveBytes < needBytes {
		return fmt.Errorf("%w: %d bytes cannot hold %dx%d pixels", ErrTruncated, haveBytes, width, height)
	}
	return nil
}

// nameCause wraps an image library's error in one of ours.
func nameCause(err error) error {
	_, oddPNG := errors.AsType[png.UnsupportedError](err)
	_, oddJPEG := errors.AsType[jpeg.UnsupportedError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return ErrTruncated
	case oddPNG || oddJPEG || errors.Is(err, bmp.ErrUnsupported):
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}
