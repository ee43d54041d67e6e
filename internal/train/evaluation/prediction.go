package evaluation

import (
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// A Prediction is one sample's result from a model that was not fitted to it.
type Prediction struct {
	Path, Label string
	Fold        int // from 1, through all repeats
	// Guess is the likeliest class, without abstaining. Its Probability is calibrated unless Verdict is empty.
	Guess       string
	Probability float64
	// Malice is the probability of any class but the benign one.
	// From a saved model it is NaN where a scan gives none, as is Probability where Guess is empty.
	Malice float64
	// Verdict and Family are what a scan would say. They are empty under Options.Quick.
	Verdict result.Verdict
	Family  string

	truth, guess int
	thumbnail    describe.Thumbnail
}

// noGuess stands for the class of a sample that a scan gives no candidates.
const noGuess = -1

// Right reports whether the best guess is the sample's class.
func (p Prediction) Right() bool { return p.guess == p.truth }

// Thumbnail returns a small inert picture of the sample, if one was kept.
func (p Prediction) Thumbnail() (plot.Picture, bool) { return p.thumbnail.Picture() }

func (p Prediction) guessed() bool { return p.guess != noGuess }

func (p Prediction) scored() bool { return !math.IsNaN(p.Malice) }

func (p Prediction) named() bool { return p.Family != "" }

// withGuess names p's guess. For malware of no family any family will do, since no one knows better.
func (c study) withGuess(p Prediction) Prediction {
	if p.guess == noGuess {
		return p
	}
	if p.Guess = c.Labels[p.guess]; c.Labels[p.truth] == result.NoFamily && c.Benign >= 0 && p.guess != c.Benign && p.scored() {
		p.guess, p.Probability = p.truth, p.Malice
	}
	return p
}

func (c study) noFamilyNotes() []string {
	if c.Benign < 0 || !slices.Contains(c.Labels, result.NoFamily) {
		return nil
	}
	return []string{"for the class " + result.NoFamily + ", a guess of any malware counts as right, and a name as neither right nor wrong"}
}
