package pdf_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

// pdfOf compresses each stream, and returns where the last one starts.
func pdfOf(lineBreak string, streams ...[]byte) (pdf []byte, last int64) {
	pdf = []byte("%PDF-1.4" + lineBreak)
	for i, content := range streams {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(content)
		_ = w.Close()
		pdf = fmt.Appendf(pdf, "%d 0 obj<</Filter/FlateDecode/Length %d>>stream%s", i+1, packed.Len(), lineBreak)
		last = int64(len(pdf))
		pdf = slices.Concat(pdf, packed.Bytes(), []byte(lineBreak+"endstream"+lineBreak+"endobj"+lineBreak))
	}
	return pdf, last
}

var pdfPage = []byte("BT (Hello) Tj ET")

func TestProgramInPDF(t *testing.T) {
	for _, lineBreak := range []string{"\n", "\r\n"} {
		pdf, at := pdfOf(lineBreak, pdfPage, testwrap.Turnip[2000:], testwrap.Turnip)
		v := testwrap.Open(t, pdf)
		if v.Has(t, testwrap.Files{archive.OffsetName(at) + "!/a": testwrap.Turnip}); len(v.Files) != 2 || !v.OwnBytes || v.Err != nil {
			t.Errorf("%d members, %+v", len(v.Files), v.Outcome)
		}
	}
}

func TestPDFOfManyPagesIsPlain(t *testing.T) {
	pdf, _ := pdfOf("\n", pdfPage)
	if v := testwrap.Open(t, bytes.Repeat(pdf, 50_000)); v.Archive {
		t.Errorf("%+v", v.Outcome)
	}
}

func FuzzPDF(f *testing.F) {
	pdf, _ := pdfOf("\n", pdfPage, []byte("MZ"))
	testwrap.Fuzz(f, pdf[:9], pdf)
}
