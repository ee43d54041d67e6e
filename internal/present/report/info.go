package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain"
)

// Info returns a model's description as text.
func Info(info malgrain.ModelInfo) string {
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(info.Versions)) {
		versions = append(versions, fmt.Sprintf("%s %d", name, info.Versions[name]))
	}
	layout := "not known"
	if info.Layout != nil {
		layout = info.Layout.String()
	}
	var s sheet
	s.line("model       %s", info.Hash)
	if info.Pretrained {
		s.line("recipe      %s, by Joyce et al.", info.Recipe)
		rows := [][]string{{"kind of file", "benign below", "suspicious above", "malicious above"}}
		for _, t := range info.Kinds {
			rows = append(rows, []string{t.Kind, number(t.BenignBelow), number(t.SuspiciousAbove), number(t.MaliciousAbove)})
		}
		s.line("")
		s.table(rows)
		s.line("Note: %s.", info.Limits()[0])
		return s.String()
	}
	s.line("format      %d", info.Format)
	s.line("recipe      %s", info.Recipe)
	s.line("features    %s", info.Features)
	s.line("classifier  %s", info.Classifier)
	s.line("versions    %s", strings.Join(versions, ", "))
	s.line("layout      %s", layout)
	if t := info.Thresholds; info.Benign != "" {
		s.line("malicious   above %s probability of malware, for a false positive rate of at most %g", Percent(t.MaliciousAbove), info.MaxFPR)
		s.line("benign      below %s; the benign class is %s", Percent(t.BenignBelow), info.Benign)
	}
	s.line("family      named above %s probability that the name is right", Percent(info.Thresholds.FamilyAbove))
	rows := [][]string{{"class", "samples"}}
	for _, class := range info.Classes {
		rows = append(rows, []string{class.Label, strconv.Itoa(class.Samples)})
	}
	s.line("")
	s.table(rows)
	for _, limit := range info.Limits() {
		s.line("Note: %s.", limit)
	}
	return s.String()
}
