package modelfile

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"math"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/result"
)

// EMBER2024's scores are not calibrated: most unsigned harmless programs pass the customary 0.5.
const emberMaliciousFrom, emberBenignBelow = 0.99, 0.02

// emberScorer scores benign, then malware.
type emberScorer struct{ *ember.Model }

func (s emberScorer) PredictTo(dst []float64, x []float32) {
	dst[1] = s.Score(x)
	dst[0] = 1 - dst[1]
}

// openEmber takes the file that EMBER2024's authors publish.
func (m *Model) openEmber() error {
	data := make([]byte, min(m.file.Size(), ember.MaxModelSize+1))
	_, err := io.ReadFull(io.NewSectionReader(m.file, 0, m.file.Size()), data)
	if err != nil {
		return err
	}
	if m.Ember, err = ember.ParseModel(data); err != nil {
		return err
	}
	if m.Features, err = describe.ParseFeatures("ember"); err != nil {
		return err
	}
	hash := sha256.Sum256(data)
	m.Info = Info{
		Hash: hex.EncodeToString(hash[:]), Recipe: "ember2024", Features: m.Features.String(), Classifier: "lightgbm", Pretrained: true,
		Versions: m.Features.Versions(), Layout: describe.DefaultLayout(), Types: []result.FileType{result.PE},
		Classes: []corpus.Class{{Label: "benign"}, {Label: verdict.NoFamily}}, Benign: "benign",
		Thresholds: Thresholds{MaliciousAbove: emberMaliciousFrom, BenignBelow: emberBenignBelow, FamilyAbove: 1},
	}
	policy := verdict.Policy{Calibration: verdict.Calibration{Power: 1}, MaliciousAbove: math.Nextafter(emberMaliciousFrom, 0), BenignBelow: emberBenignBelow}
	m.Judge = &verdict.Judge{Classes: m.Info.Classes, Scorer: emberScorer{m.Ember}, Rules: verdict.Rules{Policy: policy}, Covers: ember.IsPE}
	m.Index = m.emptyIndex()
	m.Thumbnails = func() ([]describe.Thumbnail, error) { return nil, nil }
	return nil
}
