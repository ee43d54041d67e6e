package scan

import (
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
)

// A Gap is bytes Start to End-1 of a program, which were left out of what a model judged.
type Gap struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// gapsOf returns what a form lacks of its sample, in order: the program's filler, and perhaps all from some offset on.
func gapsOf(form describe.Form, sample *source.Sample) (gaps []Gap) {
	end := int64(len(form.Data))
	if end == int64(len(sample.Data)) {
		return nil
	}
	for _, span := range pe.Parse(sample.Data).Filler() {
		if span.Start < end {
			gaps, end = append(gaps, Gap(span)), end+span.End-span.Start
		}
	}
	if end < sample.Size {
		gaps = append(gaps, Gap{end, sample.Size})
	}
	return gaps
}

// inFile returns where the byte at an offset of a form lies in its file.
func inFile(offset int64, gaps []Gap) int64 {
	for _, gap := range gaps {
		if gap.Start <= offset {
			offset += gap.End - gap.Start
		}
	}
	return offset
}
