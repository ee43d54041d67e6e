// Package inspect gives the facts of a file, and of every file inside it. It needs no model.
package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

// An Inspection is what is known of one file or member.
type Inspection struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
	// Facts is nil if the file could not be read.
	*result.Facts
	// Unopened names a wrapper whose members are not listed, or not all of them.
	Unopened string `json:"unopened,omitempty"`
	// Error says why the file, or some of its members, could not be read.
	Error string `json:"error,omitempty"`
}

// Item inspects an item. Each member comes before the file that holds it. The reader must hash, and keep whole files.
func Item(ctx context.Context, r *source.Reader, item source.Item, cores *source.Cores) []Inspection {
	return flatten(nil, source.ReadTree(ctx, r, item, cores, func(s *source.Sample) Inspection { return sample(ctx, s) }))
}

func flatten(list []Inspection, t *source.Tree[Inspection]) []Inspection {
	for _, member := range t.Members {
		list = flatten(list, member)
	}
	return append(list, t.Value)
}

func sample(ctx context.Context, s *source.Sample) (in Inspection) {
	defer func() { // one hostile file must not end a run
		if problem := recover(); problem != nil {
			in.Error = fmt.Sprint("internal error, please report it: ", problem)
		}
	}()
	in = Inspection{Path: s.Path, Size: s.Size, Unopened: s.Unopened}
	if s.Err != nil {
		in.Error = s.Err.Error()
	}
	if s.SHA256 == [sha256.Size]byte{} {
		return in
	}
	in.SHA256, in.Facts = hex.EncodeToString(s.SHA256[:]), new(facts.Of(ctx, s.Data))
	if s.Packer && in.Packer == "" {
		in.Packer = s.Format
	}
	return in
}
