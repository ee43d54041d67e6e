package triage

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/scan"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// zipOf takes each member's name, and then its content.
func zipOf(members ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(members, 2) {
		must(must(w.Create(pair[0])).Write([]byte(pair[1])))
	}
	must(0, w.Close())
	return out.String()
}

func program(class string, seed uint64) string { return string(specimen.New(class, seed)) }

func modelless(lists ...input.ListEntry) *scan.Scanner {
	return must(scan.New(nil, scan.Options{Lists: lists}))
}

func TestAnItemStandsForTheSampleThatTrainingWouldRead(t *testing.T) {
	a, b := program("Alpha", 1), program("Beta", 2)
	s, d := modelless(), &describe.Describer{Options: describe.Options{Input: input.Bytes, Layout: describe.DefaultLayout()}}
	for name, content := range map[string]string{
		"plain": a, "host": a + b, "one": zipOf("a", a), "nested": zipOf("z", zipOf("a", a)), "two": zipOf("a", a, "b", b),
		"clutter": zipOf("a", a, "README.txt", "words"), "apk": zipOf("AndroidManifest.xml", "x", "classes.dex", a), "zipped host": zipOf("h", a+b),
	} {
		item := source.Item{Path: name, Data: []byte(content)}
		var record describe.Record
		want := ""
		if d.DescribeItem(t.Context(), &record, item) == nil {
			want = hex.EncodeToString(record.SHA256[:])
		}
		tree := scan.Visit(t.Context(), s, item, func(*judge.File) *File { return new(File) })
		appendFiles(nil, tree, false)
		got := ""
		if learnt := learntFrom(tree, true); learnt != nil {
			got = learnt.SHA256
		}
		if got != want {
			t.Errorf("%s stands for %q, want %q", name, got, want)
		}
	}
}

func TestEachFileHasOneGroupAndTheGravestComesFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	denied, allowed := program("Beta", 4), zipOf("hidden", program("Alpha", 9))
	for name, content := range map[string]string{
		"a1": program("Alpha", 1), "a.zip": zipOf("a2", program("Alpha", 1)+"x", "empty", ""), "b1": denied + "x", "b2": denied,
		"allowed.zip": allowed, "app.apk": zipOf("AndroidManifest.xml", "x", "part", "words"),
	} {
		must(0, os.WriteFile(name, []byte(content), 0o666))
	}
	deniedSum, allowedSum := sha256.Sum256([]byte(denied)), sha256.Sum256([]byte(allowed))
	s := modelless(input.ListEntry{Deny: true, Hash: deniedSum[:]}, input.ListEntry{Hash: allowedSum[:]})
	batch := must(Run(t.Context(), s, source.Walk(t.Context(), append(must(filepath.Glob("*")), "missing")), Options{MaxDistance: 0.25}))
	var got [][]string
	for _, g := range batch.Groups {
		var paths []string
		for _, f := range g.Files {
			paths = append(paths, f.Path)
		}
		got = append(got, paths)
	}
	want := [][]string{{"b2", "b1"}, {"missing"}, {"a.zip!/a2", "a1"}, {"app.apk"}, {"a.zip!/empty"}, {"allowed.zip"}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the groups are %q, want %q", got, want)
	}
}
