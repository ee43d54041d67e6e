package report

import (
	"strconv"

	"github.com/malgrain/malgrain/result"
)

// Predictions returns a CSV of each sample's out-of-fold result under each recipe, and then in each run behind the paper's tables.
func Predictions(e *result.Evaluation) []byte {
	out := []byte("path,label,predicted,probability,malware_probability,verdict,family,fold,recipe,repeat\n")
	out = appendPredictions(out, e.Results, "")
	if e.Paper != nil {
		out = appendPredictions(out, e.Paper.Detection, result.DetectionSuffix)
		out = appendPredictions(out, e.Paper.Families, result.FamiliesSuffix)
	}
	return out
}

func appendPredictions(out []byte, results []result.RecipeResult, suffix string) []byte {
	for _, r := range results {
		for _, p := range r.Predictions {
			out = appendCells(out, p.Path, p.Label, p.Guess, number(p.Probability), number(p.Malice),
				string(p.Verdict), p.Family, strconv.Itoa(p.Fold), r.Recipe+suffix, strconv.Itoa(p.Repeat))
			out = append(out, '\n')
		}
	}
	return out
}
