package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
)

// triageDistance is tighter than cluster's, since a group may be given one label. A lower one splits more families.
const triageDistance = 0.65

type triageFlags struct {
	scannerFlags
	output      outputFlags
	found       foundFlags
	maxDistance float64
}

func (a *app) triageCommand() *cobra.Command {
	var f triageFlags
	cmd := &cobra.Command{
		Use:   "triage [-m MODEL].. PATH... -o REPORT.html|.jsonl|.csv",
		Short: "Write a report on a batch: the gravest first, look-alikes grouped",
		Long: "Write one self-contained HTML page for a batch: the gravest files first, programs that look alike grouped,\n" +
			"the flagged files' hashes, and for each group the update command that would name it. It needs no model.\n" +
			"As JSON Lines or CSV, the report has scan's line for each file, with the number of its group.\n\n" +
			exitCodeHelp,
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if f.output.path == "" {
				return usageError(cmd, errors.New("name the report with -o, such as -o report.html"))
			}
			return a.triage(cmd.Context(), paths, f)
		},
	}
	f.add(cmd)
	cmd.Flags().StringVarP(&f.output.path, "output", "o", "", "write to `REPORT`: a page, or .jsonl or .csv; - is standard output")
	cmd.Flags().Float64Var(&f.maxDistance, "max-distance", triageDistance, "join no groups that lie more than `D` apart")
	f.found.add(cmd)
	return cmd
}

func (a *app) triage(ctx context.Context, paths []string, f triageFlags) (err error) {
	if err := checkMaxDistance(f.maxDistance); err != nil {
		return err
	}
	usesModelFolder := len(f.models) == 0
	f.models, err = f.modelPaths()
	if err != nil {
		return err
	}
	if err := f.output.check(paths, "", f.models...); err != nil {
		return err
	}
	scanner, err := a.newScanner(f.scannerFlags)
	if err != nil {
		return err
	}
	batch, err := scanner.Triage(ctx, a.scannable(malgrain.Walk(ctx, paths...), scanner, f.output), f.maxDistance)
	if err != nil {
		return err
	}
	a.endProgress()
	p := page.Triage{Batch: batch, Date: time.Now(), Paths: paths, Models: f.models, UpdateFlags: f.updateFlags(scanner)}
	switch {
	case batch.Updatable >= 0:
		p.Taught = f.models[batch.Updatable]
	case !usesModelFolder || slices.ContainsFunc(scanner.Models(), isTrained):
		p.Taught = firstModelName
	}
	for _, r := range batch.Results {
		p.Tally.Count(r)
	}
	if err := f.writeReport(p); err != nil {
		return err
	}
	a.say("scanned %v", p.Tally)
	if f.output.path != "" {
		a.say("wrote %s, with %s of look-alikes", f.output.path, report.Count(countLookAlikes(batch), "group"))
	}
	return f.found.exitCode(p.Tally)
}

func isTrained(model *malgrain.Model) bool { return !model.Info().Pretrained }

func countLookAlikes(batch *malgrain.Batch) (groups int) {
	for _, group := range batch.Groups {
		if len(group.Files) > 1 {
			groups++
		}
	}
	return groups
}

func (f *triageFlags) writeReport(p page.Triage) error {
	format := formatFlags{}.format(f.output.extension())
	if format == report.Text {
		return f.output.writeWhole(p.Write)
	}
	lines, err := format.Batch(p.Batch)
	if err != nil {
		return err
	}
	return f.output.writeBytes(lines)
}

// updateFlags returns those that make update read the files as the scanner did.
func (f *triageFlags) updateFlags(scanner *malgrain.Scanner) (flags string) {
	if scanner.Options().Input == malgrain.Plots {
		flags += " --input plots"
	}
	if f.layout != "" {
		flags += " --layout " + page.Quote(f.layout)
	}
	return flags
}
