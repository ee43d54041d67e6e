package report

import (
	"strconv"

	"github.com/malgrain/malgrain"
)

// Predictions returns a CSV of each sample's out-of-fold result under each recipe.
func Predictions(e *malgrain.Evaluation) []byte {
	out := []byte("path,label,predicted,probability,malware_probability,verdict,family,fold,recipe\n")
	for _, result := range e.Results {
		for _, p := range result.Predictions {
			out = appendCells(out, p.Path, p.Label, p.Guess, number(p.Probability), number(p.Malice), string(p.Verdict), p.Family, strconv.Itoa(p.Fold), result.Recipe)
			out = append(out, '\n')
		}
	}
	return out
}
