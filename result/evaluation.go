package result

import (
	"encoding/json"
	"math"
	"time"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/plot"
)

// A Split is a way to divide a data set into training and test samples.
// Both kinds of dealt folds keep together the samples that share a group in a label file.
type Split string

// The splits.
const (
	SplitGrouped    Split = "grouped"    // folds that keep duplicates and near-duplicates together
	SplitStratified Split = "stratified" // the usual stratified folds, which let a copy of a test sample into training
	SplitGiven      Split = "given"      // the data set's own folds, or else its train and its val or test part
	SplitDate       Split = "date"       // trains on the old samples and tests on the newest fifth
	SplitNone       Split = "none"       // a saved model is tested on all the samples
)

// A Rate is a fraction that is NaN, and null in JSON, where there were no samples to measure it on.
type Rate float64

// IsKnown is false for NaN.
func (r Rate) IsKnown() bool { return !math.IsNaN(float64(r)) }

// MarshalJSON implements [json.Marshaler].
func (r Rate) MarshalJSON() ([]byte, error) {
	if !r.IsKnown() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(r))
}

// An Evaluation is what Evaluate measured, as evaluate --json prints it. Every rate is a fraction.
// malgrain.Evaluation has the same fields, so that go doc shows them beside Evaluate. A conversion keeps the two in step.
type Evaluation struct {
	Dataset string `json:"dataset"`
	// Model is the hash of the saved model that was tested, if one was.
	Model   string `json:"model,omitempty"`
	Samples int    `json:"samples"`
	// Skipped counts the files that could not be read.
	Skipped int `json:"skipped"`
	// Unwrapped counts the samples that were the only file in a wrapper, and stood for it.
	Unwrapped int     `json:"unwrapped,omitempty"`
	Classes   []Class `json:"classes"`
	// Benign is the label of the benign class, if there is one.
	Benign string `json:"benign,omitempty"`

	Split Split `json:"split"`
	// Folds is 1 for a single test set.
	Folds int `json:"folds"`
	// Repeats is how often the folds were dealt, if that was asked for.
	Repeats int `json:"repeats,omitempty"`
	// Tested counts the samples in the test sets of one repeat.
	Tested int     `json:"tested"`
	Seed   uint64  `json:"seed"`
	MaxFPR float64 `json:"max_fpr"`

	Duplicates Duplicates `json:"duplicates"`
	// Results has one for each recipe, and then for each that was imported.
	Results []RecipeResult `json:"results"`
	// PairedTests compares every two results, under the option Repeats or CompareWith.
	PairedTests []PairedTest `json:"paired_tests,omitempty"`
	// Paper is set under the option Paper.
	Paper *PaperTables `json:"paper,omitempty"`
	// Published is the paper's Table 5, under the option Compare.
	Published []Published `json:"published,omitempty"`
	// Notes lists what a reader of the figures should know.
	Notes []string `json:"notes,omitempty"`
	// Examples shows a sample of each class, under the option Thumbnails. A table has none.
	Examples []Example `json:"-"`
}

// A RecipeResult scores one recipe's out-of-fold predictions, pooled over all folds and repeats.
type RecipeResult struct {
	Recipe string `json:"recipe"`
	// Imported marks predictions that were read from a file, and not made here.
	Imported bool `json:"imported,omitempty"`
	// Top1 and MacroF1 are over all classes, benign included, from the best guess without abstaining.
	Top1    float64 `json:"top1"`
	MacroF1 float64 `json:"macro_f1"`
	// Majority is the top-1 of always guessing the largest class.
	Majority float64      `json:"majority"`
	PerClass []ClassScore `json:"per_class"`
	// Confusion counts [truth][guess], in the order of PerClass.
	Confusion eval.Confusion `json:"confusion"`
	// Detection is nil without a benign class.
	Detection *Detection `json:"detection,omitempty"`
	// Verdicts and LeftOut are nil for a quick evaluation, and LeftOut also with too few classes.
	Verdicts *VerdictScores `json:"verdicts,omitempty"`
	LeftOut  *LeftOutScores `json:"left_out,omitempty"`
	// Saved is set for a saved model, Edits if edits were asked for, and Drift under SplitDate.
	Saved *SavedScores `json:"saved,omitempty"`
	Edits *EditScores  `json:"edits,omitempty"`
	Drift *Drift       `json:"drift,omitempty"`
	Folds []FoldScore  `json:"folds,omitempty"`
	// Intervals is set where folds are repeated, or compared with imported predictions.
	Intervals *Intervals `json:"intervals,omitempty"`
	Timing    Timing     `json:"timing"`

	Predictions []Prediction `json:"-"`
}

