package modelfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// Info describes a model.
type Info struct {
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
	Types []result.FileType `json:"types,omitempty"`
	// Pretrained marks EMBER2024's model, of whose training samples nothing is known.
	Pretrained bool           `json:"pretrained,omitempty"`
	Classes    []corpus.Class `json:"classes"`
	// Benign is the label of the benign class, if there is one.
	Benign string  `json:"benign,omitempty"`
	MaxFPR float64 `json:"max_fpr"`
	// HeldOut counts the samples that training left out, as the data set keeps them for testing.
	HeldOut int `json:"held_out,omitempty"`
	// Thresholds is where the verdicts change.
	Thresholds Thresholds `json:"thresholds,omitzero"`
	// Recall is the share of the training malware that passed the threshold when predicted out of fold.
	Recall float64 `json:"trial_recall,omitzero"`
}

// Thresholds bounds the probability of malware for a verdict, and the probability that a name is right for giving it.
type Thresholds struct {
	MaliciousAbove float64 `json:"malicious_above"`
	BenignBelow    float64 `json:"benign_below"`
	FamilyAbove    float64 `json:"family_above"`
}

func (info Info) with(p verdict.Policy) Info {
	info.Thresholds, info.Recall = Thresholds{MaliciousAbove: p.MaliciousAbove, BenignBelow: p.BenignBelow, FamilyAbove: p.Naming.Above}, p.Recall
	return info
}

// MethodOf returns how the training samples were drawn.
func MethodOf(info Info) describe.Method {
	return describe.Method{Layout: info.Layout, WholeFiles: !info.Programs}
}

// Clone returns a copy that shares no memory with info.
func Clone(info Info) Info {
	info.Versions, info.Classes, info.Types = maps.Clone(info.Versions), slices.Clone(info.Classes), slices.Clone(info.Types)
	if info.Layout != nil {
		info.Layout = new(*info.Layout)
	}
	return info
}

// lowRecall is the Recall below which a model is of so little use that its maker should hear of it.
const lowRecall = 0.25

// Limits lists what the model cannot do for lack of data.
func (info Info) Limits() []string {
	if info.Pretrained {
		return []string{"the model judges PE files only, and names no family"}
	}
	var limits, small []string
	for _, class := range info.Classes {
		if needed := verdict.SamplesFor(info.MaxFPR); class.Label == info.Benign && class.Samples < needed {
			limits = append(limits, fmt.Sprintf("there are too few benign samples to support a false positive rate of %g: that takes %d, and %d support only %.2g",
				info.MaxFPR, needed, class.Samples, 1/float64(class.Samples+1)))
		}
		if class.Samples < verdict.MinClassSize && class.Label != verdict.NoFamily {
			small = append(small, class.Label)
		}
	}
	if len(small) > 0 {
		limits = append(limits, fmt.Sprintf("a class of fewer than %d samples is never named: %s", verdict.MinClassSize, strings.Join(small, ", ")))
	}
	if info.Recall < lowRecall {
		limits = append(limits, fmt.Sprintf("the model will mostly say unknown: it was sure of only %.0f%% of the malware that it was tried on; "+
			"it needs more varied samples, or a better recipe", 100*info.Recall))
	}
	if info.Benign == "" {
		limits = append(limits, "there is no benign class, so the model never says benign")
	}
	if info.Layout == nil {
		limits = append(limits, Owner+": "+describe.ErrNoLayout.Error())
	}
	return limits
}

// typesOf lists the types of a corpus's files, or nothing if they are not known, as for plots.
func typesOf(c *corpus.Corpus) (types []result.FileType) {
	for i := range c.Entries {
		if t := c.Entries[i].Type; t == "" {
			return nil
		} else if !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	slices.Sort(types)
	return types
}
