package trained

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

const programSize = 64 << 10

// sizeOf reads a form's size from the descriptor bytes, which ends with its logarithm.
func sizeOf(x []float32) float64 { return math.Exp2(float64(x[len(x)-1])) }

// maliciousAbove is a scorer that goes by a form's size alone, so that a test decides how each form looks.
type maliciousAbove float64

func (limit maliciousAbove) PredictTo(dst []float64, x []float32) {
	if dst[0], dst[1] = 0, 1; sizeOf(x) > float64(limit) {
		dst[0], dst[1] = 1, 0
	}
}

func signatureOf(t *testing.T, data []byte) likeness.Signature {
	picture, err := describe.DefaultLayout().Draw(data, int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return likeness.Of(t.Context(), picture)
}

// modelBySize returns a model of programs, whose training malware is the given files.
func modelBySize(t *testing.T, limit maliciousAbove, malware ...[]byte) *Model {
	features, err := describe.ParseFeatures("bytes")
	if err != nil {
		t.Fatal(err)
	}
	signatures := make([]likeness.Signature, len(malware)+5)
	for i, data := range malware {
		signatures[i] = signatureOf(t, data)
	}
	classes := []result.Class{{Label: result.NoFamily, Samples: len(malware)}, {Label: "benign", Samples: 5}}
	return &Model{
		ModelInfo:   result.ModelInfo{Layout: describe.DefaultLayout(), Programs: true, Classes: classes},
		Descriptors: features,
		Benign:      1,
		Scorer:      limit,
		Rules:       Rules{Policy: Policy{Calibration: Calibration{Power: 1}, MaliciousAbove: 0.9, BenignBelow: 0.1}},
		Index:       likeness.ExactIndex(signatures),
	}
}

func judgeOf(t *testing.T, m *Model) judge.Judge {
	options, err := describe.Options{}.For(m.Info())
	if err != nil {
		t.Fatal(err)
	}
	j, err := m.NewJudge(options)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func opinionOn(t *testing.T, m *Model, data []byte) judge.Opinion {
	sample := &source.Sample{Data: data, Size: int64(len(data)), Type: filetype.Of(data)}
	opinion, err := judgeOf(t, m).Judge(t.Context(), &judge.File{Sample: sample})
	if err != nil {
		t.Fatal(err)
	}
	return opinion
}

func noiseOf(size int) []byte {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // cannot fail
	return noise
}

func TestAModelCoversOnlyTheTypesOfItsTraining(t *testing.T) {
	m := modelBySize(t, math.MaxInt32)
	m.Types = []result.FileType{result.PE}
	j := judgeOf(t, m)
	if !j.Covers(result.PE) || !j.Covers(result.Data) || j.Covers(result.PDF) || j.Covers(result.Empty) {
		t.Error("it must cover programs, and data that may be a defaced one")
	}
	if got := opinionOn(t, m, noiseOf(programSize)); !got.Abstains() {
		t.Errorf("it must not clear data of no known format: got %+v", got)
	}
	m.Scorer = maliciousAbove(0)
	if got := opinionOn(t, m, noiseOf(programSize)); got.Verdict != result.Malicious {
		t.Errorf("it may convict such data: got %+v", got)
	}
	m.Types = nil
	if j := judgeOf(t, m); !j.Covers(result.PDF) || j.Covers(result.Empty) {
		t.Error("where the types of its training are not known, it must cover all but empty files")
	}
}

func TestEachRuleOnForms(t *testing.T) {
	program := specimen.Sized(specimen.Benign, 3, programSize)
	file := pe.Parse(program)
	padded := slices.Concat(program, make([]byte, 3*programSize))
	withAddition := file.WithSection(".new", program[1024:])

	wholeFiles := func(malware ...[]byte) *Model {
		m := modelBySize(t, 2*programSize, malware...)
		m.Programs = false
		return m
	}
	knowsOnlyTheWhole := modelBySize(t, math.MaxInt32)
	knowsOnlyTheWhole.Rules.Novelty = new(likeness.NoveltyDetector)
	withNoise := file.WithSection(".new", noiseOf(3*programSize))
	knowsOnlyTheWhole.Index.Signatures()[0] = signatureOf(t, withNoise)

	knowsOnlyThePart := modelBySize(t, math.MaxInt32)
	knowsOnlyThePart.Rules.Novelty = new(likeness.NoveltyDetector)
	knowsOnlyThePart.Index.Signatures()[0] = signatureOf(t, program)

	for _, c := range []struct {
		name  string
		model *Model
		data  []byte
		want  result.Verdict
	}{
		{"a plain program", modelBySize(t, math.MaxInt32), program, result.Benign},
		{"a model of programs does not see the overlay", modelBySize(t, 2*programSize), padded, result.Benign},
		{"malicious only by its overlay", wholeFiles(), padded, result.Benign},
		{"the same, but a copy of malware", wholeFiles(padded), padded, result.Malicious},
		{"malicious with its addition", modelBySize(t, 1.5*programSize), withAddition, result.Malicious},
		{"it knows the file, but not without its addition", knowsOnlyTheWhole, withNoise, ""},
		{"it knows the file only without its addition", knowsOnlyThePart, withNoise, ""},
	} {
		if got := opinionOn(t, c.model, c.data); got.Verdict != c.want {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

// withMissedSample gives a model so many training samples that its index is not exact.
// One of its malware is data, and lies where the index does not look for it.
func withMissedSample(t *testing.T, m *Model, data []byte) *Model {
	const malware = 4200
	signatures := make([]likeness.Signature, malware+5)
	random := rand.NewChaCha8([32]byte{1})
	for i := range signatures {
		_, _ = random.Read(signatures[i][:]) // cannot fail
	}
	index, err := likeness.NewIndex(t.Context(), signatures, 1)
	if err != nil {
		t.Fatal(err)
	}
	m.Index = index
	m.Classes[0].Samples = malware
	m.Rules.Radius = make([]float64, len(m.Classes))
	signature := signatureOf(t, data)
	for i := range malware {
		was := signatures[i]
		signatures[i] = signature
		if index.Nearest(&signature, 1)[0].Index != i {
			return m
		}
		signatures[i] = was
	}
	t.Fatal("the index misses nothing")
	return nil
}

func TestAMissOfTheIndexLeavesNoMalwareBenign(t *testing.T) {
	program := specimen.Sized(specimen.Benign, 3, programSize)
	padded := slices.Concat(program, make([]byte, 3*programSize))

	wholeFiles := withMissedSample(t, modelBySize(t, 2*programSize), padded)
	wholeFiles.Programs = false
	if got := opinionOn(t, wholeFiles, padded); got.Verdict != result.Malicious {
		t.Errorf("a copy of malware, with its overlay: got %+v", got)
	}

	onlyCopies := withMissedSample(t, modelBySize(t, 0), program)
	onlyCopies.Rules.Novelty = &likeness.NoveltyDetector{Magic: -1}
	if got := opinionOn(t, onlyCopies, program); got.Verdict != result.Malicious {
		t.Errorf("abstaining would let another judge clear it: got %+v", got)
	}
}

func TestTheCaveatOfAnyFormStands(t *testing.T) {
	cleared := Assessment{Opinion: judge.Opinion{Verdict: result.Benign}}
	doubted := Assessment{Opinion: judge.Opinion{Verdict: result.Benign, Caveat: result.Packed}}
	if doubted.concern() <= cleared.concern() {
		t.Error("a form with no caveat would hide another's")
	}
}
