package dataset

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// LabelKey is the same for labels that differ only in letter case, spacing, a final full stop or Unicode form.
func LabelKey(label string) string {
	words := strings.Fields(norm.NFKC.String(label))
	return strings.TrimSuffix(strings.ToLower(strings.Join(words, " ")), ".")
}

// MergeSpellings is mergeSpellings for samples from elsewhere. It returns notes on what it merged.
func MergeSpellings(samples []Sample) []string {
	var remarks notes
	mergeSpellings(samples, &remarks)
	return remarks.lines()
}

// mergeSpellings gives all spellings of a label, or of a group, the commonest of them, or of equals the first.
func mergeSpellings(samples []Sample, remarks *notes) {
	mergeField(samples, func(s *Sample) *string { return &s.Label }, remarks)
	mergeField(samples, func(s *Sample) *string { return &s.Group }, remarks)
}

func mergeField(samples []Sample, field func(*Sample) *string, remarks *notes) {
	var spellings []string
	counts := map[string]int{}
	for i := range samples {
		spelling := *field(&samples[i])
		if spelling == "" {
			continue
		}
		counts[spelling]++
		if counts[spelling] == 1 {
			spellings = append(spellings, spelling)
		}
	}
	best := map[string]string{} // by key
	for _, spelling := range spellings {
		if key := LabelKey(spelling); counts[spelling] > counts[best[key]] {
			best[key] = spelling
		}
	}
	merged := map[string]string{}
	for _, spelling := range spellings {
		merged[spelling] = best[LabelKey(spelling)]
		if merged[spelling] != spelling {
			remarks.add("merged spellings of one name", "%q into %q", spelling, merged[spelling])
		}
	}
	for i := range samples {
		name := field(&samples[i])
		*name = merged[*name]
	}
}
