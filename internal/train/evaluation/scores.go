package evaluation

import (
	"slices"
	"strings"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

const calibrationBins = 10

// scoreRun scores predictions under a plan: pooled, fold by fold and period by period.
// They are in the order of the repeats, and within each in the corpus's order.
func (c study) scoreRun(predictions []result.Prediction, plan splitPlan, o Options) result.RecipeResult {
	r := c.scoreGuesses(predictions)
	r.Detection = c.scoreDetection(predictions)
	if slice.Count(predictions, hasVerdict) == len(predictions) {
		r.Verdicts = c.scoreVerdicts(predictions)
	}
	r.Folds = c.scoreFolds(slices.Concat(plan.repeats...), predictions)
	if o.wantsTests() && len(r.Folds) > 1 {
		r.Intervals = intervalsOf(r.Folds)
	}
	if plan.split == result.SplitDate {
		r.Drift = c.scoreDrift(plan.tested(), predictions)
	}
	return r
}

func (c study) scoreGuesses(predictions []result.Prediction) result.RecipeResult {
	guessed := slice.Filter(predictions, hasGuess)
	truth := slice.Map(guessed, func(p result.Prediction) int { return p.Class })
	guesses := slice.Map(guessed, func(p result.Prediction) int { return p.GuessedClass })
	confusion := eval.NewConfusion(len(c.Labels), truth, guesses)
	r := result.RecipeResult{
		Top1:        confusion.Top1(),
		MacroF1:     confusion.MacroF1(),
		Majority:    confusion.Majority(),
		Confusion:   confusion,
		Predictions: predictions,
	}
	for class, label := range c.Labels {
		score := result.ClassScore{
			Class:     result.Class{Label: label, Samples: confusion.Support(class)},
			Precision: confusion.Precision(class),
			Recall:    result.Rate(confusion.Recall(class)),
			F1:        confusion.F1(class),
			Equation3: confusion.OneVersusRest(class),
		}
		if score.Samples == 0 {
			score.Recall = unknownRate()
		}
		r.PerClass = append(r.PerClass, score)
	}
	return r
}

// scoreDetection takes predictions that all have a guess.
func (c study) scoreDetection(predictions []result.Prediction) *result.Detection {
	if c.Benign < 0 || len(predictions) == 0 {
		return nil
	}
	d := new(result.Detection)
	d.TPR = rate(slice.Filter(predictions, c.isMalware), c.isGuessedMalware)
	d.FPR = rate(slice.Filter(predictions, c.isBenign), c.isGuessedMalware)
	d.AUC = unknownRate()
	if slice.Count(predictions, hasMalice) < len(predictions) {
		return d
	}
	d.ROC = eval.ROC(slice.Map(predictions, func(p result.Prediction) eval.Scored {
		return eval.Scored{Score: p.Malice, Yes: c.isMalware(p)}
	}))
	if d.ROC != nil {
		d.AUC = result.Rate(eval.AUC(d.ROC))
	}
	return d
}

func (c study) scoreVerdicts(predictions []result.Prediction) *result.VerdictScores {
	isDecided := func(p result.Prediction) bool { return p.Verdict != result.Unknown }
	isVerdictRight := func(p result.Prediction) bool { return p.Verdict.IsFlagged() == c.isMalware(p) }
	isNameCheckable := func(p result.Prediction) bool { return hasFamily(p) && p.Label != result.NoFamily }
	isNameRight := func(p result.Prediction) bool { return c.isMalware(p) && strings.EqualFold(p.Family, p.Label) }
	stated := slice.Map(slice.Filter(predictions, hasProbability), func(p result.Prediction) eval.Scored {
		return eval.Scored{Score: p.Probability, Yes: p.Right()}
	})
	bins := eval.Reliability(stated, calibrationBins)
	return &result.VerdictScores{
		Coverage:         share(predictions, isDecided),
		Precision:        rate(slice.Filter(predictions, isDecided), isVerdictRight),
		Malware:          outcomesOf(slice.Filter(predictions, c.isMalware)),
		Benign:           outcomesOf(slice.Filter(predictions, c.isBenign)),
		FamilyPrecision:  rate(slice.Filter(predictions, isNameCheckable), isNameRight),
		Calibration:      bins,
		CalibrationError: eval.CalibrationError(bins),
	}
}

func scoreLeftOut(predictions []result.Prediction) *result.LeftOutScores {
	return &result.LeftOutScores{Outcomes: outcomesOf(predictions), Families: outcomesByLabel(predictions)}
}

func outcomesByLabel(predictions []result.Prediction) map[string]result.Outcomes {
	byLabel := map[string][]result.Prediction{}
	for _, p := range predictions {
		byLabel[p.Label] = append(byLabel[p.Label], p)
	}
	outcomes := map[string]result.Outcomes{}
	for label, members := range byLabel {
		outcomes[label] = outcomesOf(members)
	}
	return outcomes
}

func outcomesOf(predictions []result.Prediction) result.Outcomes {
	shareOf := func(v result.Verdict) float64 {
		return share(predictions, func(p result.Prediction) bool { return p.Verdict == v })
	}
	return result.Outcomes{
		Samples:    len(predictions),
		Malicious:  shareOf(result.Malicious),
		Suspicious: shareOf(result.Suspicious),
		Benign:     shareOf(result.Benign),
		Unknown:    shareOf(result.Unknown),
		Named:      share(predictions, hasFamily),
	}
}
