package stream_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var (
	le       = binary.LittleEndian
	one, two = testwrap.CodeLike(1, 3000), testwrap.CodeLike(2, 9000)
)

func TestCompressedFilesOfRealPrograms(t *testing.T) {
	content := slices.Concat(testwrap.CodeLike(1, 150_000), testwrap.Noise(70_000), make([]byte, 300_000))
	guest := specimen.Sized("guest", 1, 8<<10)
	files := testwrap.Files{"one": one, "two": two}
	for command, format := range map[string]string{
		"gzip": "gzip", "pigz -z": "zlib", "pigz -z -0": "zlib", "bzip2 -1": "bzip2", "zstd": "Zstandard", "zstd --no-check --long=24": "Zstandard",
		"pzstd": "Zstandard", "xz": "xz", "xz -0 -C crc32 -T2 --block-size=100k": "xz", "xz -0 -C sha256": "xz", "xz -0 -C none": "xz",
		"xz --x86 --delta=dist=2 --lzma2=preset=0": "xz",
	} {
		t.Run(command, func(t *testing.T) {
			packed := testwrap.Filtered(t, command, content)
			v := testwrap.Open(t, packed)
			v.IsExactly(t, testwrap.Files{"a": content})
			if v.Outcome != (unwrap.Outcome{Archive: true, Format: format}) {
				t.Errorf("got %+v", v.Outcome)
			}

			tarred := testwrap.Filtered(t, command, testwrap.TarOf(files))
			testwrap.Open(t, tarred).IsExactly(t, files)
			testwrap.Open(t, slices.Concat(tarred, guest)).
				HasOnly(t, testwrap.Files{"one": one, "two": two, archive.OffsetName(int64(len(tarred))): guest})

			for _, spoilt := range [][]byte{packed[:len(packed)-5], testwrap.Patched(packed, len(packed)/2, []byte("spoilt")...)} {
				v := testwrap.Open(t, spoilt)
				isChecked := len(spoilt) < len(packed) || !strings.Contains(command, " -C none") && !strings.Contains(command, "no-check")
				if isChecked && (!v.OwnBytes || !errors.Is(v.Failed["a"], archive.ErrDamaged)) {
					t.Errorf("damaged: got %v in %+v", v.Failed, v.Outcome)
				}
			}
			if format == "zlib" {
				return
			}
			small := testwrap.Filtered(t, command, one)
			testwrap.Open(t, slices.Concat(small, small)).IsExactly(t, testwrap.Files{"a": slices.Concat(one, one)})
			v = testwrap.Open(t, slices.Concat(testwrap.Noise(9), tarred, testwrap.Noise(9)))
			if len(v.Files) != 3 || !v.Finds(one) || !v.Finds(two) {
				t.Errorf("within a file: got %d members", len(v.Files))
			}
		})
	}
}

func TestXZBeyondUs(t *testing.T) {
	v := testwrap.Open(t, testwrap.Filtered(t, "xz --ia64 --lzma2", one))
	if len(v.Files)+len(v.Failed) > 0 || v.Outcome != (unwrap.Outcome{Format: "xz", Unopened: "xz"}) {
		t.Errorf("a filter: %+v; failed: %v", v.Outcome, v.Failed)
	}
	data := testwrap.Filtered(t, "xz -T1", one)
	header := data[12:24]
	header[4] = 40 // a dictionary of 4 GiB
	le.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	testwrap.WantCause(t, testwrap.Open(t, data).Failed["a"], archive.ErrLimit, "dictionary")
}

func TestTextThatStartsLikeZlibIsPlain(t *testing.T) {
	for _, text := range []string{"x^2 + y^2", "HKEY_LOCAL_MACHINE", "x\x9c" + string(testwrap.Noise(50_000)), "(S" + strings.Repeat("some words ", 5000)} {
		if v := testwrap.Open(t, []byte(text)); v.Outcome != (unwrap.Outcome{}) {
			t.Errorf("%.20q: %+v", text, v.Outcome)
		}
	}
}

func TestGzip(t *testing.T) {
	padded := slices.Concat(testwrap.GzipOf(one), testwrap.GzipOf(two), make([]byte, 600))
	testwrap.Open(t, padded).IsExactly(t, testwrap.Files{"a": slices.Concat(one, two)})

	hiding := slices.Concat(testwrap.TarOf(testwrap.Files{"one": one}), two)
	testwrap.Open(t, testwrap.GzipOf(hiding)).HasOnly(t, testwrap.Files{"one": one, "a": hiding})
}

func TestGzipWithALongName(t *testing.T) {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	w.Name = strings.Repeat("ä", 600)
	w.Comment = "a comment"
	if _, err := w.Write(one); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	testwrap.Open(t, data.Bytes()).IsExactly(t, testwrap.Files{w.Name: one})
}

func hexDump(data []byte) string {
	var text strings.Builder
	for i, line := range slices.Collect(slices.Chunk(data, 16)) {
		fmt.Fprintf(&text, "%08X % X\r\n", 0x401000+16*i, line)
	}
	return text.String()
}

func TestHexDump(t *testing.T) {
	dump := hexDump(one)
	for name, text := range map[string]string{
		"CRLF": dump, "LF": strings.ReplaceAll(dump, "\r", ""), "unknown bytes": strings.ReplaceAll(dump, " 00", " ??"),
		"lower case": strings.ToLower(dump), "no last line end": strings.TrimSpace(dump), "blank lines": "\r\n" + dump + "\r\n\r\n",
		"byte order mark": "\ufeff" + dump, "trailing spaces": strings.ReplaceAll(dump, "\r", " \r"),
	} {
		t.Run(name, func(t *testing.T) {
			testwrap.Open(t, []byte(text)).IsExactly(t, testwrap.Files{"a": one})
		})
	}
	testwrap.WantCause(t, testwrap.Open(t, []byte(dump+"00402000 4G\r\n")).Failed["a"], archive.ErrDamaged, "line 189")
	if testwrap.Open(t, []byte(dump[:58]+"is how the program starts.")).Archive {
		t.Error("a text that quotes one line was opened")
	}
}

func BenchmarkHexDump(b *testing.B) {
	data := []byte(hexDump(testwrap.Noise(1 << 20)))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		testwrap.Open(b, data)
	}
}
