package media

import (
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func zeros(count int) string { return strings.Repeat("\x00", count) }

// smallest has a file of each format for which Go has no writer.
var smallest = map[string]string{
	"icon":                  "\x00\x00\x01\x00\x01\x00" + zeros(8) + "\x02\x00\x00\x00\x16\x00\x00\x00ab",
	"EMF":                   "\x01\x00\x00\x00\x2c\x00\x00\x00" + zeros(32) + " EMF\x0e\x00\x00\x00\x08\x00\x00\x00",
	"WMF":                   "\x01\x00\x09\x00\x00\x03" + zeros(12) + "\x04\x00\x00\x00\x03\x01\x08\x00\x03\x00\x00\x00\x00\x00",
	"HEIC":                  "\x00\x00\x00\x0cftypheic\x00\x00\x00\x01mdat\x00\x00\x00\x00\x00\x00\x00\x12ab",
	"Ogg":                   strings.Repeat("OggS"+zeros(22)+"\x02\x01\x02abc", 2),
	"MP3":                   "ID3\x03\x00\x00\x00\x00\x00\x02ab\xff\xf3\x14\x00" + zeros(20) + "TAG" + zeros(125),
	"WOFF":                  "wOFFtrue\x00\x00\x00\x0eab",
	"placeable WMF":         wmfPlaceable + zeros(18+18) + "\x03\x00\x00\x00\x00\x00",
	"JPEG with filling":     "\xff\xd8\xff\xff\xda\x00\x02a\xff\x00b\xff\xd0c\xff\xd9",
	"BMP of no stated size": "BM" + zeros(8) + "\x26\x00\x00\x00" + zeros(4) + "\x01\x00\x00\x00\xfe\xff\xff\xff\x01\x00\x18\x00" + zeros(8) + "rgb.rgb.",
	"TIFF of tiles": "MM\x00*\x00\x00\x00\x08\x00\x02" + "\x01\x44\x00\x03\x00\x00\x00\x01\x00\x26\x00\x00" +
		"\x01\x45\x00\x03\x00\x00\x00\x01\x00\x02\x00\x00" + zeros(4) + "ab",
	"TIFF with Exif": "MM\x00*\x00\x00\x00\x08\x00\x01" + "\x87\x69\x00\x04\x00\x00\x00\x01\x00\x00\x00\x1a" + zeros(4) + zeros(6),
}

func TestLength(t *testing.T) {
	for name, file := range smallest {
		if length, err := Length([]byte(file + "and more")); length != len(file) || err != nil {
			t.Errorf("%s: %d of %d, %v", name, length, len(file), err)
		}
		if _, err := Length([]byte(file[:len(file)-1])); err == nil {
			t.Errorf("%s passes when it is cut short", name)
		}
	}
}

func TestWhatOnlyStartsLikeMediaIsDamaged(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	for name, file := range map[string]string{
		"a font with no head":     "OTTO" + zeros(8),
		"a tag with no sound":     "ID3\x03" + zeros(6) + "Hello",
		"a frame of layer I":      "\xff\xff\x14\x00" + zeros(999),
		"a frame with no rate":    "\xff\xf3\x1c\x00" + zeros(999),
		"a frame with no bits":    "\xff\xf3\x06\x00" + zeros(999),
		"a box of a huge size":    "\x00\x00\x00\x01ftyp" + strings.Repeat("\xff", 8),
		"a PNG with no end":       png + zeros(4) + "IDATCRC.",
		"an end that holds bytes": png + "\x00\x00\x00\x01IENDaCRC.",
		"a TIFF in a circle":      "MM\x00*\x00\x00\x00\x08\x00\x00\x00\x00\x00\x08",
	} {
		if _, err := Length([]byte(file)); !errors.Is(err, errDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzLength(f *testing.F) {
	for _, file := range smallest {
		f.Add([]byte(file))
	}
	for _, format := range formats {
		f.Add([]byte(zeros(format.offset) + format.magic + "\x08\x00\x00\x00\x01" + zeros(40)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if length, _ := Length(data); length < 0 || length > len(data) {
			t.Errorf("%d of %d", length, len(data))
		}
	})
}

func TestCompressedTextInAPNGMustBeText(t *testing.T) {
	compressed := func(start string) string {
		var out strings.Builder
		w := zlib.NewWriter(&out)
		fmt.Fprint(w, start, rand.New(rand.NewPCG(1, 1)).Perm(500))
		w.Close()
		return out.String()
	}
	const plain, international = "zTXtkey\x00\x00", "iTXtkey\x00\x01\x00en\x00key\x00"
	for chunk, want := range map[string]error{
		plain + compressed("words"):          nil,
		international + compressed("words"):  nil,
		plain + compressed("MZ\x00"):         errForeign,
		international + compressed("MZ\x00"): errForeign,
	} {
		file := binary.BigEndian.AppendUint32([]byte("\x89PNG\r\n\x1a\n"), uint32(len(chunk)-4))
		file = append(file, chunk+"CRC.\x00\x00\x00\x00IENDCRC."...)
		if _, err := Length(file); !errors.Is(err, want) {
			t.Errorf("%q: got %v", chunk[:4], err)
		}
	}
}
