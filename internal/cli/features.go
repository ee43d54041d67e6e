package cli

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/present/report"
)

type featuresFlags struct {
	sampleFlags
	output          outputFlags
	fleet           fleetFlags
	labels          malgrain.LabelFile
	features, model string
}

func (a *app) featuresCommand() *cobra.Command {
	var f featuresFlags
	cmd := &cobra.Command{
		Use:   "features PATH...",
		Short: "Write each sample's features as CSV, Parquet or .npy",
		Long: "Write each sample's features. PATH is files and folders, whose class folders give the labels,\n" +
			"one folder with --labels, or one label CSV. A .npy table gets its paths and labels in FILE.npy.csv.\n" +
			"train, evaluate, similar and cluster take a Parquet table in place of the files.\n\n" + descriptorHelp(),
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.features(cmd.Context(), paths, f) },
	}
	cmd.Flags().StringVar(&f.features, "features", malgrain.DefaultRecipe, "descriptors joined by +, such as sfta+gabor (`NAMES`)")
	addModelFlag(cmd, &f.model)
	cmd.Flag("model").Usage = "use this `MODEL`'s features and layout"
	cmd.MarkFlagsMutuallyExclusive("features", "model")
	f.output.add(cmd, "write to `FILE`: .csv, .npy or .parquet (default: CSV on standard output)")
	f.add(cmd)
	addLabelFlags(cmd, &f.labels)
	f.fleet.add(cmd)
	return cmd
}

// An extraction is one run of the features command.
type extraction struct {
	*app
	output    outputFlags
	files     *malgrain.Collection
	extractor *malgrain.Extractor
	settings  resume.Settings
	client    *fleet.Client // nil for a local run
	send      fleet.Send
}

// extractionTotals counts the samples so far.
type extractionTotals struct {
	Rows   int `json:"rows"`
	Failed int `json:"failed"`
}

func (a *app) features(ctx context.Context, paths []string, f featuresFlags) error {
	if err := f.output.check(paths, "", f.model, f.layout); err != nil {
		return err
	}
	if err := checkOutput(samplesOf(f.output), append([]string{f.labels.Path}, paths...), ""); err != nil {
		return err
	}
	e, err := a.newExtraction(ctx, paths, f)
	if err != nil {
		return err
	}
	var totals extractionTotals
	if isBinaryTable(f.output) {
		totals, err = e.writeTable(ctx)
	} else {
		totals, err = e.writeCSV(ctx)
	}
	if err != nil {
		return err
	}
	if written := f.output.path; written != "" {
		if samples := samplesOf(f.output); samples != "" {
			written += ", with their paths and labels in " + samples
		}
		a.say("wrote %s to %s; %s", report.Count(totals.Rows, "row"), written, report.Count(totals.Failed, "error"))
	}
	return failedIf(totals.Failed)
}

func (a *app) newExtraction(ctx context.Context, paths []string, f featuresFlags) (*extraction, error) {
	base, err := a.options(f.sampleFlags)
	if err != nil {
		return nil, err
	}
	options := malgrain.ExtractOptions{Options: base, Features: f.features}
	modelHash := ""
	if f.output.resume && (resume.FormatOf(f.output.path) == 1 || resume.FormatOf(spoolOf(f.output.path)) == 1) {
		options.WholeFiles = true // as every file was described then
	}
	if f.model != "" {
		model, err := malgrain.LoadModel(f.model)
		if err != nil {
			return nil, err
		}
		options, err = model.ExtractOptions(base)
		if err != nil {
			return nil, err
		}
		modelHash = model.Info().Hash
	}
	e := &extraction{app: a, output: f.output, send: fleet.Send(f.fleet.send)}
	e.client, err = a.submitter(ctx, f.fleet)
	if err != nil {
		return nil, err
	}
	samples := outputFlags{path: samplesOf(f.output)}
	isOwn := func(path string) bool { return f.output.isOwn(path) || samples.isOwn(path) }
	e.files, err = malgrain.Collect(ctx, paths, malgrain.CollectOptions{Options: options.Options, Skip: isOwn, Labels: f.labels})
	if err != nil {
		return nil, err
	}
	options.Options = e.files.Options
	options.Identify = isBinaryTable(f.output)
	e.extractor, err = malgrain.NewExtractor(options)
	if err != nil {
		return nil, err
	}
	e.settings = resume.Settings{
		"command": "features", "model": modelHash, "--features": e.extractor.Options().Features, "set of feature versions": fmt.Sprint(e.extractor.Versions()),
		"--input": string(options.Input), "layout": layoutJSON(options.Layout), "list of paths": pathsDigest(paths),
	}
	if !options.WholeFiles && options.Input != malgrain.Plots {
		e.settings["--whole-files"] = "off" // format 1 has no such setting
	}
	return e, nil
}

func (e *extraction) run(header []byte) resume.Run[malgrain.Sample] {
	identify := func(s malgrain.Sample) (string, []string) {
		facts := []string{s.Label, s.Group, strconv.FormatInt(s.Date.Unix(), 10), strconv.FormatBool(s.HeldOut)}
		if s.Fold != "" { // only then, so that the journals of runs without folds keep their meaning
			facts = append(facts, s.Fold)
		}
		return s.Path, facts
	}
	return resume.Run[malgrain.Sample]{Settings: e.settings, Header: header, Inputs: e.files.Samples, Identify: identify}
}

func (e *extraction) writeCSV(ctx context.Context) (extractionTotals, error) {
	out, samples, err := openOutput[extractionTotals](ctx, e.app, e.output, e.run(report.FeatureHeader(e.extractor.Columns())))
	if err != nil {
		return extractionTotals{}, err
	}
	totals, err := e.fill(ctx, out, samples, report.AppendFeatures)
	return totals, closeOutput(ctx, e.app, e.output, out, err)
}

// fill adds the samples' rows to out. They are encoded on all threads, as that can take longer than describing them.
func (e *extraction) fill(ctx context.Context, out *resume.Output[extractionTotals], samples iter.Seq[malgrain.Sample], encode func([]byte, malgrain.Row) []byte) (extractionTotals, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	rows := e.extractor.ExtractAll(ctx, samples)
	if e.client != nil {
		rows = func(yield func(malgrain.Row) bool) {
			for row, err := range e.client.ExtractAll(ctx, e.extractor, samples, e.send) {
				if err != nil || !yield(row) {
					fail(err)
					return
				}
			}
		}
	}
	type line struct {
		text    *[]byte
		failure string
	}
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	lines := parallel.Ordered(ctx, e.threads, rows, func(_ context.Context, row malgrain.Row) line {
		text := buffers.Get().(*[]byte)
		*text = (*text)[:0]
		if row.Err != nil {
			return line{text, row.Path + ": " + row.Err.Error()}
		}
		*text = encode(*text, row)
		return line{text: text}
	})
	_, totals := out.Resumed()
	for line := range lines {
		if line.failure != "" {
			totals.Failed++
			e.note(line.failure)
		} else {
			totals.Rows++
		}
		if err := out.Add(*line.text, totals); err != nil {
			fail(err)
		}
		buffers.Put(line.text)
		e.progress("describing", totals.Rows+totals.Failed, e.files.Len)
	}
	return totals, context.Cause(ctx)
}
