package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/plot"
)

// checkRepeats fails if a flag that takes one value was given two. The parser would silently keep the last.
func checkRepeats(cmd *cobra.Command, args []string) (err error) {
	if cmd.DisableFlagParsing {
		return nil
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	given := map[string]string{}
	flags.AddFlagSet(cmd.Flags())
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error { // cobra has reported any other fault
		_, repeats := flag.Value.(pflag.SliceValue)
		if earlier, ok := given[flag.Name]; ok && !repeats && earlier != value {
			err = usageError(cmd, fmt.Errorf("--%s takes one value, and was given two", flag.Name))
		}
		given[flag.Name] = value
		return err
	})
	return err
}

// A choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value *string
	words []string
}

func addChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	*c.value = strings.ToLower(word)
	if !slices.Contains(c.words, *c.value) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	return nil
}

// sampleFlags is what every command that reads samples takes.
type sampleFlags struct {
	input, layout string
	wholeFiles    bool
}

func (f *sampleFlags) add(cmd *cobra.Command) {
	addChoice(cmd, &f.input, "input", "read samples as pictures, or as raw files", "plots", "bytes")
	cmd.Flags().StringVar(&f.layout, "layout", "", "how bytes are drawn: nataraj, rgb224, rgb300 or a JSON file (`PRESET|FILE`)")
	cmd.Flags().BoolVar(&f.wholeFiles, "whole-files", false, "draw each file as it is: still wrapped, with its overlay and padding")
}

func (a *app) options(f sampleFlags) (malgrain.Options, error) {
	o := malgrain.Options{WholeFiles: f.wholeFiles, Threads: a.threads, Note: a.noteWithAdvice, Progress: a.progress}
	o.Input = map[string]malgrain.Input{"plots": malgrain.Plots, "bytes": malgrain.Bytes}[f.input]
	if f.layout == "" {
		return o, nil
	}
	layout, err := plot.LoadLayout(f.layout)
	o.Layout = &layout
	return o, err
}

// learnFlags is what train and evaluate share.
type learnFlags struct {
	sampleFlags
	labels malgrain.LabelFile
	benign string
	maxFPR float64
	seed   uint64
}

func (f *learnFlags) add(cmd *cobra.Command) {
	f.sampleFlags.add(cmd)
	addLabelFlags(cmd, &f.labels)
	cmd.Flags().StringVar(&f.benign, "benign", "", "the benign `CLASS`, or none (default: one named benign, clean, cleanware, goodware or benignware)")
	cmd.Flags().Float64Var(&f.maxFPR, "max-fpr", malgrain.DefaultMaxFPR, "the `FRACTION` of benign files that may be called malicious")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the number `N` that decides every random choice")
}

func (a *app) learnOptions(f learnFlags) (malgrain.LearnOptions, error) {
	if f.maxFPR == 0 { // to the library, 0 means the default
		return malgrain.LearnOptions{}, errors.New("no sample can support --max-fpr 0: give a small fraction, such as 0.001")
	}
	o, err := a.options(f.sampleFlags)
	return malgrain.LearnOptions{Options: o, Labels: f.labels, Benign: f.benign, MaxFPR: f.maxFPR, Seed: f.seed}, err
}

func addModelFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "model", "m", "", "the `MODEL` file that train wrote")
}

func addPasswordFlag(cmd *cobra.Command, passwords *[]string) {
	cmd.Flags().StringArrayVar(passwords, "password", nil, "a `PASSWORD` to try on archives, after \"infected\"; may be repeated")
}

// formatFlags chooses between text, JSON Lines and CSV.
type formatFlags struct{ jsonl, csv bool }

func (f *formatFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.jsonl, "jsonl", false, "write JSON Lines")
	cmd.Flags().BoolVar(&f.csv, "csv", false, "write CSV")
	cmd.MarkFlagsMutuallyExclusive("jsonl", "csv")
}

// format goes by the extension of the output's file, if it has one, where no flag was given.
func (f formatFlags) format(extension string) report.Format {
	switch {
	case f.jsonl:
		return report.JSONL
	case f.csv, extension == ".csv":
		return report.CSV
	case extension == ".jsonl", extension == ".ndjson", extension == ".json":
		return report.JSONL
	}
	return report.Text
}

// checkMaxDistance is called before the batch is read, which may take long.
func checkMaxDistance(d float64) error {
	if !(d >= 0 && d <= 1) {
		return fmt.Errorf("--max-distance runs from 0 to 1, so it cannot be %v", d)
	}
	return nil
}

func addLabelFlags(cmd *cobra.Command, labels *malgrain.LabelFile) {
	cmd.Flags().StringVar(&labels.Path, "labels", "", "a CSV or JSON Lines `FILE` that labels the folder's samples by path, name or hash")
	cmd.Flags().StringVar(&labels.Column, "label-column", "", "the `NAME` of the column of --labels that holds the labels, if it is unusual")
}
