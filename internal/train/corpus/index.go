package corpus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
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

// ReadIndex indexes a batch, as Origin.Read reads it. It also returns how many samples could not be read; each of those gets a note.
func ReadIndex(ctx context.Context, paths []string, o ReadOptions) (x *Index, failed int, err error) {
	if o.Input == "" && hasStrayImages(ctx, paths) {
		o.Input = input.Bytes
	}
	given := map[string]bool{}
	for _, path := range paths {
		given[filepath.Clean(path)] = true
	}
	x = new(Index)
	grow := func(n int) {
		x.Samples = slices.Grow(x.Samples, n)
		x.Signatures = slices.Grow(x.Signatures, n)
	}
	err = x.Read(ctx, paths, o, grow, func(e *Entry) bool {
		if e.Err != nil {
			failed++
			o.Notef("%s: %v", e.Path, e.Err)
			return true
		}
		// Only a folder within the batch is a class: the batch's own name is no label.
		if file, _, _ := strings.Cut(e.Path, "!/"); given[filepath.Clean(file)] || given[filepath.Dir(file)] {
			e.Label = ""
		}
		x.Samples = append(x.Samples, Indexed{e.Path, e.Label, e.SHA256})
		x.Signatures = append(x.Signatures, e.Signature)
		return true
	})
	if err == nil && len(x.Samples) == 0 {
		err = errors.New("no sample could be read")
	}
	return x, failed, err
}

// hasStrayImages reports whether paths hold images, but at least as many other files, so that the images are no plots.
func hasStrayImages(ctx context.Context, paths []string) bool {
	isImage := map[bool]int{}
	for sample := range walkSamples(ctx, paths, nil) {
		if sample.Err == nil {
			isImage[plot.HasImageExtension(sample.Path)]++
		}
	}
	return isImage[true] > 0 && isImage[true] <= isImage[false]
}

// Neighbour names the sample that a search of Signatures found.
func (x *Index) Neighbour(n likeness.Neighbour) result.Neighbour {
	s := &x.Samples[n.Index]
	sample := result.Reference{Path: s.Path, Label: s.Label, SHA256: hex.EncodeToString(s.SHA256[:])}
	return result.Neighbour{Reference: sample, Distance: n.Distance}
}

// Clusters groups the samples by likeness, largest group first. Each starts with its most typical member, from which the distances are.
func (x *Index) Clusters(ctx context.Context, maxDistance float64, threads int) ([][]result.Neighbour, error) {
	found, err := likeness.ClustersWithin(ctx, x.Signatures, maxDistance, threads)
	return slice.Map(found, func(c likeness.Cluster) []result.Neighbour {
		members := []result.Neighbour{x.Neighbour(likeness.Neighbour{Index: c.Representative})}
		for _, i := range c.Members {
			if i != c.Representative {
				distance := likeness.Distance(&x.Signatures[c.Representative], &x.Signatures[i])
				members = append(members, x.Neighbour(likeness.Neighbour{Index: i, Distance: distance}))
			}
		}
		return members
	}), err
}
