package result

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/plot"
)

const (
	// MinClassSize is the fewest training samples with which a family is named by its looks, or a file called benign.
	MinClassSize = 5
	// NoFamily is the class of malware whose family is not known. It trains detection, and is never given out as a name.
	NoFamily = "(no family)"
)

// ModelInfo describes a model. As JSON, it is the output of info --json.
type ModelInfo struct {
	// Hash is the SHA-256 of the model's file.
	Hash string `json:"hash,omitempty"`
	// Format is the version of the model's file format.
	Format     int    `json:"format,omitempty"`
	Recipe     string `json:"recipe"`
	Features   string `json:"features"`
	Classifier string `json:"classifier"`
	// Versions holds the version of each descriptor, and of the signature.
	Versions map[string]int `json:"feature_versions"`
	// Layout is how raw files are drawn. If it is nil, the model takes plots only.
	Layout *plot.Layout `json:"layout,omitempty"`
	// Programs says that training saw each program without its overlay and padding, and not whole files or their plots.
	Programs bool `json:"programs"`
	// Types lists the types of the training files, if they are known.
	Types []FileType `json:"types,omitempty"`
	// Pretrained marks one of EMBER2024's models, of whose training samples nothing is known.
	Pretrained bool    `json:"pretrained,omitempty"`
	Classes    []Class `json:"classes"`
	// Benign is the label of the benign class, if there is one.
	Benign string  `json:"benign,omitempty"`
	MaxFPR float64 `json:"max_fpr"`
	// HeldOut counts the samples that training left out, as the data set keeps them for testing.
	HeldOut int `json:"held_out,omitempty"`
	// Thresholds is where the verdicts change. For EMBER2024 they are those of the first of Kinds.
	Thresholds Thresholds `json:"thresholds,omitzero"`
	// Kinds holds EMBER2024's thresholds for each kind of file that it tells apart.
	Kinds []Thresholds `json:"kinds,omitempty"`
	// Recall is the share of the training malware that passed the threshold when predicted out of fold.
	Recall float64 `json:"trial_recall,omitzero"`
}

// A Class is a label, and how many samples carry it.
type Class struct {
	Label   string `json:"label"`
	Samples int    `json:"samples"`
}

// Thresholds holds the scores at which a model's verdict changes.
type Thresholds struct {
	// Kind names the files that they hold for, such as "library". It is empty for a trained model.
	Kind           string  `json:"kind,omitempty"`
	MaliciousAbove float64 `json:"malicious_above"`
	// SuspiciousAbove is 0 for a trained model, which has no such threshold.
	SuspiciousAbove float64 `json:"suspicious_above,omitempty"`
	BenignBelow     float64 `json:"benign_below"`
	// FamilyAbove bounds the probability that a family's name is right, for giving it.
	FamilyAbove float64 `json:"family_above"`
}

// Clone returns a copy that shares no memory with info.
func (info ModelInfo) Clone() ModelInfo {
	info.Versions = maps.Clone(info.Versions)
	info.Classes = slices.Clone(info.Classes)
	info.Types = slices.Clone(info.Types)
	info.Kinds = slices.Clone(info.Kinds)
	if info.Layout != nil {
		info.Layout = new(*info.Layout)
	}
	return info
}

// Families lists the classes that are families of malware.
func (info ModelInfo) Families() []string {
	families := []string{}
	for _, class := range info.Classes {
		if class.Label != info.Benign && class.Label != NoFamily {
			families = append(families, class.Label)
		}
	}
	return families
}

// lowRecall is the Recall below which a model is of so little use that its maker should hear of it.
const lowRecall = 0.25

// Limits lists what the model cannot do for lack of data.
func (info ModelInfo) Limits() []string {
	if info.Pretrained {
		return []string{fmt.Sprintf("the model judges %s files only, and names no family", info.Types[0])}
	}
	var limits, small []string
	needed := eval.SamplesFor(info.MaxFPR)
	for _, class := range info.Classes {
		if class.Label == info.Benign && class.Samples < needed {
			limits = append(limits, fmt.Sprintf("there are too few benign samples to support a false positive rate of %g: that takes %d, and %d support only %.2g",
				info.MaxFPR, needed, class.Samples, 1/float64(class.Samples+1)))
		}
		if class.Samples < MinClassSize && class.Label != NoFamily {
			small = append(small, class.Label)
		}
	}
	if len(small) > 0 {
		limits = append(limits, fmt.Sprintf("a class of fewer than %d samples is never named by its looks: %s", MinClassSize, strings.Join(small, ", ")))
	}
	if info.Recall < lowRecall {
		limits = append(limits, fmt.Sprintf("the model will mostly say unknown: it was sure of only %.0f%% of the malware that it was tried on; "+
			"it needs more varied samples, or a better recipe", 100*info.Recall))
	}
	if info.Benign == "" {
		limits = append(limits, "there is no benign class, so the model only names families: it never says benign, and says malicious only of near-copies")
	}
	if info.Layout == nil {
		limits = append(limits, "its layout is not known, so the model takes plots only; to read raw files, say how its plots were drawn")
	}
	return limits
}
