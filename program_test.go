package malgrain_test

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func TestWhatIsAttachedToAProgramDoesNotHideIt(t *testing.T) {
	malware, benign := newFile("Alpha"), newFile(specimen.Benign)
	program, host, filler := pe.Parse(malware), pe.Parse(benign), bytes.Repeat(benign[1024:], 8)
	edited := map[string][]byte{
		"zeros appended":        slices.Concat(malware, make([]byte, 10*len(malware))),
		"random bytes appended": slices.Concat(malware, randomBytes(4*len(malware))),
		"benign bytes appended": slices.Concat(malware, filler),
		"a padded section":      program.WithLongerSection(make([]byte, 4*len(malware))),
		"a benign section":      program.WithSection(".data2", filler),
		"behind a program":      slices.Concat(benign, malware),
		"inside a program":      host.WithSection(".data2", malware),
	}
	for _, wholeFiles := range []bool{false, true} {
		var options malgrain.TrainOptions
		options.WholeFiles = wholeFiles
		scanner := trainScanner(t, dataset, options)
		for name, data := range edited {
			if r := scanner.Scan(t.Context(), name, data); r.Verdict != malgrain.Malicious {
				t.Errorf("%s, with whole files %v: %s (%s)", name, wholeFiles, r.Verdict, r.Reason)
			}
		}
		if r := scanner.Scan(t.Context(), "noise", slices.Concat(benign, randomBytes(8*len(benign)))); r.Verdict != malgrain.Unknown {
			t.Errorf("a benign program with noise appended is %s", r.Verdict)
		}
	}
}

func TestAClassifierDoesNotSeeWhatTheLoaderIgnores(t *testing.T) {
	var options malgrain.TrainOptions
	options.Recipe = "header+lead-ensemble"
	scanner, malware := trainScanner(t, dataset, options), newFile("Alpha")
	other := slices.Clone(newFile(specimen.Benign))
	copy(other[64:], "another stub")
	edited := pe.Parse(malware).WithLabelsOf(pe.Parse(other))
	before, after := scanner.Scan(t.Context(), "a", malware), scanner.Scan(t.Context(), "b", edited)
	if bytes.Equal(malware, edited) || len(before.Candidates) == 0 || !slices.Equal(before.Candidates, after.Candidates) {
		t.Errorf("%v became %v", before.Candidates, after.Candidates)
	}
}

func TestAWrapperIsUnknownUnlessItIsACopyOfMalware(t *testing.T) {
	wrap := func(class string, seed uint64) []byte {
		stub := specimen.Sized(class, seed, 64<<10)
		copy(stub[8000:], "Inno Setup")
		return slices.Concat(stub, []byte("Inno Setup Setup Data (6.0.0)"), randomBytes(32<<10))
	}
	dir, known := generate(t, map[string]int{"Alpha": 30, specimen.Benign: 30}), wrap("Alpha", 1)
	writeFile(t, filepath.Join(dir, "Alpha", "setup.exe"), known)
	scanner := trainScanner(t, dir, malgrain.TrainOptions{})
	for _, data := range [][]byte{wrap("Alpha", 2), wrap(specimen.Benign, 2)} {
		if r := scanner.Scan(t.Context(), "new", data); r.Verdict != malgrain.Unknown || !strings.Contains(r.Reason, "Inno Setup") || r.MalwareProbability != nil {
			t.Errorf("got %+v", r)
		}
	}
	known[len(known)/2]++
	if r := scanner.Scan(t.Context(), "copy", known); r.Verdict != malgrain.Malicious {
		t.Errorf("a near-copy: %+v", r)
	}
}

func TestTrainingSeesTheFileInsideAWrapper(t *testing.T) {
	plain, wrapped := generate(t, map[string]int{"Alpha": 6, specimen.Benign: 6}), t.TempDir()
	for _, path := range must(filepath.Glob(filepath.Join(plain, "*", "*"))) {
		writeFile(t, filepath.Join(wrapped, must(filepath.Rel(plain, path))), zipped(member{"sample", must(os.ReadFile(path))}))
	}
	var notes []string
	var options malgrain.TrainOptions
	options.Note = func(note string) { notes = append(notes, note) }
	got := trainScanner(t, wrapped, options).Scan(t.Context(), "new", newFile("Alpha"))
	want := trainScanner(t, plain, malgrain.TrainOptions{}).Scan(t.Context(), "new", newFile("Alpha"))
	if requireLine(t, notes, "12 "); !slices.Equal(got.Candidates, want.Candidates) {
		t.Errorf("got %v, want %v", got.Candidates, want.Candidates)
	}
}

