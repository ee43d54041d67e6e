package tar_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var content = []byte("some text")

func tarOf(t testing.TB, header tar.Header) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	header.Size = int64(len(content))
	headerErr := w.WriteHeader(&header)
	_, writeErr := w.Write(content)
	if err := errors.Join(headerErr, writeErr, w.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func withAttribute(value []byte) tar.Header {
	return tar.Header{Name: "a", PAXRecords: map[string]string{"SCHILY.xattr.user.a": string(value)}}
}

func TestLongNamesAndAttributesAreExplained(t *testing.T) {
	long := strings.Repeat("long/", 600) + "a"
	for _, header := range []tar.Header{{Name: long, Format: tar.FormatGNU}, {Name: long, Format: tar.FormatPAX}, withAttribute(testwrap.SmallTurnip[:300])} {
		testwrap.Open(t, tarOf(t, header)).IsExactly(t, testwrap.Files{header.Name: content})
	}
}

func TestNothingHidesBetweenMembers(t *testing.T) {
	for _, size := range []int{5 << 10, 20 << 10} {
		toy := specimen.Sized("ToyTurnip", 1, size)
		if v := testwrap.Open(t, tarOf(t, withAttribute(toy))); !v.Finds(toy) || len(v.Files) != 2 || len(v.Failed) > 0 {
			t.Errorf("an attribute of %d bytes: %d members, %v", size, len(v.Files), v.Failed)
		}
	}
	inPadding := testwrap.Patched(tarOf(t, tar.Header{Name: "a"}), 600, 'x')
	if v := testwrap.Open(t, inPadding); v.Unexplained == 0 {
		t.Errorf("a byte in the padding: %+v", v.Outcome)
	}
}

func FuzzTar(f *testing.F) { testwrap.Fuzz(f, nil, tarOf(f, withAttribute(content))) }

func TestFoldersCountAsEntries(t *testing.T) {
	var folder bytes.Buffer
	if err := tar.NewWriter(&folder).WriteHeader(&tar.Header{Name: "a/", Typeflag: tar.TypeDir}); err != nil {
		t.Fatal(err)
	}
	const perPart = 1000
	part := testwrap.GzipOf(bytes.Repeat(folder.Bytes(), perPart))
	data := bytes.Repeat(part, archive.MaxEntries/perPart+1)
	outcome := unwrap.Open(testwrap.Unlimited(), "a", archive.InMemory(data), func(archive.Member) {})
	testwrap.WantCause(t, outcome.Err, archive.ErrLimit, "folders")
}

func TestCutBetweenMembers(t *testing.T) {
	one := testwrap.CodeLike(1, 3000)
	whole := testwrap.TarOf(testwrap.Files{"one": one, "two": content})
	for _, length := range []int{512 + len(one), 512 + 3072} {
		for _, data := range [][]byte{whole[:length], testwrap.GzipOf(whole[:length])} {
			v := testwrap.Open(t, data)
			v.Has(t, testwrap.Files{"one": one})
			v.IsDamaged(t)
		}
	}
}

func TestSparseFiles(t *testing.T) {
	files := testwrap.Files{"huge": nil, "large": []byte("start"), "holes": []byte("start"), "last": []byte("end")}
	for _, format := range []string{"gnu", "pax"} {
		v := testwrap.Open(t, testwrap.ToolOutput(t, files, "sh", "-c",
			`truncate -s 64G huge && truncate -s 2000M large && truncate -s 1M holes && "$0" -Scf ../out -H $1 huge large holes last`,
			testenv.Program(t, "gtar", "tar"), format))
		v.Has(t, testwrap.Files{"holes": testwrap.Patched(make([]byte, 1<<20), 0, files["holes"]...), "last": files["last"]})
		testwrap.WantCause(t, v.Failed["huge"], archive.ErrTooLarge, "")
		testwrap.WantCause(t, v.Failed["large"], archive.ErrLimit, "sparse")
		if len(v.Files)+len(v.Failed) != len(files) || v.OwnBytes || v.Err != nil {
			t.Errorf("%s: %d members, %+v", format, len(v.Files), v.Outcome)
		}
	}
}
