// Package ember computes the feature vector of EMBER2024, and scores it with that project's boosted trees.
//
// EMBER2024 is the work of Joyce, Miller, Roth, Zak, Zaresky-Williams, Anderson, Raff and Holt (KDD 2025), under
// the Apache License 2.0. The vector, with its lists of strings and warnings, is their design. Their model learnt from
// the quirks of their extractor, thrember, so this one keeps them. The weights are not part of this package.
package ember

import (
	"context"
	"sync"

	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/file/pe"
)

// Len is the number of values in the vector.
const Len = 2568

// Where each group of the vector starts.
const (
	generalAt     = 0
	histogramAt   = 7
	windowsAt     = 263
	stringsAt     = 519
	patternsAt    = 619
	headerAt      = 696 // from here on, all is zero unless the file parses as PE
	sectionsAt    = 770
	overlayAt     = 991
	importsAt     = 994
	exportsAt     = 2276
	directoriesAt = 2405
	richAt        = 2439
	signaturesAt  = 2472
	warningsAt    = 2480

	parsedColumn = generalAt + 2
)

// checkEvery is how many bytes are read between looks at the context.
const checkEvery = 1 << 20

// A vector is summed in float64, as thrember's is, and rounded once.
type vector [Len]float64

var vectors = sync.Pool{New: func() any { return new(vector) }}

// DescribeTo writes the vector of a file to the first Len elements of dst. Any bytes give finite values, in time
// linear in their number. If ctx ends first it returns ctx's error, and dst means nothing. It is safe for concurrent use.
func DescribeTo[F float32 | float64](ctx context.Context, dst []F, data []byte) error {
	x := vectors.Get().(*vector)
	defer vectors.Put(x)
	clear(x[:])

	view := pe.Parse(data).View()
	var spans []entropy.Span // the sections, then the overlay
	var details pe.Details
	if view != nil {
		details = view.Details()
		spans = make([]entropy.Span, 0, len(view.Sections)+1)
		for _, s := range view.Sections {
			spans = append(spans, entropy.Span{Start: s.Start, End: s.End})
		}
		spans = append(spans, entropy.Span{Start: view.OverlayAt(), End: int64(len(data))})
	}
	entropies, histogram := entropy.OfSpans(ctx, data, spans)
	x.describeBytes(data, &histogram)
	x.describeWindows(ctx, data)
	x.describeStrings(ctx, data)
	if view != nil {
		x[parsedColumn] = 1
		x.describeHeader(view.File, data)
		x.describeSections(view, entropies, len(data))
		x.describeOverlay(spans[len(spans)-1], entropies[len(spans)-1])
		x.describeImports(view.Imports)
		x.describeExports(details.Exports)
		x.describeDirectories(view, details)
		x.describeRich(view.File.Rich())
		x.describeSignatures(view.File)
		x.describeWarnings(details.Anomalies)
	}
	for i, v := range x {
		dst[i] = F(float32(v))
	}
	return ctx.Err()
}

// IsPE reports whether the file that a vector describes parsed as PE. The model of PE files can judge no other.
func IsPE(x []float32) bool { return x[parsedColumn] != 0 }

// set writes values from a column on.
func (x *vector) set(at int, values ...float64) { copy(x[at:], values) }

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