func TestSeveralModels(t *testing.T) {
	train := func(family string) *malgrain.Model {
		return must(malgrain.Train(t.Context(), generate(t, map[string]int{family: 30, specimen.Benign: 30}), malgrain.TrainOptions{}))
	}
	notes := t.TempDir()
	for i := range 40 {
		class, line := []string{"Rant", specimen.Benign}[i%2], []string{"WRONG!!! ", "all is well, "}[i%2]
		writeFile(t, filepath.Join(notes, class, string(rune('A'+i))), []byte(strings.Repeat(line+string(rune('A'+i)), 500+i)))
	}
	models := []*malgrain.Model{must(malgrain.Train(t.Context(), notes, malgrain.TrainOptions{})), train("Alpha"), train("Beta")}
	denied := []byte("some words")
	scanner := must(malgrain.NewMultiScanner(models, malgrain.ScanOptions{Deny: [][sha256.Size]byte{sha256.Sum256(denied)}}))

	r := scanner.Scan(t.Context(), "beta", newFile("Beta"))
	if r.Verdict != malgrain.Malicious || r.Family != "Beta" || len(r.Opinions) != 3 || r.Opinions[2].Model != models[2].Info().Hash || *r.MalwareProbability != *r.Opinions[2].Score {
		t.Errorf("one model's malicious does not decide: %+v", r)
	}
	if r = scanner.Scan(t.Context(), "benign", newFile(specimen.Benign)); r.Verdict != malgrain.Benign || !r.Opinions[0].Abstains || r.Type != "PE" {
		t.Errorf("a model that abstains counts: %+v", r)
	}
	if r = scanner.Scan(t.Context(), "pdf", slices.Concat([]byte("%PDF-1.7\n"), randomBytes(9000))); !r.Opinions[1].Abstains || r.MalwareProbability != nil {
		t.Errorf("got %+v", r)
	}
	if r = must(malgrain.NewScanner(models[0], malgrain.ScanOptions{})).Scan(t.Context(), "pdf", []byte("%PDF-"+strings.Repeat("all is well, B", 520))); r.Verdict != malgrain.Unknown {
		t.Errorf("a type that training lacked: %+v", r)
	}
	if r = scanner.Scan(t.Context(), "denied", denied); r.Verdict != malgrain.Malicious || !r.Denied {
		t.Errorf("got %+v", r)
	}
	archive, options := zipped(member{"a", denied}), scanner.Options()
	options.Allow = append(options.Allow, sha256.Sum256(archive))
	if r = must(malgrain.NewMultiScanner(models, options)).Scan(t.Context(), "zip", archive); r.Verdict != malgrain.Malicious || r.Allowed {
		t.Errorf("an allowed archive hides a denied member: %+v", r)
	}
}

func TestEMBER2024IsAModel(t *testing.T) {
	model := must(malgrain.LoadModel(testenv.Shared(t, "ember/EMBER2024_PE.model")))
	scanner := must(malgrain.NewScanner(must(malgrain.ParseModel(must(model.MarshalBinary()))), malgrain.ScanOptions{}))
	verdicts := map[malgrain.Verdict]int{}
	for _, path := range must(filepath.Glob(filepath.Join(testenv.Programs(t), "*x3*.dll"))) {
		r := scanner.ScanFile(t.Context(), path)
		if r.Members != nil || r.Type != "PE" {
			continue
		}
		score := *r.Opinions[0].Score
		if verdicts[r.Verdict]++; r.Family != "" || r.Verdict == malgrain.Benign && score >= model.Info().Thresholds.BenignBelow || r.Verdict == malgrain.Malicious {
			t.Errorf("got %+v, with the score %v", r, score)
		}
	}
	if verdicts[malgrain.Benign] == 0 {
		t.Errorf("got %v", verdicts)
	}
	if r := scanner.Scan(t.Context(), "text", []byte("some words")); !strings.HasPrefix(r.Reason, "no model covers text files") {
		t.Errorf("got %+v", r)
	}
}
