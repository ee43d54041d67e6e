package corpus

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/present/view"
	"github.com/malgrain/malgrain/internal/train/dataset"
	"github.com/malgrain/malgrain/plot"
)

// A Sample is an item, with what its place in a data set says of it.
type Sample = input.Sample

// A Collection is malgrain.Collection, which says what the fields mean.
type Collection struct {
	Options describe.Options
	Len     int
	Samples iter.Seq[Sample]
}

// Collect finds the samples under paths: files and folders, or one label CSV.
// In a folder, a sample's label is the name of its class folder. skip, if set, picks out files that are no samples.
func Collect(ctx context.Context, paths []string, skip func(path string) bool, options describe.Options) (*Collection, error) {
	if len(paths) == 1 && HasExtension(paths[0], ".csv", ".tsv") {
		return CollectDataset(ctx, paths[0], input.LabelFile{}, options)
	}
	for _, path := range paths {
		if HasExtension(path, ".parquet", ".npy") && options.Input != input.Bytes {
			return nil, fmt.Errorf("%s %w", path, ErrTableAsSample)
		}
	}
	return CollectFiles(ctx, paths, skip, options)
}

// HasExtension takes extensions in lower case, and path in any.
func HasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// CollectDataset finds the samples of a data set or, with a label file, of a folder.
func CollectDataset(ctx context.Context, path string, labels input.LabelFile, options describe.Options) (*Collection, error) {
	set, err := openDataset(ctx, path, labels, options)
	if err != nil {
		return nil, err
	}
	return collectSet(ctx, set, options)
}

func openDataset(ctx context.Context, path string, labels input.LabelFile, options describe.Options) (set *dataset.Set, err error) {
	if labels == (input.LabelFile{}) {
		set, err = dataset.Open(ctx, path)
	} else {
		set, err = dataset.Join(ctx, path, labels, hasher(options))
	}
	if err != nil {
		return nil, err
	}
	for _, note := range set.Notes {
		options.Notef("%s", note)
	}
	return set, nil
}

func collectSet(ctx context.Context, set *dataset.Set, options describe.Options) (*Collection, error) {
	samples := func(yield func(Sample) bool) {
		for i := range set.Samples {
			if !yield(sampleOf(set, i)) {
				return
			}
		}
	}
	return collect(ctx, samples, []string{set.Dir}, options)
}

func sampleOf(set *dataset.Set, i int) Sample {
	s := set.Samples[i]
	return Sample{
		Item: source.Item{Path: s.Path}, Name: nameWithin(set.Dir, s.Path),
		Label: s.Label, Group: s.Group, Date: s.Date, HeldOut: s.HeldOut, Fold: s.Fold,
	}
}

// nameWithin returns path relative to dir, with slashes, or its last element if it is not below dir.
func nameWithin(dir, path string) string {
	if name, err := filepath.Rel(dir, path); err == nil && name != "." && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return filepath.Base(path)
}

// Errors in finding samples.
var (
	ErrNoFiles       = errors.New("no files")
	ErrMixedInput    = errors.New("the samples are of two kinds")
	ErrTableAsSample = errors.New("looks like a feature table, which will not do here")

	errStray = fmt.Errorf("%w: hidden, or clutter", source.ErrPassedOver)
)

// CheckInput reports a sample whose collection decided on another input.
func CheckInput(s Sample, input input.Kind) error {
	if s.Input != "" && s.Input != input {
		return fmt.Errorf("its collection has the input %q, and the extractor %q: make the extractor with Collection.Options", s.Input, input)
	}
	return nil
}

// CollectFiles is Collect without its regard for label CSVs and tables.
func CollectFiles(ctx context.Context, paths []string, skip func(path string) bool, options describe.Options) (*Collection, error) {
	return collect(ctx, walkSamples(ctx, paths, skip), paths, options)
}

func walkSamples(ctx context.Context, paths []string, skip func(path string) bool) iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		for _, root := range paths {
			rootLabel := folderName(root)
			wrappers := dataset.Wrappers(root)
			for item := range source.Walk(ctx, []string{root}) {
				sample := Sample{Item: item, Name: nameWithin(root, item.Path), Label: rootLabel}
				steps := strings.Split(sample.Name, "/")
				wasFound := item.Path != root // and not named by the user
				isLayout := wasFound && path.Base(sample.Name) == plot.LayoutFile
				if isLayout || skip != nil && skip(item.Path) {
					continue
				}
				if wasFound && slices.ContainsFunc(steps, source.IsStray) {
					sample.Err = errStray
				}
				if folders := steps[:len(steps)-1]; len(folders) > 0 {
					sample.Label, sample.HeldOut = dataset.ClassOf(folders, wrappers)
				}
				if wasFound && len(paths) > 1 {
					sample.Name = path.Join(rootLabel, sample.Name) // the folder may be a class
				}
				if !yield(sample) {
					return
				}
			}
		}
	}
}

// folderOf returns the absolute path of a folder, or of a file's folder. It is empty for standard input.
func folderOf(path string) string {
	folder, err := filepath.Abs(path)
	if err != nil || path == "-" {
		return ""
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return filepath.Dir(folder)
	}
	return folder
}

func folderName(path string) string {
	_, name := filepath.Split(folderOf(path))
	return name
}

// collect counts the samples and decides how to read them. A layout.json is looked for near roots.
func collect(ctx context.Context, samples iter.Seq[Sample], roots []string, options describe.Options) (*Collection, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	c := &Collection{Options: options}
	c.Samples = func(yield func(Sample) bool) {
		for sample := range samples {
			sample.Input = c.Options.Input
			if !errors.Is(sample.Err, source.ErrPassedOver) && !yield(sample) {
				return
			}
		}
	}
	var anImage, another, aStray string
	strays := 0
	for sample := range samples {
		if errors.Is(sample.Err, errStray) {
			aStray = sample.Path
			strays++
			continue
		}
		if errors.Is(sample.Err, source.ErrPassedOver) {
			options.Notef("%s: %v", sample.Path, sample.Err)
			continue
		}
		c.Len++
		switch {
		case sample.Err != nil:
		case view.IsView(sample.Path) && options.Input != input.Bytes:
			return nil, fmt.Errorf("%s is a view for people, not a plot: draw the plot view instead", sample.Path)
		case plot.HasImageExtension(sample.Path):
			anImage = sample.Path
		default:
			another = sample.Path
		}
	}
	if strays > 0 {
		options.Notef("passed over hidden and stray files: %d, such as %s", strays, aStray)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.Len == 0:
		return nil, fmt.Errorf("%w in %s", ErrNoFiles, strings.Join(roots, ", "))
	case options.Input != "":
	case anImage != "" && another != "":
		return nil, fmt.Errorf("%w: %s looks like a plot and %s does not", ErrMixedInput, anImage, another)
	case anImage != "":
		c.Options.Input = input.Plots
	default:
		c.Options.Input = input.Bytes
	}
	return c, c.decideLayout(roots)
}
