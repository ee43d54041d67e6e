package corpus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/train/dataset"
)

// Extend returns a corpus of a model's samples, base, and further ones: the files under paths if they have a label,
// and otherwise the data set at the one path, if any, and o.Samples. The two corpora share memory.
func Extend(ctx context.Context, base *Corpus, paths []string, label string, o LoadOptions) (*Corpus, error) {
	inherited, err := o.Inheriting("the model", base.Method)
	if err != nil {
		return nil, err
	}
	if base.WholeFiles { // it may be a model of plots, so the new samples show what they are
		inherited.Input = o.Input
	}
	o.Options, o.Features = inherited, base.Features
	added := &Corpus{Features: base.Features}
	if err := added.readMore(ctx, paths, strings.TrimSpace(label), o); err != nil {
		return nil, err
	}
	if o.Benign, err = benignWith(base, added, o.Benign); err != nil {
		return nil, err
	}
	c := &Corpus{Method: o.Method(), Features: base.Features, HeldOut: base.HeldOut + added.HeldOut, Unwrapped: added.Unwrapped}
	c.WholeFiles, c.Entries = base.WholeFiles, merge(base.Entries, added.Entries, o.Options)
	return c, c.settle(ctx, o)
}

// readMore reads samples that must be comparable with a model's, which o describes.
func (c *Corpus) readMore(ctx context.Context, paths []string, label string, o LoadOptions) (err error) {
	switch {
	case label == "" && (len(paths) > 1 || slices.ContainsFunc(paths, isLoneSample)):
		return ErrNoLabel
	case label == "":
		if err = c.read(ctx, cmp.Or(paths...), o); errors.Is(err, dataset.ErrNoClasses) {
			return fmt.Errorf("%s has no class folders, so %w", paths[0], ErrNoLabel)
		}
	case o.Labels != input.LabelFile{} || len(o.Samples) > 0 || slices.ContainsFunc(paths, isRealTable):
		return errors.New("one label for all goes with files and folders, not with a label file or a table")
	default:
		err = c.readAs(ctx, paths, label, o)
	}
	switch {
	case err != nil:
		return err
	case len(c.Entries) == 0:
		return errors.New("no new sample could be read")
	case c.FromRawFiles && o.Layout == nil:
		return fmt.Errorf("the model: %w", describe.ErrNoLayout)
	case c.WholeFiles != o.WholeFiles && o.Input != input.Plots:
		return errors.New("the table was made from whole files or plots, and the model from programs without their overlays")
	}
	return c.dropHeldOut(o.TrainOnly)
}

// ErrNoLabel is the error for files that are not one data set, and have no label.
var ErrNoLabel = errors.New("the samples have no label")

// isRealTable is not fooled by a sample that is named like one.
func isRealTable(path string) bool { return IsTable(path) && string(source.Head(path, 4)) == "PAR1" }

func isLoneSample(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !HasExtension(path, ".csv", ".tsv", ".txt", ".parquet")
}

// readAs reads files as if they lay in the class folder label.
func (c *Corpus) readAs(ctx context.Context, paths []string, label string, o LoadOptions) error {
	files, err := CollectFiles(ctx, paths, nil, o.Options)
	if err == nil {
		err = files.CheckNotImages()
	}
	if err == nil {
		err = c.readFiles(ctx, files, o.Thumbnails)
	}
	for i := range c.Entries {
		e := &c.Entries[i]
		e.Label, e.Name, e.HeldOut = label, path.Join(label, strings.TrimPrefix(e.Name, label+"/")), false
	}
	return err
}

// soundsHarmless lists labels that are not plain enough to be taken for the benign class, nor to be taken for a family beside it.
var soundsHarmless = []string{"allow", "allowed", "false positive", "fp", "good", "harmless", "legit", "legitimate", "normal", "ok", "safe", "trusted", "whitelist"}

// benignWith returns what LoadOptions.Benign must be once added joins base. A new class that is plainly benign never becomes malware unasked.
func benignWith(base, added *Corpus, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	benign := base.BenignLabel()
	for _, e := range added.Entries {
		if !IsPlainlyBenign(e.Label) && (benign == "" || !slices.Contains(soundsHarmless, strings.ToLower(e.Label))) ||
			slices.ContainsFunc(base.Labels, func(label string) bool { return strings.EqualFold(label, e.Label) }) {
			continue
		}
		if benign = cmp.Or(benign, e.Label); !strings.EqualFold(benign, e.Label) {
			return "", fmt.Errorf("the benign class is %q, so %q would be a family of malware: label harmless files %[1]q", benign, e.Label)
		}
	}
	return cmp.Or(benign, NoBenign), nil
}

// merge returns old and added together. A sample that is among old takes its new label, as do all its copies, and is not added again.
func merge(old, added []Entry, o describe.Options) []Entry {
	all, relabelled := slices.Clone(old), 0
	known := map[[sha256.Size]byte][]int{}
	for i := range all {
		known[all[i].SHA256] = append(known[all[i].SHA256], i)
	}
	last := map[[sha256.Size]byte]*Entry{}
	take := func(e, from *Entry) {
		if e.Label != from.Label {
			e.Label, e.Name, relabelled = from.Label, from.Name, relabelled+1
		}
		if e.Group = cmp.Or(from.Group, e.Group); !from.Date.IsZero() {
			e.Date = from.Date
		}
	}
	for i := range added {
		e := &added[i]
		if copies := known[e.SHA256]; len(copies) > 0 {
			take(&all[copies[0]], e)
			known[e.SHA256], last[e.SHA256] = copies[1:], e
		} else {
			all = append(all, *e)
		}
	}
	for sum, e := range last {
		for _, i := range known[sum] {
			take(&all[i], e)
		}
	}
	o.Notef("new samples: %d; already in the model: %d; relabelled: %d", len(all)-len(old), len(added)+len(old)-len(all), relabelled)
	return all
}
