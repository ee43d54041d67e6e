package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/plot"
)

type scanFlags struct {
	scannerFlags
	output    outputFlags
	fleet     fleetFlags
	filesFrom string
	unknown   unknownFlag
	formats   formatFlags
	infected  bool
}

func (a *app) scanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [-m MODEL].. PATH...",
		Short: "Say whether files are malicious, benign or unknown",
		Long: "Say whether files are malicious, benign or unknown. Folders are read recursively, - is standard input,\n" +
			"and archives, mail, disk images, installers and UPX are opened in memory.\n\n" +
			exitCodeHelp,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if f.filesFrom == "" {
				if err := somePaths(cmd, paths); err != nil {
					return err
				}
			}
			return a.scan(cmd.Context(), paths, f)
		},
	}
	f.add(cmd)
	f.output.add(cmd, "write the results to `FILE`; .jsonl and .csv choose the format")
	f.formats.add(cmd)
	cmd.Flags().StringVar(&f.filesFrom, "files-from", "", "also scan the paths in `FILE`, one a line or ended by NULs; - is standard input")
	cmd.Flags().BoolVar(&f.infected, "infected", false, "write only what was found, and what could not be scanned")
	f.unknown.add(cmd)
	f.fleet.add(cmd)
	return cmd
}

func (f *scanFlags) format() report.Format { return f.formats.format(f.output.extension()) }

func (a *app) scan(ctx context.Context, paths []string, f scanFlags) error {
	if err := f.output.check(paths, f.filesFrom, f.models...); err != nil {
		return err
	}
	if isBinaryTable(f.output) {
		return fmt.Errorf("scan writes text, JSON Lines or CSV, not %s", f.output.extension())
	}
	scanner, err := a.newScanner(f.scannerFlags)
	if err != nil {
		return err
	}
	list, err := openFileList(ctx, f.filesFrom, paths)
	if err != nil {
		return err
	}
	if len(paths) == 0 && f.output.replaces() && !list.namesAFile() {
		return cmp.Or(list.err, fmt.Errorf("--files-from names no file that can be found, so %s is left as it was", f.output.path))
	}
	client, err := a.submitter(ctx, f.fleet)
	if err != nil {
		return err
	}
	format := f.format()
	out, items, err := openOutput[report.Tally](ctx, a, f.output, resume.Run[malgrain.Item]{
		Settings: f.settings(scanner, paths), Header: format.Header(),
		Inputs:   a.scannable(list.walk(ctx, paths), scanner, f.output),
		Identify: func(item malgrain.Item) (string, []string) { return item.Path, nil },
	})
	if err != nil {
		return err
	}

	var total atomic.Int64
	if a.showBar && f.filesFrom == "" {
		go func() {
			for range malgrain.Walk(ctx, paths...) {
				total.Add(1)
			}
		}()
	}
	done, tally := out.Resumed()
	results := infallible(scanner.ScanAll(ctx, items))
	if client != nil {
		results = client.ScanAll(ctx, scanner, items, fleet.Send(f.fleet.send))
	}
	var lines []byte
	allImages := true
	for result, failure := range results {
		if err = failure; err != nil {
			break
		}
		allImages = allImages && (slices.Contains(result.Warnings, describe.ImageWarning) || filepath.Base(result.Path) == plot.LayoutFile)
		lines = lines[:0]
		for r := range result.All() {
			if tally.Count(r.Verdict); f.infected && f.unknown.passes(r.Verdict) {
				continue
			}
			if lines, err = format.Append(lines, r); err != nil {
				return closeOutput(ctx, a, f.output, out, err)
			}
		}
		if err = out.Add(lines, tally); err != nil {
			break
		}
		done++
		a.progress("scanning", int(done), int(total.Load()))
	}
	if err := closeOutput(ctx, a, f.output, out, cmp.Or(err, list.err)); err != nil {
		return err
	}
	if scanner.Model().Info().Layout == nil && f.layout == "" && tally.Errors > 0 {
		a.note("the model takes plots only; for raw files, " + layoutAdvice)
	}
	if allImages && lines != nil && len(scanner.Models()) == 1 && !scanner.Model().Info().Pretrained {
		a.noteWithAdvice(describe.ImageWarning)
	}
	a.say("scanned %v", tally)
	return f.unknown.exitCode(tally)
}
