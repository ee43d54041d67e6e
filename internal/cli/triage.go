package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/scan/triage"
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
		Use:   "triage [-m MODEL].. PATH... -o REPORT.html",
		Short: "Write a page for a batch: the gravest first, look-alikes grouped",
		Long: "Write one self-contained HTML page for a batch: the gravest files first, with facts and thumbnails, look-alikes\n" +
			"grouped, and for each group the update command that would name it. With no model, it has the groups and the facts.\n\n" +
			exitCodeHelp,
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.triage(cmd.Context(), paths, f) },
	}
	f.add(cmd)
	cmd.Flags().StringVarP(&f.output.path, "output", "o", "", "write the page to `REPORT.html`; - is standard output")
	_ = cmd.MarkFlagRequired("output")
	cmd.Flags().Float64Var(&f.maxDistance, "max-distance", triageDistance, "join no groups that lie more than `D` apart")
	f.found.add(cmd)
	return cmd
}

func (a *app) triage(ctx context.Context, paths []string, f triageFlags) (err error) {
	if err := checkMaxDistance(f.maxDistance); err != nil {
		return err
	}
	if f.models, err = f.modelPaths(); err != nil {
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
	p := page.Triage{Batch: batch, Paths: paths, Models: f.models, UpdateFlags: f.updateFlags(scanner)}
	for _, r := range batch.Results {
		p.Tally.Count(r)
	}
	if err := f.output.writeWhole(p.Write); err != nil {
		return err
	}
	if a.say("scanned %v", p.Tally); f.output.path != "" {
		a.say("wrote %s, with %s", f.output.path, report.Count(len(batch.Groups), "group"))
	}
	return f.found.exitCode(p.Tally)
}

// updateFlags returns those that make update read the files as the scanner did.
func (f *triageFlags) updateFlags(scanner *malgrain.Scanner) (flags string) {
	if scanner.Options().Input == malgrain.Plots {
		flags += " --input plots"
	}
	if f.layout != "" {
		flags += " --layout " + triage.Quote(f.layout)
	}
	return flags
}
