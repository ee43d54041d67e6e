package texture

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/plot"
)

// The parts of a PE header that are kept, in bytes.
const (
	dosBytes     = 128    // the DOS header and its usual stub
	peBytes      = 248    // the signature, the COFF header and a PE32 optional header
	sectionBytes = 6 * 40 // six entries of the section table
)

// peHeader is the bytes of a PE file's headers, each field in a fixed column
// wherever the linker put it. It is all zeros for any other picture.
var peHeader = descriptor{
	name:    "header",
	version: 1,
	columns: func() []string {
		return slices.Concat(numbered("header_dos_%d", dosBytes), numbered("header_pe_%d", peBytes), numbered("header_sections_%d", sectionBytes))
	},
	describe: describeHeader,
}

func describeHeader(_ context.Context, dst []float64, p plot.Picture) {
	scratch := streamPool.get()
	defer streamPool.put(scratch)
	head := p.Bytes(scratch, 0, min(p.Len(), pe.InertSearchLimit+pe.OptionalOffset+0xf0+sectionBytes))
	signature, sections, found := pe.FindInert(head)
	if !found {
		clear(dst)
		return
	}
	widen(dst[:dosBytes], head)
	widen(dst[dosBytes:][:peBytes], head[signature:])
	widen(dst[dosBytes+peBytes:], head[min(sections, len(head)):])
}
