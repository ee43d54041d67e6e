package plot

import (
	"bytes"
	"errors"
	"image/png"
	"io"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
)

func TestAFileAndItsPlotGiveTheSamePicture(t *testing.T) {
	var decoder Decoder
	rapid.Check(t, func(t *rapid.T) {
		data, l := files.Draw(t, "file"), layouts.Draw(t, "layout")
		drawn, _ := l.Draw(data, int64(len(data)))
		var saved bytes.Buffer
		if err := drawn.WritePNG(&saved); err != nil {
			t.Fatal(err)
		}
		if decoded, err := decoder.Decode(saved.Bytes()); err != nil || !samePicture(decoded, drawn) {
			t.Fatalf("Decode differs (%v)", err)
		}
		outline, _ := outlinePNG(saved.Bytes())
		if l.Bits == 4 && drawn.Channels == 1 && !l.resizes() && outline.depth != 4 {
			t.Fatalf("an inert plot has %d bits", outline.depth)
		}
		if decoded, err := png.Decode(&saved); err != nil || !samePicture(fromImage(decoded, new([]byte)), drawn) {
			t.Fatalf("image/png differs (%v)", err)
		}
	})
}

// A disk fails once it has taken room bytes.
type disk struct{ room int }

func (d *disk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestWritePNGReportsAFullDisk(t *testing.T) {
	p, _ := NewPicture(500, 500, 1, noise(500*500))
	var whole bytes.Buffer
	if err := p.WritePNG(&whole); err != nil {
		t.Fatal(err)
	}
	for _, room := range []int{0, 20, 100_000, whole.Len() - 20, whole.Len() - 1} {
		if err := p.WritePNG(&disk{room}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("with room for %d bytes: %v", room, err)
		}
	}
	if err := p.WritePNG(&disk{whole.Len()}); err != nil {
		t.Errorf("after those failures: %v", err)
	}
}

func BenchmarkWritePNG(b *testing.B) {
	data := specimen.Sized(specimen.Benign, 1, 200<<10)
	for name, l := range map[string]Layout{"8-bit": {Channels: 1}, "4-bit": {Channels: 1, Bits: 4}} {
		b.Run(name, func(b *testing.B) {
			p, _ := l.Draw(data, int64(len(data)))
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_ = p.WritePNG(io.Discard)
			}
		})
	}
}
