package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/atomicfile"
	"github.com/malgrain/malgrain/internal/corpus"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/resume"
	"github.com/malgrain/malgrain/internal/table"
)

func isBinaryTable(f outputFlags) bool { return corpus.IsTable(f.path) || f.extension() == ".npy" }

// spoolOf returns where the rows of a Parquet or .npy table gather, since those formats cannot be appended to.
func spoolOf(path string) string { return path + ".rows" }

func tableRow(row malgrain.Row) *table.Row {
	converted := &table.Row{
		Path: row.Path, Label: row.Label, Group: row.Group, Date: row.Date, HeldOut: row.HeldOut,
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
	if _, noJournal := os.Stat(resume.JournalOf(spool.path)); err == nil && info.Size() > 0 && noJournal != nil {
		return extractionTotals{}, fmt.Errorf("%s is in the way: malgrain did not write it, and would overwrite it", spool.path)
	}
	if spool.resume && err != nil {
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
		err = out.Convert(e.output.path, func(rows io.Reader) error { return e.convert(ctx, rows) })
	}
	return totals, closeOutput(ctx, e.app, e.output, out, err)
}

func (e *extraction) convert(ctx context.Context, rows io.Reader) error {
	o := e.extractor.Options()
	schema := table.Schema{Features: o.Features, Versions: e.extractor.Versions(), Columns: e.extractor.Columns(), Layout: layoutJSON(o.Layout), Input: string(o.Input), Programs: !describe.Options(o.Options).Method().WholeFiles}
	return atomicfile.WriteAlone(e.output.path, func(file *os.File) error {
		var w table.Writer
		if corpus.IsTable(e.output.path) {
			w = table.NewParquetWriter(file, schema)
		} else {
			w = table.NewNPYWriter(file, schema)
		}
		return cmp.Or(table.CopySpool(ctx, w, rows), w.Close())
	})
}
