package describe

import (
	"archive/zip"
	"bytes"
	stdpe "debug/pe"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/result"
)

const programSize = 64 << 10

var program = specimen.Sized(specimen.Benign, 3, programSize)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newDescriber(features string, wholeFiles bool) *Describer {
	options := Options{Input: input.Bytes, Layout: DefaultLayout(), WholeFiles: wholeFiles}
	return must(New(options, must(ParseFeatures(features))))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // cannot fail
	return data
}

// withCertificate gives the program a certificate table that claims a size, and holds table.
func withCertificate(claimed uint32, table []byte) []byte {
	const directoryAt = pe.OptionalOffset + 96 + 8*stdpe.IMAGE_DIRECTORY_ENTRY_SECURITY
	data := slices.Concat(program, table)
	at := pe.Parse(program).HeaderAt + directoryAt
	binary.LittleEndian.PutUint32(data[at:], programSize)
	binary.LittleEndian.PutUint32(data[at+4:], claimed)
	return data
}

func zipOf(files map[string][]byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		must(must(w.Create(name)).Write(content))
	}
	must(0, w.Close())
	return out.Bytes()
}

func TestCaveats(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want result.Caveat
	}{
		"a plain program":        {program, ""},
		"a small overlay":        {slices.Concat(program, noise(1000)), ""},
		"a large overlay":        {slices.Concat(program, noise(5000)), result.Unexplained},
		"mostly noise":           {slices.Concat(program[:1024], noise(programSize-1024)), result.Packed},
		"noise, but no program":  {noise(programSize), ""},
		"an obsolete packer":     {pe.Parse(program).WithSectionName(0, ".aspack"), result.Packed},
		"cut in a section":       {program[:programSize/2], result.Truncated},
		"cut in its certificate": {withCertificate(1000, make([]byte, 100)), result.Truncated},
		"tiny":                   {[]byte("some words"), result.Tiny},
	} {
		var r Record
		must(0, newDescriber("bytes", false).DescribeItem(t.Context(), &r, source.Item{Data: c.data}))
		if r.Caveat != c.want {
			t.Errorf("%s: got %q, want %q", name, r.Caveat, c.want)
		}
	}
}

func TestForms(t *testing.T) {
	padded := slices.Concat(program, noise(programSize))
	withAddition := pe.Parse(program).WithSection(".new", noise(programSize))
	signed := withCertificate(8192, noise(8192))
	for name, c := range map[string]struct {
		describer *Describer
		data      []byte
		signature result.Signature
		want      []int // the size of each form
	}{
		"programs lose their overlay":     {newDescriber("bytes", false), padded, "", []int{programSize}},
		"whole files are seen both ways":  {newDescriber("bytes", true), padded, "", []int{len(padded), programSize}},
		"an addition is seen both ways":   {newDescriber("bytes", false), withAddition, "", []int{len(withAddition), programSize}},
		"a trusted signature stays":       {newDescriber("ember", true), signed, result.Trusted, []int{len(signed)}},
		"an untrusted signature is lost":  {newDescriber("ember", true), signed, result.Untrusted, []int{programSize}},
		"a broken signature is lost, too": {newDescriber("ember", true), signed, result.Broken, []int{programSize}},
	} {
		var got []int
		sample := &source.Sample{Data: c.data, Size: int64(len(c.data))}
		for _, form := range must(c.describer.Forms(t.Context(), sample, c.signature)) {
			got = append(got, int(form.Size))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAWrapperOfOneFileStandsForIt(t *testing.T) {
	d := newDescriber("bytes", false)
	inner := zipOf(map[string][]byte{"a.exe": program, "README.txt": []byte("words")})
	var r Record
	must(0, d.DescribeItem(t.Context(), &r, source.Item{Data: zipOf(map[string][]byte{"inner.zip": inner})}))
	if !r.Unwrapped || r.Size != programSize || r.Type != result.PE {
		t.Errorf("got %d bytes of %s", r.Size, r.Type)
	}
	several := zipOf(map[string][]byte{"a.exe": program, "b.exe": program})
	if err := d.DescribeItem(t.Context(), &r, source.Item{Data: several}); !errors.Is(err, errSeveralFiles) {
		t.Errorf("got %v", err)
	}
}

func TestCosmeticFieldsAreMasked(t *testing.T) {
	renamed := pe.Parse(program).WithSectionName(0, ".other")
	for _, wholeFiles := range []bool{false, true} {
		var before, after Record
		d := newDescriber("header+lead", wholeFiles)
		must(0, d.DescribeItem(t.Context(), &before, source.Item{Data: program}))
		must(0, d.DescribeItem(t.Context(), &after, source.Item{Data: renamed}))
		if isSeen := !slices.Equal(before.Values, after.Values); isSeen != wholeFiles {
			t.Errorf("whole files %v: a section's name is seen: %v", wholeFiles, isSeen)
		}
	}
}
