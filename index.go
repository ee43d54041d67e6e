package malgrain

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/likeness"
)

// An Index holds samples' signatures, to find look-alikes and clusters among them. It is safe for concurrent use.
type Index struct{ held *corpus.Index }

// Len returns the number of samples.
func (x *Index) Len() int { return len(x.held.Samples) }

// Nearest returns the k samples most like the one with this signature, nearest first.
func (x *Index) Nearest(signature *likeness.Signature, k, threads int) []Neighbour {
	return slice.Map(likeness.Nearest(signature, x.held.Signatures, k, threads), x.held.Neighbour)
}

// IndexOptions configures the reading of samples for an index, or for a search in one.
type IndexOptions struct {
	Options
	// Passwords are tried on encrypted archives, after "infected".
	Passwords []string
	// MaxMemberSize, if set, lowers the limit of 2 GiB on a file that is unpacked from an archive.
	MaxMemberSize int64
}

func (o IndexOptions) reading() corpus.ReadOptions {
	return corpus.ReadOptions{Options: describe.Options(o.Options), Unpacking: describe.Unpacking{Passwords: o.Passwords, MaxMemberSize: o.MaxMemberSize}}
}

// NewIndex indexes the files under paths and in the archives among them, or the rows of Parquet feature tables.
// It also returns how many samples could not be read; each of those gets a note.
func NewIndex(ctx context.Context, paths []string, options IndexOptions) (x *Index, failed int, err error) {
	held, failed, err := corpus.ReadIndex(ctx, paths, options.reading())
	if err != nil {
		return nil, failed, err
	}
	return &Index{held}, failed, nil
}

// A Match lists the samples in an index that are most like one other.
type Match struct {
	Path       string      `json:"path"`
	SHA256     string      `json:"sha256,omitempty"`
	Neighbours []Neighbour `json:"neighbours"`
	// Error says why the sample could not be read.
	Error string `json:"error,omitempty"`
}

// Similar calls found with the k nearest neighbours of each sample under paths, in order, until it
// returns false. Paths are read as by NewIndex, and samples are drawn as the index's own were.
func (x *Index) Similar(ctx context.Context, paths []string, k int, options IndexOptions, found func(Match) bool) error {
	if k < 1 {
		return fmt.Errorf("cannot list %d neighbours", k)
	}
	origin := x.held.Origin
	return origin.Read(ctx, paths, options.reading(), func(int) {}, func(e *corpus.Entry) bool { return found(x.match(e, k, options.Threads)) })
}

// SimilarTo returns the k nearest neighbours of one item or, if it is an archive, of each file in it.
func (x *Index) SimilarTo(ctx context.Context, item Item, k int, options IndexOptions) ([]Match, error) {
	o := options.reading()
	var err error
	if o.Options, err = o.Inheriting(x.held.Name, x.held.Method); err != nil {
		return nil, err
	}
	entries := o.Fingerprint(ctx, Sample{Item: item})
	return slice.Map(entries, func(e *corpus.Entry) Match { return x.match(e, k, options.Threads) }), ctx.Err()
}

func (x *Index) match(e *corpus.Entry, k, threads int) Match {
	if e.Err != nil {
		return Match{Path: e.Path, Neighbours: []Neighbour{}, Error: e.Err.Error()}
	}
	return Match{Path: e.Path, SHA256: hex.EncodeToString(e.SHA256[:]), Neighbours: x.Nearest(&e.Signature, k, threads)}
}

// A Cluster is a set of samples that look alike.
type Cluster struct {
	// Members lists the samples, each with its distance from the first, which is the most typical.
	Members []Neighbour
}

// Clusters groups the samples by likeness, largest group first. A loner is a cluster of one.
func (x *Index) Clusters(ctx context.Context, threads int) ([]Cluster, error) {
	return x.ClustersWithin(ctx, 1, threads)
}

// ClustersWithin is Clusters, but joins no groups whose members lie more than maxDistance apart on average.
func (x *Index) ClustersWithin(ctx context.Context, maxDistance float64, threads int) ([]Cluster, error) {
	found, err := x.held.Clusters(ctx, maxDistance, threads)
	return slice.Map(found, func(members []Neighbour) Cluster { return Cluster{members} }), err
}
