package triage

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/result"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipOf(members ...string) string { return string(specimen.Zip(members...)) }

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
		tree := scan.Visit(t.Context(), s, item, func(*judge.File) *file { return &file{BatchFile: new(result.BatchFile)} })
		filesIn(tree, nil)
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
	want := [][]string{{"b2", "b1"}, {"missing"}, {"a.zip!/a2", "a1"}, {"app.apk"}, {"a.zip!/empty"}, {"allowed.zip"}}
	requireGroups(t, batch.Groups, want)
}

func requireGroups(t *testing.T, groups []result.Group, want [][]string) {
	t.Helper()
	got := slice.Map(groups, func(g result.Group) []string {
		return slice.Map(g.Files, func(f *result.BatchFile) string { return f.Path })
	})
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the groups are %q, want %q", got, want)
	}
}

func TestRankGoesByVerdictThenFindingsThenScore(t *testing.T) {
	fileOf := func(path string, verdict result.Verdict, score float64, findings ...result.FindingName) *result.BatchFile {
		r := result.Result{Path: path, Verdict: verdict, Denied: path == "denied"}
		if score > 0 {
			r.MalwareProbability = &score
		}
		r.Findings = slice.Map(findings, func(name result.FindingName) result.Finding { return result.Finding{Name: name} })
		return &result.BatchFile{Result: r}
	}
	groupOf := func(files ...*result.BatchFile) result.Group { return result.Group{Files: files} }
	groups := []result.Group{
		groupOf(fileOf("no score", result.Suspicious, 0)),
		groupOf(fileOf("low", result.Suspicious, 0.91)),
		groupOf(fileOf("high", result.Suspicious, 0.97)),
		groupOf(fileOf("mild finding", result.Suspicious, 0.92, result.Macro)),
		groupOf(fileOf("grave finding", result.Suspicious, 0, result.Macro, result.DisguisedName)),
		groupOf(fileOf("third", result.Unknown, 0.99), fileOf("second", result.Suspicious, 0.8), fileOf("first", result.Suspicious, 0.9)),
		groupOf(fileOf("malicious", result.Malicious, 0.9)),
		groupOf(fileOf("denied", result.Malicious, 0)),
	}
	rank(groups)
	requireGroups(t, groups, [][]string{
		{"denied"}, {"malicious"}, {"first", "second", "third"}, {"grave finding"}, {"mild finding"}, {"high"}, {"low"}, {"no score"},
	})
}

func runOn(t *testing.T, files ...string) *result.Batch {
	var items []source.Item
	for pair := range slices.Chunk(files, 2) {
		items = append(items, source.Item{Path: pair[0], Data: []byte(pair[1])})
	}
	return must(Run(t.Context(), modelless(), slices.Values(items), Options{MaxDistance: 0.65}))
}

func documentOf(text string, more ...string) string {
	template := strings.Repeat("<w:style>The same in every letter.</w:style>", 500)
	parts := []string{"[Content_Types].xml", "<Types/>", "word/document.xml", "<document>" + text + "</document>", "word/styles.xml", "<s>" + template + "</s>"}
	return zipOf(append(parts, more...)...)
}

func TestOnlyProgramsAreGroupedAndADocumentHidesNone(t *testing.T) {
	alpha := program("Alpha", 1)
	batch := runOn(t,
		"a.docx", documentOf("Dear Ann"),
		"b.docx", documentOf("Dear Bob"),
		"c.docx", documentOf("Dear Cy", "word/embeddings/tool.bin", alpha),
		"tool.exe", alpha+"x",
	)
	requireGroups(t, batch.Groups, [][]string{{"c.docx!/word/embeddings/tool.bin", "tool.exe"}, {"c.docx"}, {"a.docx"}, {"b.docx"}})
	if batch.Groups[2].Files[0].IsTeachable || !batch.Groups[0].Files[0].IsTeachable {
		t.Error("a first model is to learn from programs, and from nothing else")
	}
}

func TestThePartsAroundAProgramTakeNoLineOfTheirOwn(t *testing.T) {
	embedded := documentOf("Inner", "word/embeddings/tool.bin", program("Alpha", 1))
	batch := runOn(t, "a.docx", documentOf("Outer", "word/embeddings/b.docx", embedded))
	requireGroups(t, batch.Groups, [][]string{{"a.docx!/word/embeddings/b.docx!/word/embeddings/tool.bin"}, {"a.docx"}})
}

func TestEveryResultIsInOneGroup(t *testing.T) {
	inner := zipOf("letter.docx", documentOf("Hello"), "invoice.pdf.exe", program("Beta", 1))
	mail := "From: a@example.com\r\nSubject: Hello\r\n\r\nSome words.\r\n"
	batch := runOn(t, "outer.zip", zipOf("inner.zip", inner, "empty", ""), "note.eml", mail)
	var got, want []string
	for _, item := range batch.Results {
		for r := range item.All() {
			want = append(want, r.Path)
		}
	}
	for _, g := range batch.Groups {
		got = append(got, g.Files[0].Path)
		got = append(got, slice.Map(g.Files[0].Related, func(r result.Result) string { return r.Path })...)
	}
	if gravest := []string{"outer.zip!/inner.zip!/invoice.pdf.exe", "outer.zip!/inner.zip", "outer.zip"}; !slices.Equal(got[:3], gravest) {
		t.Errorf("the first group has %q, want %q", got[:3], gravest)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the groups have %q, want %q", got, want)
	}
}
