package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/table"
)

func isBinaryTable(f outputFlags) bool { return corpus.IsTable(f.path) || f.extension() == ".npy" }

// spoolOf returns where the rows of a Parquet or .npy table gather, since those formats cannot be appended to.
func spoolOf(path string) string { return path + ".rows" }

// samplesOf returns where the paths and labels of a .npy table go. For any other output it is empty.
func samplesOf(f outputFlags) string {
	if f.extension() != ".npy" {
		return ""
	}
	return f.path + ".csv"
}

func tableRow(row malgrain.Row) *table.Row {
	converted := &table.Row{
		Path: row.Path, Label: row.Label, Group: row.Group, Date: row.Date, HeldOut: row.HeldOut, Fold: row.Fold,
		SHA256: row.SHA256, Size: row.Size, Caveat: string(row.Caveat), Values: row.Values,
	}
	if row.Signature != nil {
		converted.Signature = row.Signature[:]
	}
	return converted
}

// writeTable writes a Parquet or .npy table, which appears only once it is whole.
func (e *extraction) writeTable(ctx context.Context) (extractionTotals, error) {
	spool := outputFlags{path: spoolOf(e.output.path), resume: e.output.resume}
	info, err := os.Stat(spool.path)
	hasSpool := err == nil
	_, err = os.Stat(resume.JournalOf(spool.path))
	hasJournal := err == nil
	if hasSpool && info.Size() > 0 && !hasJournal {
		return extractionTotals{}, fmt.Errorf("%s is in the way: malgrain did not write it, and would overwrite it", spool.path)
	}
	if spool.resume && !hasSpool {
		totals, finished, err := resume.Finished[extractionTotals](e.output.path, e.run(nil))
		if finished || err != nil {
			return totals, cmp.Or(ctx.Err(), err)
		}
	}
	out, samples, err := openOutput[extractionTotals](ctx, e.app, spool, e.run(nil))
	if err != nil {
		return extractionTotals{}, err
	}
	totals, err := e.fill(ctx, out, samples, func(rows []byte, row malgrain.Row) []byte { return table.AppendSpooled(rows, tableRow(row)) })
	if err == nil {
		err = out.Convert(e.output.path, func(rows io.Reader) error { return e.convert(ctx, rows, totals.Rows) })
	}
	return totals, closeOutput(ctx, e.app, e.output, out, err)
}

func (e *extraction) convert(ctx context.Context, rows io.Reader, count int) error {
	firstPass, err := os.Open(spoolOf(e.output.path))
	if err != nil {
		return err
	}
	defer firstPass.Close()
	setCopyGroup, err := table.CopyGroups(ctx, firstPass, count, e.threads)
	if err != nil {
		return err
	}
	copyTo := func(w table.Writer) error {
		write := func(row *table.Row) error {
			setCopyGroup(row)
			return w.Write(row)
		}
		return cmp.Or(table.ReadSpool(ctx, write, rows), w.Close())
	}
	schema := e.schema()
	return atomicfile.WriteAlone(e.output.path, func(file *os.File) error {
		if corpus.IsTable(e.output.path) {
			return copyTo(table.NewParquetWriter(file, schema))
		}
		return atomicfile.WriteAlone(samplesOf(e.output), func(list *os.File) error {
			return copyTo(report.WithSampleList(table.NewNPYWriter(file, schema), list, schema.HasFolds))
		})
	})
}

func (e *extraction) schema() table.Schema {
	o := e.extractor.Options()
	schema := table.Schema{
		Features: o.Features,
		Versions: e.extractor.Versions(),
		Columns:  e.extractor.Columns(),
		Layout:   layoutJSON(o.Layout),
		Input:    string(o.Input),
		Programs: !describe.Options(o.Options).Method().WholeFiles,
	}
	for sample := range e.files.Samples {
		schema.HasFolds = schema.HasFolds || sample.Fold != ""
	}
	return schema
}
