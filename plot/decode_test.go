package plot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// saves returns the fixtures in a folder of testdata/saves, by path.
func saves(t testing.TB, folder string) map[string][]byte {
	paths, _ := filepath.Glob(filepath.Join("testdata", "saves", folder, "*.*"))
	if len(paths) == 0 {
		t.Fatalf("no fixtures in %q", folder)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		files[path] = readFile(t, path)
	}
	return files
}

func TestEverySaveDecodesTheSame(t *testing.T) {
	const width, height = 19, 13
	twoLevel := noise(width * height)
	for i, b := range twoLevel {
		twoLevel[i] = b / 128 * 255
	}
	var decoder Decoder
	for folder, want := range map[string][]byte{"grey": noise(width * height), "colour": noise(width * height * 3), ".": twoLevel} {
		for path, file := range saves(t, folder) {
			tolerance := 0
			if filepath.Ext(path) == ".jpg" {
				tolerance = 4
			}
			near := func(a, b byte) bool { return int(max(a, b)-min(a, b)) <= tolerance }
			p, err := decoder.Decode(file)
			if err != nil || p.Width != width || p.Height != height || !slices.EqualFunc(samplesOf(p), want, near) {
				t.Errorf("%s differs (%v)", path, err)
			}
			if !IsImage(file[:32]) || !HasImageExtension(path) {
				t.Errorf("%s is not recognised", path)
			}
		}
	}
}

// The fixture is a gradient, saved by cjpeg -progressive -restart 1.
func TestAJPEGThatWeCannotReadIsNotCalledDamaged(t *testing.T) {
	_, err := Decode(readFile(t, "testdata/progressive-restarts.jpg"))
	if !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "restart markers") {
		t.Error(err)
	}
}

func TestNotImages(t *testing.T) {
	for _, text := range []string{"", "BM", "BMW has made motorcycles since 1923.", "MZ\x90\x00", "\x89PNG"} {
		if IsImage([]byte(text)) {
			t.Errorf("%q is an image", text)
		}
	}
	if HasImageExtension("a.png.exe") || HasImageExtension("png") || !HasImageExtension("A.JPEG") {
		t.Error("wrong about an extension")
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	var decoder Decoder
	for path, file := range saves(t, "colour") {
		for n := 18; n < len(file); n++ {
			if _, err := decoder.Decode(file[:n]); !errors.Is(err, ErrTruncated) {
				t.Errorf("%s cut to %d of %d bytes: %v", path, n, len(file), err)
				break
			}
		}
	}
}

func TestFalseClaimsAreRefusedAtOnce(t *testing.T) {
	claimingPNG := func(width, height int) []byte {
		return assemblePNG(pngHeader{width: width, height: height, depth: 8}, deflated(make([]byte, 100)))
	}
	claimingBMP := func(width, height uint32) []byte {
		file := readFile(t, "testdata/saves/colour/pillow-plain.bmp")
		binary.LittleEndian.PutUint64(file[18:], uint64(height)<<32|uint64(width))
		return file
	}
	claimingJPEG := func(side uint16, extraScans int) []byte {
		file := readFile(t, "testdata/saves/colour/pillow-progressive.jpg")
		binary.BigEndian.PutUint32(file[bytes.Index(file, []byte("\xff\xc2"))+5:], uint32(side)<<16|uint32(side))
		return append(file, bytes.Repeat([]byte("\xff\xda"), extraScans)...)
	}
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"empty":                {nil, ErrEmpty},
		"text":                 {[]byte("hello"), ErrNotImage},
		"a billion rows":       {claimingPNG(1, 1e9), ErrTooLarge},
		"too wide":             {claimingPNG(MaxWidth+1, 1), ErrTooLarge},
		"no rows":              {claimingPNG(1, 0), ErrDamaged},
		"more than PNG holds":  {claimingPNG(1<<14, 1<<14), ErrTruncated},
		"huge BMP":             {claimingBMP(1<<20, 1<<20), ErrTooLarge},
		"more than BMP holds":  {claimingBMP(1<<14, 1<<14), ErrTruncated},
		"huge JPEG":            {claimingJPEG(65535, 0), ErrTooLarge},
		"more than JPEG holds": {claimingJPEG(1<<14, 0), ErrTruncated},
		"endless scans":        {claimingJPEG(16, MaxJPEGScans), ErrUnsupported},
	} {
		var err error
		if n := allocated(func() { _, err = Decode(c.file) }); !errors.Is(err, c.want) || n > 100<<10 || DecodedSize(c.file) != 0 {
			t.Errorf("%s: %v after allocating %d bytes, want %v", name, err, n, c.want)
		}
	}
}

func TestDecodedSizeBoundsMemory(t *testing.T) {
	bounds := image.Rect(0, 0, 701, 703)
	encodeJPEG := func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
	for _, m := range []image.Image{image.NewGray(bounds), image.NewGray16(bounds), image.NewNRGBA(bounds), image.NewNRGBA64(bounds)} {
		for name, encode := range map[string]func(io.Writer, image.Image) error{"PNG": png.Encode, "BMP": bmp.Encode, "JPEG": encodeJPEG} {
			var file bytes.Buffer
			err := encode(&file, m)
			if err != nil {
				t.Fatal(err)
			}
			if n, bound := allocated(func() { _, err = Decode(file.Bytes()) }), DecodedSize(file.Bytes()); err != nil || n > bound {
				t.Errorf("%T as %s takes %d bytes, bound %d (%v)", m, name, n, bound, err)
			}
		}
	}
}

func TestDecoderKeepsOnlySmallBuffers(t *testing.T) {
	var decoder Decoder
	for side, kept := range map[int]bool{500: true, 3000: false} {
		file := assemblePNG(pngHeader{width: side, height: side, depth: 8}, deflated(make([]byte, side*(side+1))))
		if _, err := decoder.Decode(file); err != nil {
			t.Fatal(err)
		}
		if n := allocated(func() { _, _ = decoder.Decode(file) }); (n < int64(side*side)) != kept {
			t.Errorf("decoding %dx%[1]d again allocates %d bytes", side, n)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, folder := range []string{".", "grey", "colour"} {
		for _, file := range saves(f, folder) {
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		size := DecodedSize(file)
		if size > 16<<20 {
			t.Skip("slow")
		}
		if p, err := Decode(file); err == nil && (len(samplesOf(p)) == 0 || int64(p.Len()) > size) {
			t.Fatalf("%d samples in at most %d bytes", p.Len(), size)
		}
	})
}
