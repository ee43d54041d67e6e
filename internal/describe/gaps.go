package describe

import (
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

// LeftOut returns what a form lacks of its sample, in order: the program's filler, and perhaps all from some offset on.
func (f Form) LeftOut(s *source.Sample) []result.Gap {
	end := int64(len(f.Data))
	if f.program == nil || end == int64(len(s.Data)) {
		return nil
	}
	var gaps []result.Gap
	for _, span := range f.program.Filler() {
		if span.Start < end {
			gaps = append(gaps, result.Gap(span))
			end += span.End - span.Start
		}
	}
	if end < s.Size {
		gaps = append(gaps, result.Gap{Start: end, End: s.Size})
	}
	return gaps
}
