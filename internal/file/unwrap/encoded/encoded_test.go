package encoded_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/encoded"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var toy = specimen.Sized("ToyTurnip", 1, 8<<10)

func inBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func wrapped(text string, width int, separator string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), width)), []byte(separator)))
}

func numbers(format string, data []byte) string {
	var text strings.Builder
	for _, b := range data {
		fmt.Fprintf(&text, format, b)
	}
	return text.String()
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func TestForms(t *testing.T) {
	text := inBase64(toy)
	for form, file := range map[string]string{
		"string":               "$a = '" + text + "'",
		"data URI":             `<a href="data:a/b;base64,` + inBase64(testwrap.RAROf("a", toy)) + `">`,
		"disk image":           "atob('" + inBase64(testwrap.ISOOf(t, testwrap.Files{"a": toy})) + "')",
		"compressed":           inBase64(gzipped(toy)),
		"certutil":             "-----BEGIN CERTIFICATE-----\r\n" + wrapped(text, 64, "\r\n") + "\r\n-----END CERTIFICATE-----",
		"joined strings":       `s = "` + wrapped(text, 100, "\" +\n    \"") + `";`,
		"batch file":           "echo " + wrapped(text, 76, " >>a.txt\r\necho ") + " >>a.txt",
		"XML":                  `<a b="` + wrapped(text, 76, "&#xA;") + `"/>`,
		"JSON":                 `{"a":"` + strings.ReplaceAll(wrapped(text, 76, `\n`), "/", `\/`) + `"}`,
		"URL alphabet":         base64.RawURLEncoding.EncodeToString(toy),
		"UTF-16":               "\xff\xfe" + string(utf16le.Bytes("$a = '"+wrapped(text, 76, "\r\n")+"'")),
		"indented":             "a:\n" + strings.Repeat(" ", 60) + text,
		"after a picture":      "\xff\xd8\xff" + string(noise(5000)) + "xy" + text,
		"after another run":    inBase64(noise(9000)) + "\n" + text,
		"after a wrapped run":  wrapped(inBase64(noise(9000)), 76, "\n") + "\n\n" + wrapped(text, 76, "\n"),
		"RTF":                  `{\rtf1{\*\objdata ` + wrapped(hex.EncodeToString(append([]byte("\x01\x05Package"), toy...)), 77, "\r\n") + "}}",
		"hex":                  `s = "` + numbers("%02X", toy) + `"`,
		"hex with spaces":      "<" + numbers("%02x ", toy) + ">",
		"hex in an array":      "{" + numbers("0x%x, ", toy) + "}",
		"hex with backslashes": `"` + numbers(`\x%02x`, toy) + `"`,
	} {
		if v := testwrap.Open(t, []byte(file)); !v.Finds(toy) || !v.OwnBytes || len(v.Failed) > 0 {
			t.Errorf("%s: got %q and %+v; failed: %v", form, slices.Sorted(maps.Keys(v.Files)), v.Outcome, v.Failed)
		}
	}
}

// The offsets are drawn around the end of the first chunk, and the longest run spans several.
func TestARunIsFoundOnceAndWhole(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		program := specimen.Sized("ToyTurnip", 1, rapid.SampledFrom([]int{2048, 20_000, 20_001, 400_001}).Draw(r, "size"))
		at := 256<<10 + rapid.IntRange(-100, 100).Draw(r, "offset")
		run := wrapped(inBase64(program), rapid.IntRange(48, 3000).Draw(r, "width"), "\n")
		v := testwrap.Open(t, []byte(strings.Repeat(".", at)+run+"'"))
		if len(v.Files) != 1 || !bytes.Equal(v.Files[archive.OffsetName(int64(at))], program) {
			r.Fatalf("got %q", slices.Sorted(maps.Keys(v.Files)))
		}
	})
}

func TestOtherRunsAreNoMembers(t *testing.T) {
	for _, file := range []string{
		inBase64(noise(50_000)), hex.EncodeToString(noise(50_000)), inBase64(gzipped([]byte(numbers("%d,", noise(5000))))),
		inBase64(append([]byte("MZ"), noise(5000)...)), strings.Repeat("A", 1<<20), strings.Repeat(" ", 1<<20), numbers("%d, ", toy),
	} {
		if v := testwrap.Open(t, []byte(file)); v.Archive {
			t.Errorf("%.20q: %+v", file, v.Outcome)
		}
	}
}

func FuzzSearch(f *testing.F) {
	small := testwrap.SmallTurnip[:300]
	testwrap.Fuzz(f, nil, []byte(wrapped(inBase64(small), 64, "\"+\"")), []byte(numbers("0x%x,", small)), []byte("\xff\xfe"+string(utf16le.Bytes(inBase64(small)))))
}

func BenchmarkSearch(b *testing.B) {
	const size = 1 << 20
	for name, data := range map[string][]byte{
		"random":      noise(size),
		"prose":       bytes.Repeat([]byte("A judge takes a sample and gives an opinion, or abstains.\n"), size/58),
		"one picture": []byte(wrapped(inBase64(noise(size)), 76, "\n")),
		"many icons":  []byte(wrapped(inBase64(noise(size)), 2100, "=\",\n\"")),
	} {
		b.Run(name, func(b *testing.B) {
			a := &archive.Archive{Session: testwrap.Unlimited(), Content: archive.InMemory(data)}
			a.IsProgramOrArchive = func([]byte) bool { return false }
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_ = encoded.Search(a, archive.Span{End: a.Content.Size})
			}
		})
	}
}
