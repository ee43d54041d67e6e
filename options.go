package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
)

// Options holds what every job takes. The zero value is a good default.
type Options struct {
	// Input is, if empty, decided by the model's layout or, without a model, by the files' extensions.
	Input Input
	// Layout says how bytes are drawn, or how the plots were. If nil, it is the model's,
	// or that in a layout.json beside the samples, or for bytes the preset nataraj.
	Layout *plot.Layout
	// WholeFiles describes each raw file as it is, as the paper does. Otherwise a file that wraps a single
	// other stands for that one, and a program is described without its overlay and padding.
	// A model or a table decides this for the samples that are compared with its own.
	WholeFiles bool
	// Threads is the number of cores to use, or 0 for all. No result depends on it.
	Threads int
	// Note, if set, hears what a user should know, such as a file that was passed over.
	Note func(message string)
	// Progress, if set, hears how far each stage has come.
	Progress func(stage string, done, total int)
}

// Walk yields the files under paths, recursively and in sorted order. "-" is standard input.
// What cannot be walked, such as a FIFO or a loop of links, is yielded with Err set.
func Walk(ctx context.Context, paths ...string) iter.Seq[Item] { return source.Walk(ctx, paths) }

// ErrPassedOver marks an item from Walk that holds no sample: a special file or a loop of links, met inside a folder.
var ErrPassedOver = source.ErrPassedOver
