package structure_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/result"
)

// toy is a harmless program.
var toy = specimen.New(specimen.Benign, 1)

// A want is a verdict, and the gravest finding if there is to be one.
type want struct {
	verdict result.Verdict
	finding result.FindingName
}

var (
	benign  = want{verdict: result.Benign}
	unknown = want{verdict: result.Unknown}
)

func grave(name result.FindingName) want { return want{result.Suspicious, name} }
func mild(name result.FindingName) want  { return want{result.Unknown, name} }

// scanOf scans with no model.
func scanOf(t testing.TB, name string, data []byte, passwords ...string) result.Result {
	t.Helper()
	var options scan.Options
	options.Passwords = passwords
	scanner, err := scan.New(nil, options)
	if err != nil {
		t.Fatal(err)
	}
	return scanner.Scan(t.Context(), input.Item{Path: name, Data: data})
}

func (w want) check(t testing.TB, name string, data []byte, passwords ...string) {
	t.Helper()
	r := scanOf(t, name, data, passwords...)
	hasFinding := slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Name == w.finding })
	if r.Verdict != w.verdict || w.finding == "" && len(r.Findings) > 0 || w.finding != "" && !hasFinding {
		t.Errorf("%q is %s with %v (%s), want %v", name, r.Verdict, r.Findings, r.Reason, w)
	}
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type parts = map[string]string

// zipWith returns a zip, which may be nil, with parts added or replaced.
func zipWith(t testing.TB, original []byte, changes parts) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	if r, err := zip.NewReader(bytes.NewReader(original), int64(len(original))); err == nil {
		for _, file := range r.File {
			if _, isChanged := changes[file.Name]; !isChanged {
				_ = w.Copy(file)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, changes[name])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// mailWith returns a mail with a body of text and of HTML, and an attachment unless name is empty.
func mailWith(html, name string, attachment []byte) []byte {
	mail := []byte("From: a@example.invalid\r\nTo: b@example.invalid\r\nSubject: Hello\r\nMIME-Version: 1.0\r\n" +
		"Content-Type: multipart/mixed; boundary=B\r\n\r\n--B\r\nContent-Type: text/plain\r\n\r\nThe password is turnip42 today.\r\n" +
		"--B\r\nContent-Type: text/html\r\n\r\n" + html + "\r\n")
	if name != "" {
		mail = fmt.Appendf(mail, "--B\r\nContent-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=%q\r\n"+
			"Content-Transfer-Encoding: base64\r\n\r\n%s\r\n", name, base64.StdEncoding.EncodeToString(attachment))
	}
	return append(mail, "--B--\r\n"...)
}

// pdfWith returns a PDF of one page, with further entries in its catalogue and in its page, and further objects from 4 on.
func pdfWith(catalogue, page string, more ...string) []byte {
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R" + catalogue + ">>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]" + page + ">>",
	}, more...)
	pdf := []byte("%PDF-1.7\n")
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(pdf))
		pdf = fmt.Appendf(pdf, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(pdf, "%strailer\n<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, len(pdf))
}

// pdfAttaching returns a PDF with a file attached.
func pdfAttaching(name string, content []byte) []byte {
	return pdfWith("/Names<</EmbeddedFiles<</Names[(a) 4 0 R]>>>>", "", "<</Type/Filespec/F("+name+")/EF<</F 5 0 R>>>>",
		fmt.Sprintf("<</Filter/ASCIIHexDecode/Length %d>>stream\n%x\nendstream", 2*len(content), content))
}
