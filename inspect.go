package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/scan/inspect"
)

// An Inspection is what can be said of a file with no model. As JSON, it is a line of inspect --jsonl.
//
//	Path     string // a member's is outer.zip!/inner.exe
//	Size     int64
//	SHA256   string
//	*Facts          // nil if the file could not be read: Type, MD5, SHA1, Imphash, TLSH, SSDeep, Entropy,
//	                // Packer, Toolchain, Sections, and the Signer and Certificate, which are not verified
//	Unopened string // a wrapper whose members are not all listed
//	Error    string // why the file, or some of its members, could not be read
type Inspection = inspect.Inspection

// InspectOptions configures Inspect.
type InspectOptions struct {
	// Threads is the number of cores to use, or 0 for all.
	Threads int
	// Passwords are tried on encrypted archives, after "infected".
	Passwords []string
}

// Inspect yields the facts of each item in order, after those of the files inside it. It ends early if ctx does.
func Inspect(ctx context.Context, items iter.Seq[Item], options InspectOptions) iter.Seq[Inspection] {
	reader := describe.NewReader(Bytes, describe.Unpacking{Passwords: options.Passwords})
	cores := &source.Cores{Limit: int32(parallel.Threads(options.Threads))}
	work := func(ctx context.Context, item Item) []Inspection { return inspect.Item(ctx, reader, item, cores) }
	return func(yield func(Inspection) bool) {
		for list := range parallel.Ordered(ctx, options.Threads, items, work) {
			for _, in := range list {
				if !yield(in) {
					return
				}
			}
		}
	}
}
