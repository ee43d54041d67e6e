package malgrain_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
)

func newScanner(options malgrain.ScanOptions) *malgrain.Scanner {
	return must(malgrain.NewScanner(must(malgrain.LoadModel(modelPath)), options))
}

func trainScanner(t *testing.T, dataset string, options malgrain.TrainOptions) *malgrain.Scanner {
	return must(malgrain.NewScanner(must(malgrain.Train(t.Context(), dataset, options)), malgrain.ScanOptions{}))
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

type member struct {
	name    string
	content []byte
}

func zipped(members ...member) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		must(must(w.Create(m.name)).Write(m.content))
	}
	must(0, w.Close())
	return out.Bytes()
}

func TestForeignFilesAreUnknownUnderEveryKindOfRecipe(t *testing.T) {
	foreign := map[string][]byte{
		"empty": nil, "one byte": {'M'}, "zeros": make([]byte, 60_000), "random": randomBytes(60_000),
		"text": bytes.Repeat([]byte("A line of plain text.\n"), 3000),
	}
	for _, recipe := range []string{"default", "sfta-gda", "sfta-qda", "gabor-nb", "lbp-knn", "dwt-svm", "glcm-forest"} {
		scanner := trainScanner(t, dataset, malgrain.TrainOptions{Recipe: recipe})
		for name, content := range foreign {
			if r := scanner.Scan(t.Context(), name, content); r.Verdict != malgrain.Unknown || r.Reason == "" || r.Family != "" {
				t.Errorf("%s: %+v", recipe, r)
			}
		}
	}
}

func TestEveryResultIsWellFormed(t *testing.T) {
	scanner := newScanner(malgrain.ScanOptions{})
	rapid.Check(t, func(rt *rapid.T) {
		data := specimen.New(rapid.SampledFrom(classes).Draw(rt, "class"), rapid.Uint64().Draw(rt, "seed"))
		data = data[:len(data)-rapid.IntRange(0, len(data)-1).Draw(rt, "cut")]
		r := scanner.Scan(t.Context(), "sample", data)
		c := r.Candidates
		switch {
		case r.SHA256 != fmt.Sprintf("%x", sha256.Sum256(data)) || r.Size != int64(len(data)):
			rt.Fatalf("another sample's identity: %+v", r)
		case r.Type != "PE": // too little is left for the model to cover it
		case len(c) != 3 || c[0].Probability < c[1].Probability || c[1].Probability < c[2].Probability || math.IsNaN(c[0].Probability):
			rt.Fatalf("candidates out of order: %+v", r)
		case r.Reason == "" || r.Verdict.IsFlagged() != (r.MD5 != ""):
			rt.Fatalf("the reason or the hashes do not go with the verdict: %+v", r)
		case r.Family != "" && (r.Verdict != malgrain.Malicious || r.Family != c[0].Label):
			rt.Fatalf("the family does not go with the verdict: %+v", r)
		}
	})
}

func TestAModelWithoutABenignClassNeverSaysBenign(t *testing.T) {
	scanner := trainScanner(t, generate(t, map[string]int{"Alpha": 12, "Beta": 12}), malgrain.TrainOptions{LearnOptions: malgrain.LearnOptions{Benign: malgrain.NoBenign}})
	if r := scanner.Scan(t.Context(), "known", newFile("Alpha")); r.Family != "Alpha" {
		t.Errorf("%+v", r)
	}
	for seed := range uint64(30) {
		if r := scanner.Scan(t.Context(), "benign", specimen.New(specimen.Benign, seed)); r.Verdict != malgrain.Unknown {
			t.Errorf("%+v", r)
		}
	}
}

func TestFiveSamplesNameAFamilyAndFourDoNot(t *testing.T) {
	scanner := trainScanner(t, generate(t, map[string]int{"Alpha": 5, "Beta": 4, "Gamma": 20, "benign": 20}), malgrain.TrainOptions{})
	for class, want := range map[string]string{"Alpha": "Alpha", "Beta": ""} {
		if r := scanner.Scan(t.Context(), class, newFile(class)); r.Family != want || r.Candidates[0].Label != class {
			t.Errorf("%+v", r)
		}
	}
}

