package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/scan/inspect"
	"github.com/malgrain/malgrain/result"
)

// An Inspection is what can be said of a file with no model. Package result lists its fields.
type Inspection = result.Inspection

// InspectOptions configures Inspect.
type InspectOptions struct {
	// Threads is the number of cores to use, or 0 for all.
	Threads int
	// Passwords are tried on encrypted archives, after "infected".
	Passwords []string
	// MaxMemberSize, if set, lowers the limit of 2 GiB on a file that is unpacked from an archive.
	MaxMemberSize int64
	// OnFile, if set, hears each file's own facts as soon as they are read, so that their memory can be counted.
	// Unless Threads is 1, it is called from several goroutines at once.
	OnFile func(Inspection)
}

// Inspect yields the facts of each item in order, after those of the files inside it. It ends early if ctx does.
func Inspect(ctx context.Context, items iter.Seq[Item], options InspectOptions) iter.Seq[Inspection] {
	inspector := inspect.New(options.Threads, describe.Unpacking{Passwords: options.Passwords, MaxMemberSize: options.MaxMemberSize})
	inspector.OnFile = options.OnFile
	return func(yield func(Inspection) bool) {
		for inspections := range parallel.Ordered(ctx, options.Threads, items, inspector.Inspect) {
			for _, inspection := range inspections {
				if !yield(inspection) {
					return
				}
			}
		}
	}
}
