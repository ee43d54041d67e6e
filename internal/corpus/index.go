package corpus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/malgrain/malgrain/internal/slice"
	"github.com/malgrain/malgrain/likeness"
)

// An Index holds samples' signatures, to find look-alikes and clusters among them.
type Index struct {
	Origin
	Samples    []Indexed
	Signatures []likeness.Signature
}

// Indexed is what an index keeps of a sample, beside its signature.
type Indexed struct {
	Path, Label string
	SHA256      [sha256.Size]byte
}

// A Reference names a sample.
type Reference struct {
	Path   string `json:"path"`
	Label  string `json:"label,omitempty"`
	SHA256 string `json:"sha256"`
}

// A Neighbour is a sample in an index, and its distance from another: 0 for the same picture, and at most 1.
type Neighbour struct {
	Reference
	Distance float64 `json:"distance"`
}

// Grow makes room for n more samples.
func (x *Index) Grow(n int) {
	x.Samples, x.Signatures = slices.Grow(x.Samples, n), slices.Grow(x.Signatures, n)
}

// Add adds a sample.
func (x *Index) Add(e *Entry) {
	x.Samples, x.Signatures = append(x.Samples, Indexed{e.Path, e.Label, e.SHA256}), append(x.Signatures, e.Signature)
}

// Neighbour names the sample that a search of Signatures found.
func (x *Index) Neighbour(n likeness.Neighbour) Neighbour {
	s := &x.Samples[n.Index]
	return Neighbour{Reference{s.Path, s.Label, hex.EncodeToString(s.SHA256[:])}, n.Distance}
}

// Clusters groups the samples by likeness, largest group first. Each starts with its most typical member, from which the distances are.
func (x *Index) Clusters(ctx context.Context, threads int) ([][]Neighbour, error) {
	found, err := likeness.Clusters(ctx, x.Signatures, threads)
	return slice.Map(found, func(c likeness.Cluster) []Neighbour {
		members := []Neighbour{x.Neighbour(likeness.Neighbour{Index: c.Representative})}
		for _, i := range c.Members {
			if i != c.Representative {
				distance := likeness.Distance(&x.Signatures[c.Representative], &x.Signatures[i])
				members = append(members, x.Neighbour(likeness.Neighbour{Index: i, Distance: distance}))
			}
		}
		return members
	}), err
}
