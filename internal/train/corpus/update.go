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
	o.Options = inherited
	o.Features = base.Features
	added, err := readMore(ctx, paths, label, o)
	if err != nil {
		return nil, err
	}
	if added.FromRawFiles && o.Layout == nil {
		return nil, fmt.Errorf("the model: %w", describe.ErrNoLayout)
	}
	if added.WholeFiles != o.WholeFiles && o.Input != input.Plots {
		return nil, errors.New("the table was made from whole files or plots, and the model from programs without their overlays")
	}
	c := &Corpus{
		Entries:   merge(base.Entries, added.Entries, o.Options),
		Method:    describe.Method{Layout: o.Layout, WholeFiles: base.WholeFiles},
		Features:  base.Features,
		HeldOut:   base.HeldOut + added.HeldOut,
		Unwrapped: added.Unwrapped,
	}
	return c, c.settleAfter(ctx, base, o)
}

// Start is Extend where there is no model yet.
func Start(ctx context.Context, paths []string, label string, o LoadOptions) (*Corpus, error) {
	c, err := readMore(ctx, paths, label, o)
	if err != nil {
		return nil, err
	}
	return c, c.settleAfter(ctx, &Corpus{Benign: -1}, o)
}

// settleAfter settles a corpus that has grown from base. One family is enough, as others can follow.
func (c *Corpus) settleAfter(ctx context.Context, base *Corpus, o LoadOptions) (err error) {
	o.oneFamily = true
	if o.Benign == "" {
		o.Benign, err = c.benignAfter(base)
	}
	if err != nil {
		return err
	}
	return c.settle(ctx, o)
}

// readMore reads the samples that an update brings.
func readMore(ctx context.Context, paths []string, label string, o LoadOptions) (*Corpus, error) {
	c := &Corpus{Features: o.Features}
	label = strings.TrimSpace(label)
	var err error
	if label == "" {
		err = c.readLabelled(ctx, paths, o)
	} else {
		err = c.readAs(ctx, paths, label, o)
	}
	if err != nil {
		return nil, err
	}
	if len(c.Entries) == 0 {
		return nil, errors.New("no new sample could be read")
	}
	return c, c.dropHeldOut(o.TrainOnly)
}

// readLabelled reads the data set at the one path, if there is one, and o.Samples.
func (c *Corpus) readLabelled(ctx context.Context, paths []string, o LoadOptions) error {
	if len(paths) > 1 || slices.ContainsFunc(paths, isLoneSample) {
		return ErrNoLabel
	}
	err := c.read(ctx, cmp.Or(paths...), o)
	if errors.Is(err, dataset.ErrNoClasses) {
		return fmt.Errorf("%s has no class folders, so %w", paths[0], ErrNoLabel)
	}
	return err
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
	hasOwnLabels := o.Labels != input.LabelFile{} || len(o.Samples) > 0 || slices.ContainsFunc(paths, isRealTable)
	if hasOwnLabels {
		return errors.New("one label for all goes with files and folders, not with a label file or a table")
	}
	files, err := CollectFiles(ctx, paths, nil, o.Options)
	if err != nil {
		return err
	}
	if err := files.CheckNotImages(); err != nil {
		return err
	}
	if err := c.readFiles(ctx, files, o.Thumbnails); err != nil {
		return err
	}
	for i := range c.Entries {
		e := &c.Entries[i]
		e.Label = label
		e.Name = path.Join(label, strings.TrimPrefix(e.Name, label+"/"))
		e.HeldOut = false
	}
	return nil
}

// soundsHarmless lists labels that are not plain enough to be taken for the benign class, nor to be taken for a family.
var soundsHarmless = []string{"allow", "allowed", "false positive", "fp", "good", "harmless", "legit", "legitimate", "normal", "ok", "safe", "trusted", "whitelist"}

// benignAfter returns what LoadOptions.Benign must be for a corpus that has grown from base.
// A new class that sounds harmless never becomes malware unasked.
func (c *Corpus) benignAfter(base *Corpus) (string, error) {
	benign := base.BenignLabel()
	for _, e := range c.Entries {
		isSame := func(label string) bool { return strings.EqualFold(label, e.Label) }
		if isSame(benign) || slices.ContainsFunc(base.Labels, isSame) {
			continue
		}
		if benign == "" && isPlainlyBenign(e.Label) {
			benign = e.Label
		} else if isPlainlyBenign(e.Label) || slices.Contains(soundsHarmless, strings.ToLower(e.Label)) {
			return "", fmt.Errorf("%q would be a family of malware: label harmless files %q", e.Label, cmp.Or(benign, "benign"))
		}
	}
	return cmp.Or(benign, NoBenign), nil
}

// merge returns old and added together. A sample that is among old takes its new label, as do all its copies, and is not added again.
func merge(old, added []Entry, o describe.Options) []Entry {
	all := slices.Clone(old)
	unmatched := map[[sha256.Size]byte][]int{} // the places of old's copies of each file
	for i := range all {
		unmatched[all[i].SHA256] = append(unmatched[all[i].SHA256], i)
	}
	relabelled := 0
	correct := func(e, from *Entry) {
		if e.Label != from.Label {
			e.Label = from.Label
			e.Name = from.Name
			relabelled++
		}
		e.Group = cmp.Or(from.Group, e.Group)
		if !from.Date.IsZero() {
			e.Date = from.Date
		}
	}
	lastMatch := map[[sha256.Size]byte]*Entry{}
	for i := range added {
		e := &added[i]
		copies := unmatched[e.SHA256]
		if len(copies) == 0 {
			all = append(all, *e)
			continue
		}
		correct(&all[copies[0]], e)
		unmatched[e.SHA256] = copies[1:]
		lastMatch[e.SHA256] = e
	}
	for sum, e := range lastMatch {
		for _, i := range unmatched[sum] {
			correct(&all[i], e)
		}
	}
	fresh := len(all) - len(old)
	o.Notef("new samples: %d; already in the model: %d; relabelled: %d", fresh, len(added)-fresh, relabelled)
	return all
}
