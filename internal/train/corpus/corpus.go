// Package corpus gathers labelled records, from files, a feature table or memory.
package corpus

import (
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/base/spill"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// A Corpus is a labelled data set in memory, described once for all recipes and folds.
type Corpus struct {
	Entries   []Entry
	Skipped   int // samples that could not be read
	HeldOut   int // samples that were left out, as the data set keeps them for testing
	Unwrapped int // samples that were the only file in a wrapper
	describe.Method
	Features describe.Features
	// FromRawFiles says that every entry can be read again as bytes.
	FromRawFiles bool
	// FromFiles says that every entry can be read again, as bytes or as a plot.
	FromFiles bool
	// NoSignatures marks a table of bare numbers, among whose samples no copies can be found.
	NoSignatures bool
	Spent        map[string]time.Duration // on each descriptor; nil for a table

	Labels  []string // sorted
	Benign  int      // an index into Labels, or -1
	Classes []int    // each entry's
	Copies  []int    // entries that share a number are duplicates or near-duplicates
	Groups  []int    // the data set's own grouping

	values *spill.Buffer // of the entries that were added
}

// An Entry is a sample and its record.
type Entry struct {
	Sample
	describe.Record // mostly without Values: use Corpus.Rows

	stored *spill.Buffer // holds the values, from offset on
	offset int64
}

func (c *Corpus) findGroups(ctx context.Context, threads int) (err error) {
	type key struct {
		group string
		alone int // sets apart the entries that have no group
	}
	keys := make([]key, len(c.Entries))
	for i := range keys {
		keys[i].group = c.Entries[i].Group
		if keys[i].group == "" {
			keys[i].alone = i
		}
	}
	c.Groups, _ = eval.Number(keys)
	if c.NoSignatures {
		c.Copies = c.All()
		return nil
	}
	c.Copies, err = likeness.NearCopies(ctx, c.Signatures(c.All()), threads)
	return err
}

// Where lists the entries for which keep is true.
func (c *Corpus) Where(keep func(i int) bool) []int {
	var members []int
	for i := range c.Entries {
		if keep(i) {
			members = append(members, i)
		}
	}
	return members
}

// All lists every entry.
func (c *Corpus) All() []int { return c.Where(func(int) bool { return true }) }

// ByClass returns members class by class, and otherwise in their order.
func (c *Corpus) ByClass(members []int) []int {
	return slices.SortedStableFunc(slices.Values(members), func(a, b int) int { return c.Classes[a] - c.Classes[b] })
}

// GivenSplit returns the data set's own division into training and test samples.
func (c *Corpus) GivenSplit() (train, test []int) {
	return slice.Partition(c.All(), func(i int) bool { return c.Entries[i].HeldOut })
}

// Signatures returns those of members.
func (c *Corpus) Signatures(members []int) []likeness.Signature {
	return slice.Map(members, func(i int) likeness.Signature { return c.Entries[i].Signature })
}

// Count counts members by class.
func (c *Corpus) Count(members []int) []result.Class {
	classes := slice.Map(c.Labels, func(label string) result.Class { return result.Class{Label: label} })
	for _, i := range members {
		classes[c.Classes[i]].Samples++
	}
	return classes
}

// BenignLabel is empty if there is no benign class.
func (c *Corpus) BenignLabel() string {
	if c.Benign < 0 {
		return ""
	}
	return c.Labels[c.Benign]
}

// Reference names the entry.
func (e *Entry) Reference() result.Reference {
	return result.Reference{Path: e.Path, Label: e.Label, SHA256: hex.EncodeToString(e.SHA256[:])}
}
