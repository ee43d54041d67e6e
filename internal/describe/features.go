package describe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/texture"
)

// Default stands for defaultFeatures. On four sets of real plots they beat sfta+gabor by 3.5 to 7.9 points of top-1,
// and adding those two gained nothing. Each of header, lead and ngrams added a point or more on some set.
// The rest overlap, but are cheap, and only bytes counts the lower four bits exactly, which those plots lack.
const (
	Default         = "default"
	defaultFeatures = "header+lead+bytes+ngrams+entropy+bands+rows"
)

// Own names the descriptor that the user computed, and brings in a table. No sample can be described by it, so no model holds it.
const Own = "own"

// A Descriptor is one way to describe a sample. It reads either the picture or the raw bytes.
type Descriptor struct {
	Name string
	// Version rises whenever the values change.
	Version int
	// Its values are vector[Start:End] in the Features that it is part of.
	Start, End int

	columns   func() []string
	ofPicture func(ctx context.Context, dst []float64, p plot.Picture) error
	ofBytes   func(ctx context.Context, dst []float64, file []byte) error
}

// rawDescriptors holds those that need a file's own bytes, one a line. Package texture has the rest.
var rawDescriptors = []Descriptor{
	{Name: "ember", Version: 1, columns: ember.Columns, ofBytes: ember.DescribeTo[float64]},
	{Name: "creator", Version: 1, columns: facts.CreatorColumns, ofBytes: facts.DescribeCreator},
}

// Names lists every descriptor.
func Names() []string {
	return append(texture.Names(), slice.Map(rawDescriptors, func(d Descriptor) string { return d.Name })...)
}

// Features is a list of descriptors whose values are joined into one vector.
type Features []Descriptor

// ParseFeatures reads names joined by "+", in any letter case and with repeats. Nothing means Default.
func ParseFeatures(names string) (Features, error) { return ParseFeaturesWithOwn(names, nil) }

// ParseFeaturesWithOwn also knows the descriptor Own, whose values are those columns of a table.
func ParseFeaturesWithOwn(names string, ownColumns []string) (Features, error) {
	var f Features
	for _, name := range splitNames(cmp.Or(names, Default)) {
		if f.Has(name) {
			continue
		}
		d, err := findDescriptor(name, ownColumns)
		if err != nil {
			return nil, err
		}
		f = f.With(d)
	}
	return f, nil
}

// splitNames spells Default out.
func splitNames(joined string) []string {
	var names []string
	for name := range strings.SplitSeq(strings.ToLower(joined), "+") {
		name = strings.TrimSpace(name)
		if name == Default {
			names = append(names, splitNames(defaultFeatures)...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

func findDescriptor(name string, ownColumns []string) (Descriptor, error) {
	if name == Own && len(ownColumns) == 0 {
		return Descriptor{}, fmt.Errorf("the descriptor %s is for evaluating a table that has numeric columns named %s*", Own, input.OwnPrefix)
	}
	if name == Own {
		return Descriptor{Name: Own, columns: func() []string { return ownColumns }}, nil
	}
	if raw := Features(rawDescriptors); raw.Has(name) {
		return raw.Named(name), nil
	}
	set, err := texture.Parse(name)
	if err != nil {
		return Descriptor{}, fmt.Errorf("unknown descriptor %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	return Descriptor{Name: name, Version: set.Parts()[0].Version, columns: set.Columns, ofPicture: set.DescribeTo}, nil
}

// Columns names each of the descriptor's values.
func (d Descriptor) Columns() []string { return d.columns() }

// With returns f followed by further descriptors.
func (f Features) With(further ...Descriptor) Features {
	f = slices.Clone(f)
	for _, d := range further {
		d.Start = f.Len()
		d.End = d.Start + len(d.columns())
		f = append(f, d)
	}
	return f
}

// Has reports whether the descriptor of that name is there.
func (f Features) Has(name string) bool { return f.index(name) >= 0 }

func (f Features) index(name string) int {
	return slices.IndexFunc(f, func(d Descriptor) bool { return d.Name == name })
}

// Named returns the descriptor of that name, which must be there.
func (f Features) Named(name string) Descriptor { return f[f.index(name)] }

// String returns the form that ParseFeatures reads.
func (f Features) String() string {
	return strings.Join(slice.Map(f, func(d Descriptor) string { return d.Name }), "+")
}

// Len returns the number of values.
func (f Features) Len() int {
	if len(f) == 0 {
		return 0
	}
	return f[len(f)-1].End
}

// Columns names each value.
func (f Features) Columns() []string {
	return slices.Concat(slice.Map(f, Descriptor.Columns)...)
}

// raw returns the name of a descriptor that needs a file's own bytes, or "".
func (f Features) raw() string {
	for _, d := range f {
		if d.ofBytes != nil {
			return d.Name
		}
	}
	return ""
}

// Versions lists what stored records depend on: each descriptor's version, and the signature's.
func (f Features) Versions() map[string]int {
	versions := map[string]int{"signature": likeness.Version}
	for _, d := range f {
		if d.Name != Own {
			versions[d.Name] = d.Version
		}
	}
	return versions
}

// CheckVersions reports stored values that are not those that f gives today.
func (f Features) CheckVersions(stored map[string]int) error {
	current := f.Versions()
	for _, name := range slices.Sorted(maps.Keys(current)) {
		version, ok := stored[name]
		switch {
		case !ok:
			return fmt.Errorf("it was made with other features, and lacks %s", name)
		case version != current[name]:
			return fmt.Errorf("it was made with version %d of %s, and this release has version %d", version, name, current[name])
		}
	}
	return nil
}
