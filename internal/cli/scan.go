package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/present/report"
)

type scanFlags struct {
	scannerFlags
	output    outputFlags
	fleet     fleetFlags
	filesFrom string
	found     foundFlags
	formats   formatFlags
	infected  bool
	members   bool
}

func (a *app) scanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [-m MODEL].. PATH...",
		Short: "Say whether files are malicious, suspicious, benign or unknown",
		Long: "Say whether files are malicious, suspicious, benign or unknown. Folders are read recursively, - is standard input,\n" +
			"and archives, mail, documents, installers and UPX are opened in memory. Documents, pictures and mail need no model.\n\n" +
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
	flags := cmd.Flags()
	flags.BoolVarP(&f.infected, "infected", "i", false, "write only what was flagged, and what could not be scanned")
	flags.BoolVar(&f.members, "members", false, "list every file inside an archive, and not only the flagged ones")
	f.output.add(cmd, "write the results to `FILE`; .jsonl and .csv choose the format")
	f.formats.add(cmd)
	f.found.add(cmd)
	f.add(cmd)
	flags.StringVar(&f.filesFrom, "files-from", "", "also scan the paths in `FILE`, one a line or ended by NULs; - is standard input")
	flags.BoolP("recursive", "r", true, "accepted as in clamscan; folders are always read recursively")
	f.fleet.add(cmd)
	return cmd
}

func (f *scanFlags) format() report.Format { return f.formats.format(f.output.extension()) }

// appendLines appends the line of a file that was given, after those of its members that are to be shown.
func (f *scanFlags) appendLines(lines []byte, file malgrain.Result) (_ []byte, err error) {
	format := f.format()
	showsAllMembers := f.members || format != report.Text
	for r := range file.All() {
		isMember := r.Path != file.Path
		if isMember && !showsAllMembers && !r.Verdict.IsFlagged() {
			continue
		}
		if f.infected && f.found.isUnremarkable(r.Verdict) {
			continue
		}
		lines, err = format.Append(lines, r)
		if err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func (a *app) scan(ctx context.Context, paths []string, f scanFlags) error {
	if err := f.output.check(paths, f.filesFrom, f.models...); err != nil {
		return err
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
	out, items, err := openOutput[report.Tally](ctx, a, f.output, resume.Run[malgrain.Item]{
		Settings: f.settings(scanner, paths),
		Header:   f.format().Header(),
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
	hints := scanHints{scanner: scanner}
	var lines []byte
	for file, err := range results {
		if err == nil {
			lines, err = f.appendLines(lines[:0], file)
		}
		if err == nil {
			tally.Count(file)
			err = out.Add(lines, tally)
		}
		if err != nil {
			return closeOutput(ctx, a, f.output, out, err)
		}
		hints.see(file)
		done++
		a.progress("scanning", int(done), int(total.Load()))
	}
	if err := closeOutput(ctx, a, f.output, out, list.err); err != nil {
		return err
	}
	for _, hint := range hints.all() {
		a.note(hint)
	}
	a.say("scanned %v", tally)
	return f.found.exitCode(tally)
}
