package report

import (
	"slices"
	"strconv"

	"github.com/malgrain/malgrain/result"
)

// Batch returns a triage as JSON Lines or CSV: a scan's line for every file, group by group, with its group's number.
// A document's parts have their document's number, and an archive has that of its gravest member.
func (f Format) Batch(b *result.Batch) (lines []byte, err error) {
	lines = f.headerOf(slices.Concat(resultColumns, []string{"group"})...)
	for i, group := range b.Groups {
		for _, file := range group.Files {
			for _, r := range append([]result.Result{file.Result}, file.Related...) {
				lines, err = f.appendGrouped(lines, r, i+1)
				if err != nil {
					return nil, err
				}
			}
		}
	}
	return lines, nil
}

func (f Format) appendGrouped(lines []byte, r result.Result, group int) ([]byte, error) {
	r.Members = nil
	if f == CSV {
		cells := append(resultCells(r), strconv.Itoa(group))
		return append(appendCells(lines, cells...), '\n'), nil
	}
	return AppendJSON(lines, struct {
		result.Result
		Group int `json:"group"`
	}{r, group})
}

// FlaggedList lists the hash and the path of each flagged file, inside archives too, as sha256sum would.
// A comment stands above those of each verdict.
func FlaggedList(results []result.Result) string {
	var list sheet
	for _, verdict := range []result.Verdict{result.Malicious, result.Suspicious} {
		var files sheet
		for _, item := range results {
			for r := range item.All() {
				if r.Verdict == verdict && r.SHA256 != "" {
					files.line("%s  %s", r.SHA256, r.Path)
				}
			}
		}
		if files.Len() > 0 {
			list.line("# %s", verdict)
			list.WriteString(files.String())
		}
	}
	return list.String()
}
