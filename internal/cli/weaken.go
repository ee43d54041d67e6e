package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/eval"
)

const (
	// markedRise of the threshold for malicious is more than a new family usually moves it.
	markedRise = 0.1
	// keptDetections is the share that must remain of the training malware that is found out of fold.
	keptDetections = 0.8
	// chanceLoss is how many of those a small model can lose by the deal of the folds alone.
	chanceLoss = 10
)

// weakening says how a model would be markedly worse than the one that it replaces. It is empty if it would not.
func weakening(old, next malgrain.ModelInfo) string {
	if old.Benign == "" {
		return rashness(next)
	}
	if next.Benign == "" {
		return "it would have no benign class"
	}
	from := old.Thresholds.MaliciousAbove
	to := next.Thresholds.MaliciousAbove
	if to-from > markedRise {
		return fmt.Sprintf("its threshold for malicious would rise from %.2f to %.2f", from, to)
	}
	found := detections(old)
	stillFound := detections(next)
	if stillFound < keptDetections*found && found-stillFound > chanceLoss {
		return fmt.Sprintf("it would be sure of only %.0f of its malware samples, and not %.0f", stillFound, found)
	}
	return ""
}

// rashness is weakening for a model of families only. With a benign class it starts to convict, and so needs enough of that.
func rashness(next malgrain.ModelInfo) string {
	needed := eval.SamplesFor(next.MaxFPR)
	for _, class := range next.Classes {
		if class.Label == next.Benign && class.Samples < needed {
			return fmt.Sprintf("it only names families, and would start to call files malicious with %d of the %d benign samples that this takes "+
				"(scan --allow clears single files)", class.Samples, needed)
		}
	}
	return ""
}

func detections(info malgrain.ModelInfo) float64 {
	malware := 0
	for _, class := range info.Classes {
		if class.Label != info.Benign {
			malware += class.Samples
		}
	}
	return info.Recall * float64(malware)
}

// lostClass names a class that a model has and its replacement lacks. It is empty if there is none.
func lostClass(old, next malgrain.ModelInfo) string {
	if old.Pretrained {
		return "it is one of EMBER2024's"
	}
	for _, class := range old.Classes {
		isSame := func(other malgrain.Class) bool { return strings.EqualFold(other.Label, class.Label) }
		if !slices.ContainsFunc(next.Classes, isSame) {
			return fmt.Sprintf("it would lose the class %q", class.Label)
		}
	}
	return ""
}
