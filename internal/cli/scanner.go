package cli

import (
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/judge/list"
	"github.com/malgrain/malgrain/internal/modelfile/modeldir"
	"github.com/malgrain/malgrain/internal/present/report"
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
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.models, "model", "m", nil, "a `MODEL` file that train wrote, or one of EMBER2024's; may be repeated (default: your folder of models)")
	addPasswordFlag(cmd, &f.passwords)
	flags.StringArrayVar(&f.allow, "allow", nil, "a `FILE` of hashes of files that you have cleared, or of lines such as \"publisher: Example Ltd\"")
	flags.StringArrayVar(&f.deny, "deny", nil, "a `FILE` of hashes of files that you know to be malicious; ClamAV's .hdb and .hsb, and scan's CSV, will do")
	f.sampleFlags.add(cmd)
}

// newScanner reads the models and the lists afresh.
func (a *app) newScanner(f scannerFlags) (*malgrain.Scanner, error) {
	base, err := a.options(f.sampleFlags)
	if err != nil {
		return nil, err
	}
	allowed, err := a.readLists(f.allow, false)
	if err != nil {
		return nil, fmt.Errorf("--allow: %w", err)
	}
	denied, err := a.readLists(f.deny, true)
	if err != nil {
		return nil, fmt.Errorf("--deny: %w", err)
	}
	paths, err := f.modelPaths()
	if err != nil {
		return nil, err
	}
	models := make([]*malgrain.Model, len(paths))
	for i, path := range paths {
		models[i], err = malgrain.LoadModel(path)
		if err != nil {
			return nil, err
		}
	}
	return malgrain.NewMultiScanner(models, malgrain.ScanOptions{
		Options:       base,
		Passwords:     f.passwords,
		MaxMemberSize: f.maxMemberSize,
		Lists:         append(allowed, denied...),
	})
}

func (a *app) readLists(paths []string, deny bool) ([]input.ListEntry, error) {
	var entries []input.ListEntry
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		parsed, err := list.Parse(file, deny)
		file.Close()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if parsed.PassedOver > 0 {
			a.note(fmt.Sprintf("%s: %s not denied, as their verdict is too mild; to deny them too, delete the column verdict",
				path, report.Count(parsed.PassedOver, "row")))
		}
		entries = append(entries, parsed.Entries...)
	}
	return entries, nil
}

// modelPaths returns the models that were named, or else those in the user's folder of models. There may be none.
func (f scannerFlags) modelPaths() ([]string, error) {
	if len(f.models) > 0 {
		return f.models, nil
	}
	return modeldir.List()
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
