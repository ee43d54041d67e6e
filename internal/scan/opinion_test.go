package scan

import (
	"bytes"
	stdpe "debug/pe"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/verdict"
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

// modelBySize returns a model of programs, whose training malware is the given files.
func modelBySize(t *testing.T, limit maliciousAbove, malware ...[]byte) *modelfile.Model {
	features, err := describe.ParseFeatures("bytes")
	if err != nil {
		t.Fatal(err)
	}
	info := modelfile.Info{Layout: describe.DefaultLayout(), Programs: true, Classes: []corpus.Class{{Label: verdict.NoFamily, Samples: len(malware)}, {Label: "benign", Samples: 5}}}
	signatures := make([]likeness.Signature, len(malware)+5)
	for i, data := range malware {
		picture, err := info.Layout.Draw(data, int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		signatures[i] = likeness.Of(t.Context(), picture)
	}
	policy := verdict.Policy{Calibration: verdict.Calibration{Power: 1}, MaliciousAbove: 0.9, BenignBelow: 0.1}
	judge := &verdict.Judge{Classes: info.Classes, Benign: 1, Scorer: limit, Rules: verdict.Rules{Policy: policy}, Index: likeness.ExactIndex(signatures)}
	return &modelfile.Model{Info: info, Features: features, Judge: judge}
}

func scannerOf(t *testing.T, models ...*modelfile.Model) *Scanner {
	s, err := New(models, describe.Options{}, describe.Unpacking{}, Lists{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func noiseOf(size int) []byte {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // cannot fail
	return noise
}

func TestEachRuleOnForms(t *testing.T) {
	le, program := binary.LittleEndian, specimen.Sized(specimen.Benign, 3, programSize)
	file := pe.Parse(program)
	named := func(section string) []byte {
		return bytes.Replace(program, []byte(".text\x00\x00\x00"), []byte(section), 1)
	}

	packed := named(".vmp0\x00\x00\x00")
	const virtualSizeAt, flagsAt, certificateAt = 8, 36, pe.OptionalOffset + 96 + 8*stdpe.IMAGE_DIRECTORY_ENTRY_SECURITY
	le.PutUint32(packed[file.TableAt+virtualSizeAt:], 4*programSize)
	le.PutUint32(packed[file.TableAt+flagsAt:], stdpe.IMAGE_SCN_CNT_CODE)
	cut := slices.Concat(program, make([]byte, 100))
	le.PutUint32(cut[file.HeaderAt+certificateAt:], programSize)
	le.PutUint32(cut[file.HeaderAt+certificateAt+4:], 1000)
	padded := slices.Concat(program, make([]byte, 3*programSize))

	harmless := modelBySize(t, math.MaxInt32)
	wholeFiles := func(malware ...[]byte) *modelfile.Model {
		m := modelBySize(t, 2*programSize, malware...)
		m.Info.Programs = false
		return m
	}
	ofPrograms, ofLargeFiles := modelBySize(t, math.MaxInt32), modelBySize(t, math.MaxInt32)
	ofPrograms.Info.Types = []result.FileType{result.PE}
	ofLargeFiles.Judge.Covers = func(x []float32) bool { return sizeOf(x) > 1.5*programSize }

	for _, c := range []struct {
		name    string
		models  []*modelfile.Model
		data    []byte
		verdict verdict.Verdict
		reason  string
	}{
		{"a plain program", []*modelfile.Model{ofPrograms}, program, verdict.Benign, ""},
		{"a type that training lacked", []*modelfile.Model{ofPrograms}, slices.Concat([]byte("%PDF-1.7\n"), program[1024:]), verdict.Unknown, "no model covers PDF"},
		{"mostly noise", []*modelfile.Model{harmless}, slices.Concat(program[:1024], noiseOf(programSize-1024)), verdict.Unknown, "is packed"},
		{"an obsolete packer", []*modelfile.Model{harmless}, named(".aspack\x00"), verdict.Unknown, "is packed"},
		{"cut in its certificate", []*modelfile.Model{harmless}, cut, verdict.Unknown, "is truncated"},

		{"malicious only by its overlay", []*modelfile.Model{wholeFiles()}, padded, verdict.Benign, ""},
		{"the same, but a copy of malware", []*modelfile.Model{wholeFiles(padded)}, padded, verdict.Malicious, ""},
		{"packed", []*modelfile.Model{modelBySize(t, 0)}, packed, verdict.Unknown, "wrapped by VMProtect"},
		{"a packed copy under an overlay", []*modelfile.Model{modelBySize(t, 0, packed)}, slices.Concat(packed, noiseOf(4*programSize)), verdict.Malicious, ""},

		{"one model abstains", []*modelfile.Model{ofLargeFiles, harmless}, program, verdict.Benign, ""},
		{"it knows the file, but not without an addition", []*modelfile.Model{ofLargeFiles, harmless}, file.WithSection(".new", program[1024:]), verdict.Unknown, "unlike anything"},
	} {
		if r := scannerOf(t, c.models...).Scan(t.Context(), source.Item{Data: c.data}); r.Verdict != c.verdict || !strings.Contains(r.Reason, c.reason) {
			t.Errorf("%s: got %s (%s)", c.name, r.Verdict, r.Reason)
		}
	}

	holder := &source.Sample{Data: program, Size: programSize, Outcome: unwrap.Outcome{Unopened: "CAB"}}
	if r, _ := scannerOf(t, harmless).judge(t.Context(), holder); r.Verdict != verdict.Unknown || !strings.Contains(r.Reason, "not judged") {
		t.Errorf("a program that holds what was not opened: got %s (%s)", r.Verdict, r.Reason)
	}
}
