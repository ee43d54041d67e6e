package plot

import (
	"bytes"
	"compress/zlib"
	"errors"
	"image/png"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
)

func deflated(lines []byte) []byte {
	var stream bytes.Buffer
	w := zlib.NewWriter(&stream)
	_, _ = w.Write(lines)
	_ = w.Close()
	return stream.Bytes()
}

// assemblePNG makes a chunk of each piece of image data.
func assemblePNG(header pngHeader, pieces ...[]byte) []byte {
	file := bytes.NewBufferString(pngSignature)
	_, _ = chunkWriter{file, "IHDR"}.Write(header.marshal())
	for _, piece := range pieces {
		_, _ = chunkWriter{file, "IDAT"}.Write(piece)
	}
	_, _ = chunkWriter{file, "IEND"}.Write(nil)
	return file.Bytes()
}

var plainForms = []pngHeader{{depth: 8, colour: pngGrey}, {depth: 4, colour: pngGrey}, {depth: 8, colour: pngRGB}}

// noisyLines returns the stored rows of a picture, with every filter among them.
func noisyLines(header pngHeader) []byte {
	lines := noise(header.height * (1 + header.rowBytes()))
	for line := range slices.Chunk(lines, 1+header.rowBytes()) {
		line[0] %= 5
	}
	return lines
}

func TestPlainPNGEqualsImagePNG(t *testing.T) {
	var decoder Decoder
	rapid.Check(t, func(t *rapid.T) {
		header := rapid.SampledFrom(plainForms).Draw(t, "form")
		header.width, header.height = rapid.IntRange(1, 400).Draw(t, "width"), rapid.IntRange(1, 400).Draw(t, "height")
		stream := deflated(noisyLines(header))
		cut := rapid.IntRange(0, len(stream)-1).Draw(t, "cut")
		file := assemblePNG(header, stream[:cut], stream[cut:])
		want, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := decoder.Decode(file); err != nil || !samePicture(got, fromImage(want, new([]byte))) {
			t.Fatalf("differs (%v)", err)
		}
	})
}

func TestPlainPNGNamesDamage(t *testing.T) {
	header := pngHeader{width: 9, height: 9, depth: 8}
	lines := noisyLines(header)
	stream := deflated(lines)
	flipped := func(data []byte, at int) []byte {
		data = slices.Clone(data)
		data[at] ^= 0x40
		return data
	}
	var decoder Decoder
	for _, c := range []struct {
		file  []byte
		want  error
		cause string
	}{
		{flipped(assemblePNG(header, stream), 60), ErrDamaged, "chunk fails"},
		{assemblePNG(header, flipped(stream, len(stream)-1)), ErrDamaged, "data fails"},
		{assemblePNG(header, flipped(stream, 0)), ErrDamaged, "zlib header"},
		{assemblePNG(header, deflated(flipped(lines, 0))), ErrDamaged, "filter"},
		{assemblePNG(header, deflated(append(lines, 0))), ErrDamaged, "more pixel data"},
		{assemblePNG(header, deflated(lines[:len(lines)-1])), ErrTruncated, ""},
		{assemblePNG(header, stream[:len(stream)-1]), ErrTruncated, ""},
		{assemblePNG(header), ErrTruncated, "no pixel data"},
	} {
		if _, err := decoder.Decode(c.file); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %v and %q", err, c.want, c.cause)
		}
		if _, err := decoder.Decode(assemblePNG(header, stream)); err != nil {
			t.Errorf("a sound file after %q: %v", c.cause, err)
		}
	}
}

// FuzzPlainPNG wraps its input in sound chunks, and if asked in a sound zlib stream, to get past the checksums.
func FuzzPlainPNG(f *testing.F) {
	for form, header := range plainForms {
		header.width, header.height = 21, 12
		f.Add(byte(form), byte(21), byte(12), true, noisyLines(header))
		f.Add(byte(form), byte(21), byte(12), false, deflated(noisyLines(header)))
	}
	var decoder Decoder
	f.Fuzz(func(t *testing.T, form, width, height byte, compress bool, data []byte) {
		header := plainForms[int(form)%len(plainForms)]
		header.width, header.height = int(width), int(height)
		if compress {
			data = deflated(data)
		}
		file := assemblePNG(header, data)
		got, err := decoder.Decode(file)
		want, wantErr := png.Decode(bytes.NewReader(file))
		if wantErr != nil && strings.Contains(wantErr.Error(), "too much pixel data") {
			return // it says so of bytes after the zlib stream too, but only past its read-ahead
		}
		if (err == nil) != (wantErr == nil) || err == nil && !samePicture(got, fromImage(want, new([]byte))) {
			t.Fatalf("differs: %v against %v", err, wantErr)
		}
	})
}

// BenchmarkDecode sets Decode beside image/png.
func BenchmarkDecode(b *testing.B) {
	data := specimen.Sized(specimen.Benign, 1, 200<<10)
	for _, l := range []Layout{presets[0].layout, presets[1].layout} {
		p, _ := l.Draw(data, int64(len(data)))
		var plot, saved bytes.Buffer
		_ = p.WritePNG(&plot)
		m, _ := png.Decode(&plot)
		_ = png.Encode(&saved, m) // with filters, as other programs save it
		file := saved.Bytes()
		var decoder Decoder
		_, _ = decoder.Decode(file)
		for name, decode := range map[string]func(){
			"Decoder":   func() { _, _ = decoder.Decode(file) },
			"image-png": func() { _, _ = png.Decode(bytes.NewReader(file)) },
		} {
			b.Run(l.String()+"/"+name, func(b *testing.B) {
				for b.Loop() {
					decode()
				}
			})
		}
	}
}
