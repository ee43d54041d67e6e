package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/corpus"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/report"
	"github.com/malgrain/malgrain/internal/resume"
	"github.com/malgrain/malgrain/plot"
)

type featuresFlags struct {
	sampleFlags
	output          outputFlags
	fleet           fleetFlags
	features, model string
}

func (a *app) featuresCommand() *cobra.Command {
	var f featuresFlags
	cmd := &cobra.Command{
		Use:   "features PATH...",
		Short: "Write each sample's features as CSV, Parquet or .npy",
		Long: "Write each sample's features. PATH is files and folders, whose class folders give the labels, or one label CSV.\n" +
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
	identity  func(path string) string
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
	if f.output.path != "" {
		a.say("wrote %s to %s; %s", report.Count(totals.Rows, "row"), f.output.path, report.Count(totals.Failed, "error"))
	}
	return failedIf(totals.Failed)
}

func (a *app) newExtraction(ctx context.Context, paths []string, f featuresFlags) (*extraction, error) {
	base, err := a.options(f.sampleFlags)
	if err != nil {
		return nil, err
	}
	options, modelHash := malgrain.ExtractOptions{Options: base, Features: f.features}, ""
	if f.model != "" {
		model, err := malgrain.LoadModel(f.model)
		if err != nil {
			return nil, err
		}
		if options, err = model.ExtractOptions(base); err != nil {
			return nil, err
		}
		modelHash = model.Info().Hash
	}
	e := &extraction{app: a, output: f.output, identity: f.output.identity(), send: fleet.Send(f.fleet.send)}
	if e.client, err = a.submitter(ctx, f.fleet); err != nil {
		return nil, err
	}
	if e.files, err = malgrain.Collect(ctx, paths, malgrain.CollectOptions{Options: options.Options, Skip: f.output.isOwn}); err != nil {
		return nil, err
	}
	options.Options, options.Identify = e.files.Options, corpus.IsTable(f.output.path)
	if e.extractor, err = malgrain.NewExtractor(options); err != nil {
		return nil, err
	}
	e.settings = resume.Settings{
		"command": "features", "model": modelHash, "--features": e.extractor.Options().Features, "set of feature versions": fmt.Sprint(e.extractor.Versions()),
		"--input": string(options.Input), "layout": layoutJSON(options.Layout), "list of paths": pathsDigest(paths),
	}
	return e, nil
}

// layoutJSON is empty for a layout that is not known.
func layoutJSON(layout *plot.Layout) string {
	if layout == nil {
		return ""
	}
	encoded, _ := json.Marshal(layout) // a struct of numbers cannot fail
	return string(encoded)
}

// sampleKey is what a resumed run must find unchanged about a sample that is done.
func (e *extraction) sampleKey(s malgrain.Sample) string {
	return strings.Join([]string{e.identity(s.Path), s.Label, s.Group, strconv.FormatInt(s.Date.Unix(), 10), strconv.FormatBool(s.HeldOut)}, "\x00")
}

func (e *extraction) writeCSV(ctx context.Context) (extractionTotals, error) {
	out, err := openOutput[extractionTotals](e.app, e.output, e.settings)
	if err != nil {
		return extractionTotals{}, err
	}
	out.Header(report.FeatureHeader(e.extractor.Columns()))
	totals, err := e.fill(ctx, out, report.AppendFeatures)
	return totals, closeOutput(ctx, e.app, e.output, out, err)
}

// fill adds the rows that out lacks, one after another.
func (e *extraction) fill(ctx context.Context, out *resume.Output[extractionTotals], encode func([]byte, malgrain.Row) []byte) (extractionTotals, error) {
	samples := resume.Remaining(out, e.files.Samples, e.sampleKey)
	rows := infallible(e.extractor.ExtractAll(ctx, samples))
	if e.client != nil {
		rows = e.client.ExtractAll(ctx, e.extractor, samples, e.send)
	}
	_, totals := out.Resumed()
	var text []byte
	for row, err := range rows {
		if err != nil {
			return totals, err
		}
		if text = text[:0]; row.Err != nil {
			totals.Failed++
			e.note(row.Path + ": " + row.Err.Error())
		} else {
			totals.Rows++
			text = encode(text, row)
		}
		if err := out.Add(e.sampleKey(row.Sample), text, totals); err != nil {
			return totals, err
		}
		e.progress("describing", totals.Rows+totals.Failed, e.files.Len)
	}
	return totals, ctx.Err()
}