// A Prediction is one sample's result from a model that was not fitted to it.
type Prediction struct {
	Path, Label string
	// Repeat counts from 1. So does Fold, through all repeats, unless the data set numbers its own folds.
	Repeat, Fold int
	// Guess is the likeliest class, without abstaining. Its Probability is calibrated unless Verdict is empty.
	Guess       string
	Probability float64
	// Malice is the probability of any class but the benign one. It and Probability are NaN where none was given.
	Malice float64
	// Verdict and Family are what a scan would say. They are empty for a quick evaluation.
	Verdict Verdict
	Family  string
	// Class and GuessedClass are places in RecipeResult.PerClass. GuessedClass is NoGuess where Guess is empty.
	Class, GuessedClass int
	// Picture is small and inert. It is empty unless thumbnails were asked for.
	Picture plot.Picture
}

// NoGuess stands for the class of a sample that a scan gives no candidates.
const NoGuess = -1

// Right reports whether the best guess is the sample's class.
func (p Prediction) Right() bool { return p.GuessedClass == p.Class }

// Thumbnail returns Picture, and whether there is one.
func (p Prediction) Thumbnail() (plot.Picture, bool) { return p.Picture, p.Picture.Len() > 0 }

// A ClassScore scores the best guesses for one class.
type ClassScore struct {
	Class
	// Precision is 0 for a class that was never guessed.
	Precision float64 `json:"precision"`
	Recall    Rate    `json:"recall"`
	F1        float64 `json:"f1"`
	// Equation3 is (TP + TN) / all, the paper's measure. With many classes it is high for any model.
	Equation3 float64 `json:"equation3"`
}

// Detection scores malware against benign.
type Detection struct {
	Rates
	// ROC is nil unless both benign files and malware were given a probability.
	ROC []eval.ROCPoint `json:"roc"`
}

// Rates sums up a Detection. TPR and FPR count the best guesses that are any family.
type Rates struct {
	TPR Rate `json:"tpr"`
	FPR Rate `json:"fpr"`
	AUC Rate `json:"auc"`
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
	// Suspicious counts as malicious does: right for malware, and wrong for a benign file.
	Coverage  float64 `json:"coverage"`
	Precision Rate    `json:"precision"`
	// Malware and Benign are the outcomes for the samples that truly are so.
	Malware Outcomes `json:"malware"`
	Benign  Outcomes `json:"benign"`
	// FamilyPrecision is the share of the names given that are right.
	FamilyPrecision Rate `json:"family_precision"`
	// Calibration compares the best guess's probability with how often it was right.
	Calibration      []eval.Bin `json:"calibration"`
	CalibrationError float64    `json:"calibration_error"`
}

// LeftOutScores tells what becomes of a family that was left out of training. Every name given to it is wrong.
// It draws on the whole data set, so it is the same under every Split.
type LeftOutScores struct {
	Outcomes
	Families map[string]Outcomes `json:"families"`
}

// SavedScores is what only a saved model's result has.
type SavedScores struct {
	// Classes holds the outcomes for each label of the data set.
	Classes map[string]Outcomes `json:"classes"`
	// FamilyTop1 is the share of the FamilySamples, those of a family that the model knows, whose best guess is that family.
	FamilySamples int  `json:"family_samples"`
	FamilyTop1    Rate `json:"family_top1"`
	// Unscored counts the samples for which a scan gives no probability of malware. Detection leaves them out.
	Unscored int `json:"unscored"`
}

// EditScores tells what a scan says of the test samples, and then of the malware among them that it flagged, once that is edited.
type EditScores struct {
	Malware Outcomes      `json:"malware"`
	Benign  Outcomes      `json:"benign"`
	Edited  []EditOutcome `json:"edited"`
}

// An EditOutcome counts only the samples that the edit could be made to.
type EditOutcome struct {
	Edit string `json:"edit"`
	Outcomes
}

// Drift scores one model on each period after its training samples.
type Drift struct {
	// Periods lists those that have samples, oldest first.
	Periods []Period `json:"periods"`
	// Top1Area and F1Area are the areas under those curves, over a time of 1.
	// They take two periods or more, each with ten samples and that score.
	Top1Area Rate `json:"top1_aut"`
	F1Area   Rate `json:"f1_aut"`
}

