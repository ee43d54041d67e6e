package evaluation

import (
	"math"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

// blankPrediction says nothing yet of entry i, which the fold tests.
func (c study) blankPrediction(i int, f fold) result.Prediction {
	return result.Prediction{
		Path:         c.Entries[i].Path,
		Label:        c.Labels[c.Classes[i]],
		Class:        c.Classes[i],
		Picture:      c.thumbnails[i],
		Repeat:       f.repeat,
		Fold:         f.number,
		GuessedClass: result.NoGuess,
		Probability:  math.NaN(),
		Malice:       math.NaN(),
	}
}

// setGuess takes p with its probabilities. For malware of no family any family will do, since no one knows better.
func (c study) setGuess(p *result.Prediction, class int) {
	p.Guess = c.Labels[class]
	p.GuessedClass = class
	hasNoFamily := c.Labels[p.Class] == result.NoFamily
	if hasNoFamily && c.Benign >= 0 && class != c.Benign {
		p.GuessedClass = p.Class
		p.Probability = p.Malice
	}
}

func (c study) isBenign(p result.Prediction) bool { return p.Class == c.Benign }

func (c study) isMalware(p result.Prediction) bool { return p.Class != c.Benign }

func (c study) isGuessedMalware(p result.Prediction) bool { return p.GuessedClass != c.Benign }

func hasGuess(p result.Prediction) bool { return p.GuessedClass != result.NoGuess }

func hasProbability(p result.Prediction) bool { return !math.IsNaN(p.Probability) }

func hasMalice(p result.Prediction) bool { return !math.IsNaN(p.Malice) }

func hasVerdict(p result.Prediction) bool { return p.Verdict != "" }

func hasFamily(p result.Prediction) bool { return p.Family != "" }

// share is 0 of no predictions.
func share(predictions []result.Prediction, counts func(result.Prediction) bool) float64 {
	return eval.Share(slice.Count(predictions, counts), len(predictions))
}

// rate is unknown of no predictions.
func rate(predictions []result.Prediction, counts func(result.Prediction) bool) result.Rate {
	if len(predictions) == 0 {
		return unknownRate()
	}
	return result.Rate(share(predictions, counts))
}

func unknownRate() result.Rate { return result.Rate(math.NaN()) }
