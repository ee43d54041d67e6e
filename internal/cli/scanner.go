package cli

import (
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/modelfile/modeldir"
)

// scannerFlags is what every command that judges samples takes.
type scannerFlags struct {
	sampleFlags
	models        []string
	passwords     []string
	allow, deny   []string
	maxMemberSize int64 // serve sets it
}

func (f *scannerFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.models, "model", "m", nil, "a `MODEL` file that train wrote, or EMBER2024's; may be repeated (default: those that pull fetched)")
	addPasswordFlag(cmd, &f.passwords)
	cmd.Flags().StringArrayVar(&f.allow, "allow", nil, "a `FILE` of SHA-256 sums, one a line, of files that you have cleared")
	cmd.Flags().StringArrayVar(&f.deny, "deny", nil, "a `FILE` of SHA-256 sums, one a line, of files that you know to be malicious")
	f.sampleFlags.add(cmd)
}

func (a *app) scanOptions(f scannerFlags) (o malgrain.ScanOptions, err error) {
	o.Passwords, o.MaxMemberSize = f.passwords, f.maxMemberSize
	if o.Options, err = a.options(f.sampleFlags); err != nil {
		return o, err
	}
	if o.Allow, err = readSums(f.allow); err != nil {
		return o, fmt.Errorf("--allow: %w", err)
	}
	if o.Deny, err = readSums(f.deny); err != nil {
		return o, fmt.Errorf("--deny: %w", err)
	}
	return o, nil
}

// newScanner reads the models and the lists afresh.
func (a *app) newScanner(f scannerFlags) (*malgrain.Scanner, error) {
	options, err := a.scanOptions(f)
	if err != nil {
		return nil, err
	}
	paths, err := f.modelPaths()
	if err != nil {
		return nil, err
	}
	models := make([]*malgrain.Model, len(paths))
	for i, path := range paths {
		if models[i], err = malgrain.LoadModel(path); err != nil {
			return nil, err
		}
	}
	return malgrain.NewMultiScanner(models, options)
}

// newScannerOrNone does without a model if there is none.
func (a *app) newScannerOrNone(f scannerFlags) (*malgrain.Scanner, error) {
	if _, err := f.modelPaths(); !errors.Is(err, errNoModel) {
		return a.newScanner(f)
	}
	a.note("there is no model, so nothing is judged")
	options, err := a.scanOptions(f)
	if err != nil {
		return nil, err
	}
	return malgrain.NewScannerWithoutModel(options)
}

var errNoModel = errors.New("there is no model: fetch one with \"malgrain pull ember2024\", or train your own and give it with -m")

// modelPaths returns the models that were named, or else those in the user's model folder.
func (f scannerFlags) modelPaths() ([]string, error) {
	if len(f.models) > 0 {
		return f.models, nil
	}
	paths, err := modeldir.List()
	if err == nil && len(paths) == 0 {
		err = errNoModel
	}
	return paths, err
}

// scannable drops this run's own output, and the layout.json among plots.
func (a *app) scannable(items iter.Seq[malgrain.Item], scanner *malgrain.Scanner, output outputFlags) iter.Seq[malgrain.Item] {
	return a.samplesAmong(items, func(path string) bool { return output.isOwn(path) || scanner.Options().Input.Skips(path) })
}

// samplesAmong drops special files with a note, and those that skip picks out in silence.
func (a *app) samplesAmong(items iter.Seq[malgrain.Item], skip func(path string) bool) iter.Seq[malgrain.Item] {
	return func(yield func(malgrain.Item) bool) {
		for item := range items {
			if errors.Is(item.Err, malgrain.ErrPassedOver) {
				a.note(item.Path + ": " + item.Err.Error())
			} else if !skip(item.Path) && !yield(item) {
				return
			}
		}
	}
}
