package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var (
	program = testwrap.CodeLike
	noise   = testwrap.Noise
	gzipOf  = testwrap.GzipOf
	zipWith = testwrap.ZipWith
)

type file struct {
	name string
	data []byte
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func writeFiles(dir string, files ...file) string {
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, f.data, 0o644))
	}
	return dir
}

func zipBy(method uint16, files ...file) []byte {
	return zipWith(func(w *zip.Writer) {
		for _, f := range files {
			must(must(w.CreateHeader(&zip.FileHeader{Name: f.name, Method: method})).Write(f.data))
		}
	})
}

func zipOf(files ...file) []byte { return zipBy(zip.Deflate, files...) }

func tarOf(files ...file) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, f := range files {
		check(w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.data))}))
		must(w.Write(f.data))
	}
	check(w.Close())
	return b.Bytes()
}

// readAll returns copies of an item's samples. Its budget is so small that every request must overdraw,
// so any slip in the accounting shows as a hang or as bytes left over.
func readAll(t testing.TB, r Reader, item Item) []Sample {
	t.Helper()
	r.Budget = NewBudget(1)
	var samples []Sample
	r.Read(t.Context(), item, func(s *Sample) {
		kept := *s
		kept.Data = slices.Clone(s.Data)
		samples = append(samples, kept)
		s.Release()
	})
	if r.Budget.used != 0 {
		t.Errorf("%d bytes were never given back", r.Budget.used)
	}
	if i := slices.IndexFunc(samples, func(s Sample) bool { return s.Depth == 0 }); i < 0 || i != len(samples)-1 {
		t.Fatalf("the visit at depth 0 was number %d of %d", i, len(samples))
	}
	return samples
}

// unpack reads data as the file "a".
func unpack(t testing.TB, data []byte) (members []Sample, whole Sample) {
	t.Helper()
	samples := readAll(t, Reader{Hash: true, Archives: true}, Item{Path: "a", Data: data})
	return samples[:len(samples)-1], samples[len(samples)-1]
}

// expectMembers checks that members are exactly files, in any order.
func expectMembers(t *testing.T, members []Sample, files ...file) {
	t.Helper()
	if len(members) != len(files) {
		t.Errorf("got %d members, want %d", len(members), len(files))
	}
	for _, f := range files {
		i := slices.IndexFunc(members, func(s Sample) bool { return s.Path == "a!/"+f.name })
		if i < 0 {
			t.Errorf("%s is missing", f.name)
		} else if s := members[i]; s.Err != nil || !bytes.Equal(s.Data, f.data) || s.SHA256 != sha256.Sum256(f.data) {
			t.Errorf("%s: got %d bytes and error %v, want its %d bytes", f.name, len(s.Data), s.Err, len(f.data))
		}
	}
}

func expectArchive(t *testing.T, s Sample, ownBytes bool, err error) {
	t.Helper()
	if !s.Archive || s.OwnBytes != ownBytes || !errors.Is(s.Err, err) {
		t.Errorf("got Archive %v, OwnBytes %v, error %v; want true, %v, %v", s.Archive, s.OwnBytes, s.Err, ownBytes, err)
	}
}

func expectError(t *testing.T, s Sample, err error) {
	t.Helper()
	if !errors.Is(s.Err, err) || len(s.Data) > 0 {
		t.Errorf("%s: got error %v and %d bytes, want error %v", s.Path, s.Err, len(s.Data), err)
	}
}