// A Period is a day, a month, a quarter or a year.
type Period struct {
	Name    string    `json:"name"`
	Start   time.Time `json:"start"`
	Malware int       `json:"malware"`
	Benign  int       `json:"benign"`
	Top1    float64   `json:"top1"`
	TPR     Rate      `json:"tpr"`
	FPR     Rate      `json:"fpr"`
	// F1 is that of detecting malware. It takes both malware and benign files.
	F1 Rate `json:"f1"`
}

// A FoldScore scores the best guesses on one test set.
type FoldScore struct {
	// Repeat and Fold are numbered as in a Prediction.
	Repeat  int     `json:"repeat"`
	Fold    int     `json:"fold"`
	Trained int     `json:"trained"`
	Tested  int     `json:"tested"`
	Top1    float64 `json:"top1"`
	MacroF1 float64 `json:"macro_f1"`
	// Rates is nil without a benign class.
	*Rates
}

// Intervals holds the means of the folds' scores.
type Intervals struct {
	Top1    eval.Interval `json:"top1"`
	MacroF1 eval.Interval `json:"macro_f1"`
	// TPR, FPR and AUC are nil unless every fold has that rate.
	TPR *eval.Interval `json:"tpr,omitempty"`
	FPR *eval.Interval `json:"fpr,omitempty"`
	AUC *eval.Interval `json:"auc,omitempty"`
}

// A PairedTest asks whether two recipes differ in top-1 by more than luck:
// by a corrected t-test over the folds or, on a single test set, by McNemar's test.
type PairedTest struct {
	// Better has the higher mean, or of equals came first.
	Better     string        `json:"better"`
	Worse      string        `json:"worse"`
	Difference eval.Interval `json:"difference"`
	P          float64       `json:"p"`
	// AdjustedP allows for there being a test of every pair, by Holm's method.
	AdjustedP float64 `json:"adjusted_p"`
}

// Timing is in milliseconds a sample. It is 0 for work that was done elsewhere.
type Timing struct {
	// FeaturesMS is on one core, without reading or decoding.
	FeaturesMS float64 `json:"features_ms"`
	// TrainMS is on all threads, and PredictMS on one. Both include the verdict rules, unless quick.
	// For a saved model, PredictMS is a whole scan.
	TrainMS   float64 `json:"train_ms"`
	PredictMS float64 `json:"predict_ms"`
}

// Duplicates tells how much of a data set is copies.
type Duplicates struct {
	// Unsought marks a table of bare numbers, among whose samples no copies can be found.
	Unsought bool `json:"unsought,omitempty"`
	// Exact counts the samples that repeat an earlier one to the byte, and Near those that do so but for small changes.
	Exact int `json:"exact"`
	Near  int `json:"near"`
	// InTraining counts the test samples with a copy of either kind in training, under the split used, in its first repeat.
	InTraining CopyCount `json:"in_training,omitzero"`
	// CrossingGiven is the same count under the data set's own split, if it has one.
	CrossingGiven *int `json:"crossing_given,omitempty"`
	// Conflicts lists the sets of copies that carry different labels.
	Conflicts [][]Reference `json:"conflicts,omitempty"`
}

// A CopyCount may be Unknowable, and is then left out of JSON.
type CopyCount int

// Unknowable is the count of copies among training samples that cannot be compared.
const Unknowable CopyCount = -1

// IsZero tells encoding/json what to leave out.
func (n CopyCount) IsZero() bool { return n == Unknowable }

// PaperTables repeats the paper's experiments, under the evaluation's split.
// Each list has a result for SFTA and for Gabor under NB, then under GDA, and then for any other recipe that was asked for.
type PaperTables struct {
	Folds int `json:"folds"`
	// Detection is Table 3: a two-class model of malware against benign. It is empty unless both were tested.
	Detection []RecipeResult `json:"detection"`
	// Families is Table 4: the families alone, without the benign class. It is empty with fewer than two.
	Families []RecipeResult `json:"families"`
}

// In a file of predictions, these follow the recipe's name for the runs behind PaperTables.
const (
	DetectionSuffix = "/table3"
	FamiliesSuffix  = "/table4"
)

// A Published is a row of the paper's Table 5: an Accuracy that a Source reports on a Dataset, and our Recipe for that method.
type Published struct {
	Recipe   string  `json:"recipe"`
	Source   string  `json:"source"`
	Dataset  string  `json:"dataset"`
	Accuracy float64 `json:"accuracy"`
}

// An Example shows one sample of a class. Its pictures are inert.
type Example struct {
	Label   string
	Picture plot.Picture
	// Borders is what the descriptor sfta sees in it.
	Borders []BorderFigure
}
