package evaluation

import (
	"slices"
	"strings"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

// A RecipeResult scores one recipe's out-of-fold predictions, pooled over all folds and repeats.
type RecipeResult struct {
	Recipe string `json:"recipe"`
	// Top1 and MacroF1 are over all classes, benign included, from the best guess without abstaining.
	Top1    float64 `json:"top1"`
	MacroF1 float64 `json:"macro_f1"`
	// Majority is the top-1 of always guessing the largest class.
	Majority float64      `json:"majority"`
	PerClass []ClassScore `json:"per_class"`
	// Confusion counts [truth][guess], in the order of Evaluation.Classes.
	Confusion eval.Confusion `json:"confusion"`
	// Detection is nil unless both benign files and malware were tested.
	Detection *Detection `json:"detection,omitempty"`
	// Verdicts and LeftOut are nil under Options.Quick, and LeftOut also with too few classes.
	Verdicts *VerdictScores `json:"verdicts,omitempty"`
	LeftOut  *LeftOutScores `json:"left_out,omitempty"`
	// Saved is set under Options.Model.
	Saved *SavedScores `json:"saved,omitempty"`
	// Edits is set under Options.Edits.
	Edits *EditScores `json:"edits,omitempty"`
	Folds []FoldScore `json:"folds,omitempty"`
	// Intervals is set under Options.Repeats.
	Intervals *Intervals `json:"intervals,omitempty"`
	Timing    Timing     `json:"timing"`

	Predictions []Prediction `json:"-"`
}

// A ClassScore scores the best guesses for one class.
type ClassScore struct {
	result.Class
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	// Equation3 is (TP + TN) / all, the paper's measure. With many classes it is high for any model.
	Equation3 float64 `json:"equation3"`
}

// Detection scores malware against benign.
type Detection struct {
	Rates
	ROC []eval.ROCPoint `json:"roc"`
}

// Rates sums up a Detection. TPR and FPR count the best guesses that are any family.
type Rates struct {
	TPR float64 `json:"tpr"`
	FPR float64 `json:"fpr"`
	AUC float64 `json:"auc"`
}

// Outcomes gives the share of some samples that got each verdict, and a family's name.
type Outcomes struct {
	Samples    int     `json:"samples"`
	Malicious  float64 `json:"malicious"`
	Suspicious float64 `json:"suspicious"`
	Benign     float64 `json:"benign"`
	Unknown    float64 `json:"unknown"`
	Named      float64 `json:"named"`
}

// VerdictScores scores what a scan would say, abstaining where it is not sure.
type VerdictScores struct {
	// Coverage is the share of samples with a verdict other than unknown, and Precision the share of those that are right.
	Coverage  float64 `json:"coverage"`
	Precision float64 `json:"precision"`
	// Malware and Benign are the outcomes for the samples that truly are so.
	Malware Outcomes `json:"malware"`
	Benign  Outcomes `json:"benign"`
	// FamilyPrecision is the share of the names given that are right.
	FamilyPrecision float64 `json:"family_precision"`
	// Calibration compares the best guess's probability with how often it was right.
	Calibration      []eval.Bin `json:"calibration"`
	CalibrationError float64    `json:"calibration_error"`
}

// LeftOutScores tells what becomes of a family that was left out of training. Every name given to it is wrong.
type LeftOutScores struct {
	Outcomes
	Families map[string]Outcomes `json:"families"`
}

// Timing is in milliseconds a sample.
type Timing struct {
	// FeaturesMS is on one core, without reading or decoding. It is 0 for a table.
	FeaturesMS float64 `json:"features_ms"`
	// TrainMS is on all threads, and PredictMS on one. Both include the verdict rules, unless quick.
	// For a saved model, PredictMS is a whole scan, and the others are 0.
	TrainMS   float64 `json:"train_ms"`
	PredictMS float64 `json:"predict_ms"`
}

func (c study) score(predictions []Prediction, withVerdicts bool) RecipeResult {
	guessed := filtered(predictions, Prediction.guessed)
	confusion := eval.NewConfusion(len(c.Labels),
		slice.Map(guessed, func(p Prediction) int { return p.truth }), slice.Map(guessed, func(p Prediction) int { return p.guess }))
	r := RecipeResult{Top1: confusion.Top1(), MacroF1: confusion.MacroF1(), Majority: confusion.Majority(), Confusion: confusion, Predictions: predictions}
	for class, label := range c.Labels {
		r.PerClass = append(r.PerClass, ClassScore{
			Class:     result.Class{Label: label, Samples: confusion.Support(class)},
			Precision: confusion.Precision(class), Recall: confusion.Recall(class), F1: confusion.F1(class), Equation3: confusion.OneVersusRest(class),
		})
	}
	benign := filtered(predictions, func(p Prediction) bool { return p.truth == c.Benign })
	malware := filtered(predictions, func(p Prediction) bool { return p.truth != c.Benign })
	roc := eval.ROC(slice.Map(filtered(predictions, Prediction.scored), func(p Prediction) eval.Scored { return eval.Scored{Score: p.Malice, Yes: p.truth != c.Benign} }))
	if roc != nil {
		flagged := func(of []Prediction) float64 {
			return share(filtered(of, Prediction.scored), func(p Prediction) bool { return p.guess != c.Benign })
		}
		r.Detection = &Detection{Rates{TPR: flagged(malware), FPR: flagged(benign), AUC: eval.AUC(roc)}, roc}
	}
	if withVerdicts {
		r.Verdicts = c.scoreVerdicts(predictions)
		r.Verdicts.Malware, r.Verdicts.Benign = outcomesOf(malware), outcomesOf(benign)
	}
	return r
}

func (c study) scoreVerdicts(predictions []Prediction) *VerdictScores {
	decided := filtered(predictions, func(p Prediction) bool { return p.Verdict != result.Unknown })
	bins := eval.Reliability(slice.Map(filtered(predictions, Prediction.guessed), func(p Prediction) eval.Scored { return eval.Scored{Score: p.Probability, Yes: p.Right()} }), 10)
	checkable := filtered(predictions, func(p Prediction) bool { return p.named() && p.Label != result.NoFamily })
	return &VerdictScores{
		Coverage:         eval.Share(len(decided), len(predictions)),
		Precision:        share(decided, func(p Prediction) bool { return (p.Verdict == result.Benign) == (p.truth == c.Benign) }),
		FamilyPrecision:  share(checkable, func(p Prediction) bool { return p.truth != c.Benign && strings.EqualFold(p.Family, p.Label) }),
		Calibration:      bins,
		CalibrationError: eval.CalibrationError(bins),
	}
}

func outcomesByLabel(predictions []Prediction) map[string]Outcomes {
	byLabel, outcomes := map[string][]Prediction{}, map[string]Outcomes{}
	for _, p := range predictions {
		byLabel[p.Label] = append(byLabel[p.Label], p)
	}
	for label, members := range byLabel {
		outcomes[label] = outcomesOf(members)
	}
	return outcomes
}

func outcomesOf(predictions []Prediction) Outcomes {
	of := func(v result.Verdict) float64 {
		return share(predictions, func(p Prediction) bool { return p.Verdict == v })
	}
	return Outcomes{Samples: len(predictions), Malicious: of(result.Malicious), Suspicious: of(result.Suspicious), Benign: of(result.Benign), Unknown: of(result.Unknown), Named: share(predictions, Prediction.named)}
}

func filtered(predictions []Prediction, keep func(Prediction) bool) []Prediction {
	return slices.DeleteFunc(slices.Clone(predictions), func(p Prediction) bool { return !keep(p) })
}

func share(predictions []Prediction, counts func(Prediction) bool) float64 {
	return eval.Share(len(filtered(predictions, counts)), len(predictions))
}
