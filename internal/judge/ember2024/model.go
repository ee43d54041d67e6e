// Package ember2024 is the judge that each of EMBER2024's published models gives.
package ember2024

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"sync"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/result"
)

// A Release is one of the files that EMBER2024's authors publish.
type Release struct {
	Type   result.FileType
	Size   int64
	SHA256 string
}

// FileName returns the authors' name for the file.
func (r Release) FileName() string { return "EMBER2024_" + string(r.Type) + ".model" }

// Releases lists the models whose thresholds were measured.
var Releases = []Release{
	{Type: result.PE, Size: 3756042, SHA256: "4252027863492ac138785c8c18576f43dad77d00faddc14e8c0072e8db419f99"},
	{Type: result.ELF, Size: 3764582, SHA256: "8e4072938955ac6020f80bca6cff7c12e97865102d578b3099e2011048eb9c43"},
	{Type: result.PDF, Size: 3749426, SHA256: "a7e30eb883f8918cf28aaa98b6124cf2eb25a98ea3d58f3053a4fb49e24c3161"},
}

// ErrOtherModel is the error for a LightGBM file that is none of Releases.
var ErrOtherModel = errors.New("it is a LightGBM model, but by its SHA-256 none of EMBER2024's for PE, ELF or PDF files, " +
	"so its thresholds are not known; if it was damaged or its line ends were changed, pull it again")

// A scorer is the boosted trees. Tests put their own in its place.
type scorer interface {
	Score(x []float32) float64
	Reasons(x []float32) []ember.Reason
}

// A Model is one release, opened.
type Model struct {
	release  Release
	features describe.Features
	// trees parses the file at its first call, so that a scan pays only for the types that it meets.
	trees func() (scorer, error)
}

// Open recognises a model's file by its hash. It keeps data.
func Open(data []byte) (*Model, error) {
	sum := sha256.Sum256(data)
	hash := hex.EncodeToString(sum[:])
	at := slices.IndexFunc(Releases, func(r Release) bool { return r.SHA256 == hash })
	if at < 0 {
		return nil, ErrOtherModel
	}
	return newModel(Releases[at], sync.OnceValues(func() (scorer, error) { return ember.ParseModel(data) }))
}

func newModel(release Release, trees func() (scorer, error)) (*Model, error) {
	features, err := describe.ParseFeatures("ember")
	return &Model{release: release, features: features, trees: trees}, err
}

// Info implements [judge.Model].
func (m *Model) Info() result.ModelInfo {
	var kinds []result.Thresholds
	for _, kind := range Kinds[m.release.Type] {
		kinds = append(kinds, kind.thresholds())
	}
	return result.ModelInfo{
		Hash:       m.release.SHA256,
		Recipe:     "ember2024",
		Features:   m.features.String(),
		Classifier: "lightgbm",
		Pretrained: true,
		Versions:   m.features.Versions(),
		Layout:     describe.DefaultLayout(),
		Types:      []result.FileType{m.release.Type},
		Classes:    []result.Class{{Label: "benign"}, {Label: result.NoFamily}},
		Benign:     "benign",
		Thresholds: kinds[0],
		Kinds:      kinds,
	}
}
