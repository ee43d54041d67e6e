package pdf_test

import (
	"bytes"
	"compress/lzw"
	"compress/zlib"
	"encoding/ascii85"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func encoded(data []byte, newWriter func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := newWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func deflated(data []byte) []byte {
	return encoded(data, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) })
}

func inLZW(data []byte) []byte {
	return encoded(data, func(w io.Writer) io.WriteCloser { return lzw.NewWriter(w, lzw.MSB, 8) })
}

func inRuns(data []byte) (out []byte) {
	for run := range slices.Chunk(data, 4) {
		if len(run) == 4 && bytes.Count(run, run[:1]) == 4 {
			out = append(out, 257-4, run[0])
		} else {
			out = append(append(out, byte(len(run)-1)), run...)
		}
	}
	return out
}

// predicted gives each row of 16 bytes as its difference from the row above.
func predicted(data []byte) (out []byte) {
	above := make([]byte, 16)
	for row := range slices.Chunk(data, 16) {
		out = append(out, 2)
		for i, b := range row {
			out = append(out, b-above[i])
		}
		above = row
	}
	return out
}

// pdfOf returns a PDF of one stream, and where that starts.
func pdfOf(entries string, stream []byte) (pdf []byte, at int64) {
	pdf = fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj<</Length %d%s>>stream\r\n", len(stream), entries)
	return slices.Concat(pdf, stream, []byte("\nendstream endobj\n%%EOF")), int64(len(pdf))
}

func TestProgramUnderEveryFilter(t *testing.T) {
	toy := testwrap.Turnip
	wrongSum := deflated(toy)
	wrongSum[len(wrongSum)-1]++
	for entries, stream := range map[string][]byte{
		"/Filter/FlateDecode":                                deflated(toy),
		"/Filter/Fl":                                         wrongSum,
		"/Filter/Fl/Length 5":                                deflated(toy),
		"/Filter[/Fl/AHx/Fl]":                                deflated(hex.AppendEncode(nil, deflated(toy))),
		"/F#69lter/ASCII85Decode":                            append(encoded(toy, ascii85.NewEncoder), "~>"...),
		"/Filter/RunLengthDecode":                            inRuns(toy),
		"/Filter/LZW/DecodeParms<</EarlyChange 0>>":          inLZW(toy),
		"/Filter/Fl/DecodeParms<</Predictor 12/Columns 16>>": deflated(predicted(toy)),
		"/Filter/Fl" + strings.Repeat(" ", 32<<10-50):        deflated(toy),
	} {
		pdf, at := pdfOf(entries, stream)
		testwrap.Open(t, pdf).Has(t, testwrap.Files{archive.OffsetName(at): toy})
	}
}

func TestProgramLateInLargeStream(t *testing.T) {
	const padding = 5 << 20
	pdf, at := pdfOf("/Filter/Fl", deflated(append(make([]byte, padding), testwrap.Turnip...)))
	v := testwrap.Open(t, pdf)
	if v.Files[archive.OffsetName(at)+"!/"+archive.OffsetName(padding)] == nil {
		t.Errorf("%d members, %+v", len(v.Files), v.Outcome)
	}
}

func TestPDFOfManyPagesIsPlain(t *testing.T) {
	pdf, _ := pdfOf("/Filter/Fl", deflated([]byte("BT (Hello) Tj ET")))
	if v := testwrap.Open(t, bytes.Repeat(pdf, 50_000)); v.Archive {
		t.Errorf("%+v", v.Outcome)
	}
}

func TestOverlapIsRefused(t *testing.T) {
	for _, piece := range []string{"1 0 obj(", "1 0 obj<</Filter/AHx>>stream\n", "1 0 obj<<>>%"} {
		v := testwrap.Open(t, []byte("%PDF-1.4\n"+strings.Repeat(piece, 100_000)))
		testwrap.WantCause(t, v.Err, archive.ErrLimit, "overlap")
	}
}

func TestInputAfterAStreamIsUnexplained(t *testing.T) {
	stream := deflated(testwrap.CodeLike(1, 3000))
	sound, _ := pdfOf("/Filter/FlateDecode", stream)
	longer, _ := pdfOf("/Filter/FlateDecode", append(stream, testwrap.Noise(500)...))
	if a, b := testwrap.Open(t, sound).Unexplained, testwrap.Open(t, longer).Unexplained; a != 0 || b < 500 {
		t.Errorf("%d bytes of a sound stream, and %d of one with 500 more", a, b)
	}
}

func FuzzPDF(f *testing.F) {
	objects, _ := pdfOf("/N 1/First 4/Filter/RL", inRuns([]byte("2 0 <</F(a)/EF<</F 1 0 R>>>>")))
	rows, _ := pdfOf("/Filter[/LZW/A85]/DecodeParms[<</Predictor 12/Columns 16/Colors 1/EarlyChange 0>>]", inLZW([]byte("\x04MZ")))
	locked, _ := pdfOf("/Encrypt<</V 4/R 4/O("+strings.Repeat("o", 48)+")/U("+strings.Repeat("u", 48)+")>>", nil)
	testwrap.Fuzz(f, objects[:9], objects, rows, locked)
}
