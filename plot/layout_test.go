package plot

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestDrawFollowsTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, l := files.Draw(t, "file"), layouts.Draw(t, "layout")
		original := slices.Clone(data)
		got, err := l.Draw(data, int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}

		samples, width := slices.Clone(data), l.Width
		if width == 0 {
			width = widthBySize(int64(len(data)))
		}
		if l.MaxBytes > 0 && int(l.MaxBytes) < len(samples) {
			samples = samples[:l.MaxBytes]
		}
		for len(samples)%(width*l.Channels) != 0 {
			samples = append(samples, 0)
		}
		if l.Bits == 4 {
			for i, b := range samples {
				samples[i] = b / 16 * 17
			}
		}
		want, _ := NewPicture(width, len(samples)/width/l.Channels, l.Channels, samples)
		if l.resizes() {
			want = Resize(want, l.Resize[0], l.Resize[1])
		}
		if !samePicture(got, want) || !bytes.Equal(data, original) {
			t.Fatal("the picture differs, or the file changed")
		}
	})
}

func TestWidthFollowsTheWholeFile(t *testing.T) {
	widths := []int{32, 64, 128, 256, 384, 512, 768, 1024}
	for i, limit := range []int64{10, 30, 60, 100, 200, 500, 1000} {
		for size, want := range map[int64]int{limit<<10 - 1: widths[i], limit << 10: widths[i+1]} {
			if p, err := (Layout{Channels: 1, MaxBytes: 1}).Draw([]byte{1}, size); err != nil || p.Width != want {
				t.Errorf("%d bytes are %d wide, want %d (%v)", size, p.Width, want, err)
			}
		}
	}
}

func TestDrawCopiesNothing(t *testing.T) {
	data := make([]byte, 1<<20+1)
	if n := testing.AllocsPerRun(1, func() { _, _ = Layout{Channels: 3, Bits: 4}.Draw(data, int64(len(data))) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestDrawRefuses(t *testing.T) {
	for want, c := range map[error]struct {
		layout Layout
		size   int
	}{
		ErrEmpty:     {Layout{Channels: 1}, 0},
		ErrBadLayout: {Layout{}, 1},
		ErrTooLarge:  {Layout{Channels: 1, Width: 1, Resize: [2]int{8, 8}}, MaxResizeRows + 1},
	} {
		if _, err := c.layout.Draw(make([]byte, c.size), int64(c.size)); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

var goodLayouts = map[string]Layout{
	`{}`:                                  {Channels: 1},
	`{"channels": 3, "bits": 8}` + "\r\n": {Channels: 3},
	"\xef\xbb\xbf" + `{"width": 9}`:       {Channels: 1, Width: 9},
	"\xff\xfe{\x00}\x00":                  {Channels: 1},
	"\xfe\xff\x00{\x00}":                  {Channels: 1},
	`{"bits":4,"max_bytes":5000000000}`:   {Channels: 1, Bits: 4, MaxBytes: 5e9},
	`{"resize": [3, 4], "width": null}`:   {Channels: 1, Resize: [2]int{3, 4}},
}

func TestParseLayout(t *testing.T) {
	for text, want := range goodLayouts {
		if got, err := ParseLayout([]byte(text)); err != nil || got != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		``: "JSON object", `null`: "JSON object", `[1]`: "JSON object", `{`: "EOF", `{}{}`: "follows", `{}]`: "follows",
		`{"chanels": 1}`: "chanels", `{"channels": 0}`: "channels", `{"channels": 2}`: "channels",
		`{"width": "9"}`: ": width", `{"width": 1.5}`: ": width", `{"width": -1}`: "width", `{"width": 1048577}`: "width",
		`{"bits": 2}`: "bits", `{"max_bytes": -1}`: "max_bytes",
		`{"resize": 9}`: "resize", `{"resize": []}`: "resize", `{"resize": [9]}`: "resize", `{"resize": [9, 9, 3]}`: "resize",
		`{"resize": [9, 0]}`: "resize", `{"resize": [9, 4097]}`: "resize",
		"{}" + strings.Repeat(" ", maxLayoutBytes): "longer",
	} {
		if _, err := ParseLayout([]byte(text)); !errors.Is(err, ErrBadLayout) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q gives %v, want a word on %q", text, err, cause)
		}
	}
}

func FuzzParseLayout(f *testing.F) {
	for text := range goodLayouts {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		layout, err := ParseLayout(text)
		if err != nil {
			return
		}
		saved, _ := json.Marshal(layout)
		if again, err := ParseLayout(saved); err != nil || again != layout {
			t.Fatalf("%s reads back as %v, %v", saved, again, err)
		}
	})
}

func TestLoadLayout(t *testing.T) {
	rgb224, err := LoadLayout("RGB224")
	if err != nil || rgb224.String() != "rgb224" {
		t.Fatalf("got %v, %v", rgb224, err)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, LayoutFile)
	if _, err := LoadLayout(path); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "nataraj") {
		t.Errorf("a missing file gives %v", err)
	}
	if _, err := LoadLayout(dir); !errors.Is(err, ErrBadLayout) {
		t.Errorf("a folder gives %v", err)
	}
	if err := os.WriteFile(path, []byte(rgb224.Inert().String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := LoadLayout(path); err != nil || got != (Layout{Channels: 3, Width: 224, Bits: 4, Resize: [2]int{224, 224}}) {
		t.Errorf("got %v, %v", got, err)
	}
}