func TestAnArchiveFollowsItsMembersWithTheirGravestVerdict(t *testing.T) {
	inner := zipped(member{"a", newFile("Alpha")}, member{"e", nil})
	archive := zipped(member{"b", newFile(specimen.Benign)}, member{"in.zip", inner}, member{"none.zip", zipped()})
	want := []string{
		"out.zip!/b benign ", "out.zip!/in.zip!/a malicious Alpha", "out.zip!/in.zip!/e unknown ", "out.zip!/in.zip malicious Alpha",
		"out.zip!/none.zip unknown ", "out.zip malicious Alpha",
	}
	for _, threads := range []int{1, 8} {
		var got []string
		for r := range newScanner(malgrain.ScanOptions{Options: malgrain.Options{Threads: threads}}).Scan(t.Context(), "out.zip", archive).All() {
			got = append(got, fmt.Sprint(r.Path, " ", r.Verdict, " ", r.Family))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d threads: got %q", threads, got)
		}
	}
}

func TestArchiveVerdicts(t *testing.T) {
	alpha, benign := member{"a", newFile("Alpha")}, member{"b", newFile(specimen.Benign)}
	cleared := zipped(alpha, benign)
	scanner := newScanner(malgrain.ScanOptions{Allow: [][32]byte{sha256.Sum256(newFile("Gamma")), sha256.Sum256(cleared)}})
	for name, c := range map[string]struct {
		content []byte
		verdict malgrain.Verdict
		family  string
	}{
		"all benign":            {zipped(benign), malgrain.Benign, ""},
		"two families":          {zipped(alpha, member{"c", newFile("Beta")}), malgrain.Malicious, ""},
		"cut short":             {zipped(benign)[:500], malgrain.Error, ""},
		"malware wearing a zip": {slices.Concat(alpha.content, zipped(member{"x", []byte("x")})), malgrain.Malicious, "Alpha"},
		"a cleared member":      {zipped(member{"g", newFile("Gamma")}), malgrain.Benign, ""},
		"a cleared archive":     {cleared, malgrain.Benign, ""},
	} {
		if r := scanner.Scan(t.Context(), name, c.content); r.Verdict != c.verdict || r.Family != c.family {
			t.Errorf("%s: %s %q (%s)", name, r.Verdict, r.Family, r.Reason)
		}
	}
}

func TestAScanThatWasCutShortIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r := newScanner(malgrain.ScanOptions{}).Scan(ctx, "sample", newFile(specimen.Benign)); r.Verdict != malgrain.Error {
		t.Errorf("%+v", r)
	}
}

func TestNoResultDependsOnThreads(t *testing.T) {
	var results [][]malgrain.Result
	for _, threads := range []int{1, 5} {
		var options malgrain.TrainOptions
		options.Threads = threads
		scanner := must(malgrain.NewScanner(must(malgrain.Train(t.Context(), dataset, options)), malgrain.ScanOptions{Options: options.Options}))
		results = append(results, slices.Collect(scanner.ScanAll(t.Context(), malgrain.Walk(t.Context(), filepath.Join(dataset, "Beta")))))
	}
	if len(results[0]) != 20 || !reflect.DeepEqual(results[0], results[1]) { // the models' hashes among the rest
		t.Error("the results differ")
	}
}

func TestMaxMemberSize(t *testing.T) {
	small, large := newFile("Alpha"), make([]byte, 1<<20)
	var gzipped bytes.Buffer
	w := gzip.NewWriter(&gzipped)
	must(w.Write(large))
	must(0, w.Close())
	scanner := newScanner(malgrain.ScanOptions{MaxMemberSize: int64(len(small))})
	members := scanner.Scan(t.Context(), "zip", zipped(member{"large", large}, member{"small", small})).Members
	if members[1].Family != "Alpha" {
		t.Errorf("at the limit: %+v", members[1])
	}
	for _, r := range []malgrain.Result{members[0], scanner.Scan(t.Context(), "gz", gzipped.Bytes())} {
		if requireLine(t, []string{r.Reason}, "bytes a member"); r.Verdict != malgrain.Error {
			t.Errorf("%+v", r)
		}
	}
}
