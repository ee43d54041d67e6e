package corpus

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/dataset"
)

// NoBenign is given in place of a benign class's name to say that every class is malware.
const NoBenign = "none"

// maxClasses bounds the classes of a data set. Confusion matrices and pairwise classifiers grow with its square.
const maxClasses = 2000

// ErrBenignUnclear asks that the benign class be named.
var ErrBenignUnclear = errors.New("the benign class is not clear")

// WithoutBenignNote tells of a data set that was loaded with no benign class, though no one said that it has none.
const WithoutBenignNote = "no class is plainly named benign, so all are taken as malware"

var plainlyBenign = []string{"benign", "clean", "cleanware", "goodware", "benignware"}

func (c *Corpus) listLabels() error {
	labels := slice.Map(c.Entries, func(e Entry) string { return e.Label })
	slices.Sort(labels)
	c.Labels = slices.Clone(slices.Compact(labels))
	if len(c.Labels) > maxClasses {
		return fmt.Errorf("%d classes are more than the limit of %d", len(c.Labels), maxClasses)
	}
	return nil
}

func (c *Corpus) numberClasses(o LoadOptions) error {
	if err := c.listLabels(); err != nil {
		return err
	}
	if len(c.Labels) == 0 {
		return errors.New("no sample could be read")
	}
	isOneFamily := o.oneFamily && strings.EqualFold(o.Benign, NoBenign)
	if len(c.Labels) == 1 && !isOneFamily {
		return fmt.Errorf("every sample is of the class %q, and it takes two classes to learn anything", c.Labels[0])
	}
	for _, e := range c.Entries {
		class, _ := slices.BinarySearch(c.Labels, e.Label)
		c.Classes = append(c.Classes, class)
	}
	var err error
	c.Benign, err = o.findBenign(c.Labels)
	if c.Benign < 0 && o.Benign == "" {
		o.Notef("%s", WithoutBenignNote)
	}
	return err
}

// isPlainlyBenign reports a label that no one would give to malware.
func isPlainlyBenign(label string) bool {
	return slices.Contains(plainlyBenign, strings.ToLower(label))
}

// findBenign returns the index of the benign class among labels, or -1.
func (o LoadOptions) findBenign(labels []string) (int, error) {
	if exact := slices.Index(labels, o.Benign); exact >= 0 {
		return exact, nil
	}
	fits := isPlainlyBenign
	if o.Benign != "" {
		fits = func(label string) bool { return strings.EqualFold(label, o.Benign) }
	} else if o.OtherIsBenign && !slices.ContainsFunc(labels, fits) {
		fits = func(label string) bool { return strings.EqualFold(label, "other") }
	}
	fitting := slice.Filter(labels, fits)
	classes := strings.Join(labels, ", ")
	switch {
	case len(fitting) == 1:
		return slices.Index(labels, fitting[0]), nil
	case len(fitting) > 1:
		return 0, fmt.Errorf("%w: both %q and %q could be it", ErrBenignUnclear, fitting[0], fitting[1])
	case o.Benign != "" && !strings.EqualFold(o.Benign, NoBenign):
		return 0, fmt.Errorf("no class is named %q: the classes are %.500s", o.Benign, classes)
	case o.Benign == "" && o.AskBenign:
		return 0, fmt.Errorf("%w: none of the classes (%.500s) is plainly named so", ErrBenignUnclear, classes)
	}
	return -1, nil
}

// checkBenign spares a user the wait for a data set that numberClasses would refuse.
func (o LoadOptions) checkBenign(files *Collection) error {
	labels := map[string]bool{}
	for sample := range files.Samples {
		labels[sample.Label] = true
	}
	if len(labels) < 2 || len(o.Samples) > 0 || !o.AskBenign {
		return nil
	}
	_, err := o.findBenign(slices.Sorted(maps.Keys(labels)))
	return err
}

func checkLabelled(samples []Sample) error {
	if at := slices.IndexFunc(samples, func(s Sample) bool { return s.Label == "" }); at >= 0 {
		return fmt.Errorf("sample %d (%s) has no label", at, samples[at].Path)
	}
	return nil
}

func (c *Corpus) mergeSpellings(o describe.Options) {
	names := slice.Map(c.Entries, func(e Entry) dataset.Sample { return dataset.Sample{Label: e.Label, Group: e.Group} })
	for _, note := range dataset.MergeSpellings(names) {
		o.Notef("%s", note)
	}
	for i, name := range names {
		c.Entries[i].Label = name.Label
		c.Entries[i].Group = name.Group
	}
}
