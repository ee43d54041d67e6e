package ember2024

import (
	stdpe "debug/pe"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bySize scores a form by its size, which is the vector's first value.
type bySize func(size int) float64

func (s bySize) Score(x []float32) float64      { return s(int(x[0])) }
func (bySize) Reasons([]float32) []ember.Reason { return nil }

func always(score float64) bySize { return func(int) float64 { return score } }

func opinionOn(t *testing.T, trees bySize, data []byte, signature result.Signature, outcome unwrap.Outcome) judge.Opinion {
	model := must(newModel(Releases[0], func() (scorer, error) { return trees, nil }))
	j := must(model.NewJudge(must(describe.Options{}.For(model.Info()))))
	sample := &source.Sample{Data: data, Size: int64(len(data)), Type: filetype.Of(data), Outcome: outcome}
	return must(j.Judge(t.Context(), &judge.File{Sample: sample, Signature: signature}))
}

var program = programOf(64<<10, stdpe.IMAGE_FILE_EXECUTABLE_IMAGE)

func programOf(size int, characteristics uint16) []byte {
	const characteristicsAt = 22
	data := specimen.Sized(specimen.Benign, 1, size)
	binary.LittleEndian.PutUint16(data[pe.Parse(data).HeaderAt+characteristicsAt:], characteristics)
	return data
}

func withLinker(program []byte, major, minor byte) []byte {
	const linkerAt = pe.OptionalOffset + 2
	data := slices.Clone(program)
	copy(data[pe.Parse(data).HeaderAt+linkerAt:], []byte{major, minor})
	return data
}

func TestThresholdsGoByTheKindOfProgram(t *testing.T) {
	library := programOf(64<<10, stdpe.IMAGE_FILE_DLL|stdpe.IMAGE_FILE_EXECUTABLE_IMAGE)
	large := programOf(2<<20, stdpe.IMAGE_FILE_EXECUTABLE_IMAGE)
	noise := make([]byte, 32<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // cannot fail
	installer := slices.Concat(program, []byte("Inno Setup Setup Data"), noise)
	copy(installer[8000:], "Inno Setup")
	opened := unwrap.Outcome{Packer: true, Archive: true, OwnBytes: true, Format: "Inno Setup"}
	failed := opened
	failed.Err = errors.New("damaged")
	partly := opened
	partly.Unopened = "LZX"

	for _, c := range []struct {
		name      string
		data      []byte
		signature result.Signature
		outcome   unwrap.Outcome
		score     float64
		want      result.Verdict
	}{
		{name: "low", data: program, score: 0.09, want: result.Benign},
		{name: "usual for an unsigned program", data: program, score: 0.95, want: result.Unknown},
		{name: "as high as a hello world", data: program, score: 0.994, want: result.Suspicious},
		{name: "higher than any", data: program, score: 0.9992, want: result.Malicious},
		{name: "unusual for a library", data: library, score: 0.95, want: result.Suspicious},
		{name: "too high for a library", data: library, score: 0.994, want: result.Malicious},
		{name: "unusual for a signed program", data: program, signature: result.Trusted, score: 0.95, want: result.Suspicious},
		{name: "posing as Go", data: withLinker(program, 3, 0), score: 0.9992, want: result.Malicious},
		{name: "usual for Go", data: withLinker(large, 3, 0), score: 0.997, want: result.Unknown},
		{name: "as large, from another linker", data: withLinker(large, 14, 0), score: 0.997, want: result.Suspicious},
		{name: "as large, from a later linker", data: withLinker(large, 3, 10), score: 0.997, want: result.Suspicious},
		{name: "a middling program is not left to other judges", data: program, score: 0.5, want: result.Unknown},
		{name: "a packer's section name", data: pe.Parse(program).WithSectionName(0, "_winzip_"), score: 0.9992, want: result.Malicious},
		{name: "a wrapper is never cleared", data: installer, outcome: opened, score: 0, want: result.Unknown},
		{name: "usual for a wrapper that was opened", data: installer, outcome: opened, score: 0.994, want: result.Unknown},
		{name: "high for a wrapper that was not", data: installer, score: 0.994, want: result.Suspicious},
		{name: "high for a wrapper that failed to open", data: installer, outcome: failed, score: 0.994, want: result.Suspicious},
		{name: "high for a wrapper that was opened in part", data: installer, outcome: partly, score: 0.994, want: result.Suspicious},
		{name: "an installer's data behind a plain program", data: program, outcome: opened, score: 0.9992, want: result.Malicious},
	} {
		if got := opinionOn(t, always(c.score), c.data, c.signature, c.outcome); got.Verdict != c.want {
			t.Errorf("%s: got %s as a %s", c.name, got.Verdict, got.Thresholds.Kind)
		}
	}
}

func TestAnOverlayDoesNotLowerAScore(t *testing.T) {
	padded := slices.Concat(program, make([]byte, len(program)))
	for _, highAt := range []int{len(program), len(padded)} {
		trees := func(size int) float64 {
			if size == highAt {
				return 1
			}
			return 0
		}
		if got := opinionOn(t, trees, padded, "", unwrap.Outcome{}); got.Verdict != result.Malicious {
			t.Errorf("high at %d bytes: got %s", highAt, got.Verdict)
		}
	}
}

func TestEveryKindHasItsThresholdsInOrder(t *testing.T) {
	for _, kinds := range Kinds {
		for _, kind := range kinds {
			if got := kind.thresholds(); !slices.IsSorted([]float64{0.01, got.BenignBelow, got.SuspiciousAbove, got.MaliciousAbove, 1}) {
				t.Errorf("got %+v", got)
			}
		}
	}
}

func TestOnlyTheAuthorsFilesOpen(t *testing.T) {
	for _, release := range Releases {
		data := must(os.ReadFile(testenv.Shared(t, "ember/"+release.FileName())))
		model := must(Open(data))
		if _, err := model.trees(); err != nil || model.Info().Types[0] != release.Type || int64(len(data)) != release.Size {
			t.Errorf("%s: %v", release.FileName(), err)
		}
		if _, err := Open(append(data, '\n')); !errors.Is(err, ErrOtherModel) {
			t.Errorf("another file: got %v", err)
		}
	}
}

func TestAPDFWithAMiddlingScoreIsLeftToItsStructure(t *testing.T) {
	for score, want := range map[float64]result.Verdict{0.01: result.Benign, 0.5: "", 0.95: result.Unknown} {
		if got := withVerdict(judge.Opinion{Score: &score, Thresholds: PDF.thresholds()}); got.Verdict != want {
			t.Errorf("%v: got %q", score, got.Verdict)
		}
	}
}

func TestEachModelTakesTheThresholdsOfItsType(t *testing.T) {
	for release, c := range map[Release]struct {
		data string
		want Kind
	}{
		Releases[1]: {"\x7fELF\x02\x01\x01" + string(make([]byte, 4096)), ELF},
		Releases[2]: {"%PDF-1.7\n" + string(make([]byte, 4096)), PDF},
	} {
		model := must(newModel(release, func() (scorer, error) { return always(0), nil }))
		j := must(model.NewJudge(must(describe.Options{}.For(model.Info()))))
		sample := &source.Sample{Data: []byte(c.data), Size: int64(len(c.data)), Type: release.Type}
		got := must(j.Judge(t.Context(), &judge.File{Sample: sample}))
		if got.Verdict != result.Benign || got.Thresholds != c.want.thresholds() {
			t.Errorf("%s: got %+v", release.Type, got)
		}
	}
}

func TestOnlyAWrappersHighScoreIsPutDownToPacking(t *testing.T) {
	for caveat, want := range map[result.Caveat]judge.Reason{"": judge.UnusualScore, result.Wrapped: judge.HighScoreIfPacked} {
		got := withVerdict(judge.Opinion{Score: new(0.994), Thresholds: Unsigned.thresholds(), Caveat: caveat})
		if got.Reason != want {
			t.Errorf("%q: got %s", caveat, got.Words())
		}
	}
}

func TestASmallProgramHasNoCaveat(t *testing.T) {
	if got := opinionOn(t, always(0), specimen.Sized(specimen.Benign, 1, 3<<10), "", unwrap.Outcome{}); got.Verdict != result.Benign || got.Caveat != "" {
		t.Errorf("got %+v", got)
	}
}
