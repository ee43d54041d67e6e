package corpus

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// NoBenign is given in place of a benign class's name to say that every class is malware.
const NoBenign = "none"

// MaxClasses bounds the classes of a data set. Confusion matrices and pairwise classifiers grow with its square.
const MaxClasses = 2000

// ErrBenignUnclear asks that the benign class be named.
var ErrBenignUnclear = errors.New("the benign class is not clear")

var benignNames = []string{"benign", "other", "clean", "cleanware", "goodware", "benignware"}

func (c *Corpus) numberClasses(benign string) error {
	for _, e := range c.Entries {
		c.Labels = append(c.Labels, e.Label)
	}
	slices.Sort(c.Labels)
	switch c.Labels = slices.Clip(slices.Compact(c.Labels)); len(c.Labels) {
	case 0:
		return errors.New("no sample could be read")
	case 1:
		return fmt.Errorf("every sample is of the class %q, and it takes two classes to learn anything", c.Labels[0])
	}
	if len(c.Labels) > MaxClasses {
		return fmt.Errorf("%d classes are more than the limit of %d", len(c.Labels), MaxClasses)
	}
	for _, e := range c.Entries {
		class, _ := slices.BinarySearch(c.Labels, e.Label)
		c.Classes = append(c.Classes, class)
	}
	var err error
	c.Benign, err = findBenign(c.Labels, benign)
	return err
}

// findBenign returns the index of the class named wanted or, if that is empty, of the one with a usual benign name.
func findBenign(labels []string, wanted string) (int, error) {
	if exact := slices.Index(labels, wanted); exact >= 0 {
		return exact, nil
	}
	names := benignNames
	if wanted != "" {
		names = []string{strings.ToLower(wanted)}
	}
	found := -1
	for class, label := range labels {
		if !slices.Contains(names, strings.ToLower(label)) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("%w: both %q and %q could be it", ErrBenignUnclear, labels[found], label)
		}
		found = class
	}
	if found < 0 && wanted != "" && !strings.EqualFold(wanted, NoBenign) {
		return 0, fmt.Errorf("no class is named %q: the classes are %s", wanted, strings.Join(labels, ", "))
	}
	return found, nil
}
