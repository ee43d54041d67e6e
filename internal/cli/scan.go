package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/report"
	"github.com/malgrain/malgrain/internal/resume"
)

type scanFlags struct {
	scannerFlags
	output     outputFlags
	fleet      fleetFlags
	filesFrom  string
	unknown    string
	jsonl, csv bool
	infected   bool
}

func (a *app) scanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan -m MODEL PATH...",
		Short: "Say whether files are malicious, benign or unknown",
		Long: "Say whether files are malicious, benign or unknown. Folders are read recursively, - is standard input,\n" +
			"and zip, 7z, tar and gzip archives are opened in memory.\n\n" +
			"Exits 1 if anything was malicious, else 2 if anything could not be scanned, else 0.",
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
	cmd.Flags().BoolVar(&f.jsonl, "jsonl", false, "write JSON Lines")
	cmd.Flags().BoolVar(&f.csv, "csv", false, "write CSV")
	cmd.MarkFlagsMutuallyExclusive("jsonl", "csv")
	cmd.Flags().StringVar(&f.filesFrom, "files-from", "", "also scan the paths in `FILE`, one a line or ended by NULs; - is standard input")
	cmd.Flags().BoolVar(&f.infected, "infected", false, "write only what was found, and what could not be scanned")
	addUnknownFlag(cmd, &f.unknown)
	f.fleet.add(cmd)
	return cmd
}

func (f *scanFlags) format() report.Format {
	switch extension := f.output.extension(); {
	case f.jsonl || !f.csv && slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension):
		return report.JSONL
	case f.csv || extension == ".csv":
		return report.CSV
	}
	return report.Text
}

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
	sawImage := false
	for result, failure := range results {
		if err = failure; err != nil {
			break
		}
		lines = lines[:0]
		for r := range result.All() {
			sawImage = sawImage || r.Path == result.Path && slices.Contains(r.Warnings, describe.ImageWarning)
			if tally.Count(r.Verdict); f.infected && f.passes(r.Verdict) {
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
	if sawImage {
		a.noteWithAdvice(describe.ImageWarning)
	}
	a.say("scanned %v", tally)
	if tally.Malicious > 0 || f.unknown == "flag" && tally.Unknown > 0 {
		return exitFound
	}
	return failedIf(tally.Errors)
}

// passes reports a verdict that leaves the exit code 0.
func (f *scanFlags) passes(v malgrain.Verdict) bool {
	return v == malgrain.Benign || v == malgrain.Unknown && f.unknown != "flag"
}

// scannable drops what is no sample: special files, this run's own output, and the layout.json among plots.
func (a *app) scannable(items iter.Seq[malgrain.Item], scanner *malgrain.Scanner, output outputFlags) iter.Seq[malgrain.Item] {
	return func(yield func(malgrain.Item) bool) {
		for item := range items {
			switch {
			case errors.Is(item.Err, malgrain.ErrPassedOver):
				a.note(item.Path + ": " + item.Err.Error())
			case output.isOwn(item.Path), scanner.Options().Input.Skips(item.Path):
			case !yield(item):
				return
			}
		}
	}
}

func (f *scanFlags) settings(scanner *malgrain.Scanner, paths []string) resume.Settings {
	o := scanner.Options()
	settings := resume.Settings{
		"command": "scan", "model": scanner.Hash(), "format": string(f.format()),
		"--input": string(o.Input), "layout": layoutJSON(o.Layout), "--unknown": f.unknown,
		"set of passwords": digest([]byte(strings.Join(o.Passwords, "\x00"))), "allow list": sumsDigest(o.Allow),
		"list of paths": pathsDigest(append([]string{f.filesFrom}, paths...)),
	}
	// Format 1 has neither of these settings.
	if f.infected {
		settings["--infected"] = "on"
	}
	if len(o.Deny) > 0 {
		settings["deny list"] = sumsDigest(o.Deny)
	}
	return settings
}

func sumsDigest(sums [][sha256.Size]byte) string {
	sorted := make([][]byte, len(sums))
	for i := range sums {
		sorted[i] = sums[i][:]
	}
	slices.SortFunc(sorted, bytes.Compare)
	return digest(slices.Concat(sorted...))
}

// digest is short on purpose: it shows that something changed, and is of little use for guessing a password.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:4])
}

func pathsDigest(paths []string) string { return digest([]byte(strings.Join(paths, "\x00"))) }
