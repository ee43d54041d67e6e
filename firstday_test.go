package malgrain_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

// These tests hold what a new user gets, with EMBER2024's three models, to its targets on real harmless files.

func firstDayScanner(t *testing.T) *malgrain.Scanner {
	if testing.Short() {
		t.Skip("slow")
	}
	var models []*malgrain.Model
	for _, kind := range []string{"PE", "ELF", "PDF"} {
		models = append(models, must(malgrain.LoadModel(testenv.Shared(t, "ember/EMBER2024_"+kind+".model"))))
	}
	return must(malgrain.NewMultiScanner(models, malgrain.ScanOptions{}))
}

// shares returns that of each verdict among the files of some types under dir, or among all if no type is given.
func shares(t *testing.T, s *malgrain.Scanner, dir string, types ...malgrain.FileType) map[malgrain.Verdict]float64 {
	counts, total := map[malgrain.Verdict]float64{}, 0.0
	for r := range s.ScanAll(t.Context(), malgrain.Walk(t.Context(), dir)) {
		if types == nil || slices.Contains(types, r.Type) {
			counts[r.Verdict]++
			total++
		}
	}
	if total < 100 {
		t.Fatalf("only %v files were scanned in %s", total, dir)
	}
	for verdict := range counts {
		counts[verdict] /= total
	}
	return counts
}

func TestOrdinaryDocumentsAreCleared(t *testing.T) {
	scanner, dir := firstDayScanner(t), testenv.Documents(t)
	if got := shares(t, scanner, dir); got[malgrain.Suspicious] > 0.01 || got[malgrain.Malicious] > 0 {
		t.Errorf("all: got %v", got)
	}
	if got := shares(t, scanner, dir, "PDF", "OLE", "DOCX", "XLSX", "PPTX", "PNG", "JPEG", "GIF", "SVG"); got[malgrain.Benign] < 0.92 {
		t.Errorf("PDFs, Office files and pictures: got %v", got)
	}
}

func TestHarmlessProgramsAreNotConvicted(t *testing.T) {
	if got := shares(t, firstDayScanner(t), testenv.Benign(t)); got[malgrain.Malicious] > 0 || got[malgrain.Suspicious] > 0.02 {
		t.Errorf("got %v", got)
	}
}

func TestHelloWorldIsNotConvicted(t *testing.T) {
	scanner, dir := firstDayScanner(t), t.TempDir()
	writeFile(t, filepath.Join(dir, "main.go"), []byte("package main\n\nfunc main() { println(\"Hello, world\") }\n"))
	build := exec.Command(testenv.Program(t, "go"), "build", "-ldflags=-s -w -H=windowsgui", "-o", "hello.exe", "main.go")
	build.Dir = dir
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64")
	must(build.Output())
	if r := scanner.ScanFile(t.Context(), filepath.Join(dir, "hello.exe")); r.Verdict == malgrain.Malicious || r.Judge != "EMBER2024" {
		t.Errorf("got %+v", r)
	}
}

func TestACopiedSignatureChangesNoScoreAndClearsNothing(t *testing.T) {
	scanner := firstDayScanner(t)
	var donor *pe.File
	must(0, filepath.WalkDir(testenv.Benign(t), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data := must(os.ReadFile(path))
		signature, _ := facts.Verify(data)
		if signature != result.Trusted {
			return nil
		}
		donor = pe.Parse(data)
		return fs.SkipAll
	}))
	plain := newFile("Alpha")
	plain = append(plain, make([]byte, -len(plain)&7)...) // a table starts at a multiple of 8
	before := scanner.Scan(t.Context(), "plain", plain)
	after := scanner.Scan(t.Context(), "signed", pe.Parse(plain).WithCertificateOf(donor))
	if !after.Verdict.IsFlagged() || *after.Opinions[0].Score != *before.Opinions[0].Score {
		t.Errorf("%+v became %+v", before, after)
	}
}
