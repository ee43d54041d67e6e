package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/result"
)

func (f evaluateFlags) savePredictions(e *result.Evaluation) error {
	if f.predictions == "" {
		return nil
	}
	return atomicfile.WriteBytes(f.predictions, report.Predictions(e))
}

func (f evaluateFlags) saveReport(e *result.Evaluation) error {
	if f.report == "" {
		return nil
	}
	switch suffixOf(f.report) {
	case ".md":
		return atomicfile.WriteBytes(f.report, []byte(report.NewDocument(e, report.FileName).Markdown(f.figuresFromReport())))
	case ".tex":
		return atomicfile.WriteBytes(f.report, []byte(report.NewDocument(e, report.FileName).LaTeX()))
	}
	return atomicfile.Write(f.report, func(file *os.File) error { return page.Evaluation(file, e) })
}

// figuresFromReport returns the way from the report to the figures, or "" if there is none.
func (f evaluateFlags) figuresFromReport() string {
	if f.figures == "" {
		return ""
	}
	// Rel reports any failure of Abs, and paths on two drives.
	from, _ := filepath.Abs(filepath.Dir(f.report))
	to, _ := filepath.Abs(f.figures)
	way, err := filepath.Rel(from, to)
	if err != nil {
		return ""
	}
	return filepath.ToSlash(way)
}

// checkFigureFolder fails, before any long work, for a folder that cannot be one or would become a class.
func checkFigureFolder(folder, dataset string) error {
	if folder == "" {
		return nil
	}
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and --figures takes a folder", folder)
	}
	if atomicfile.IsWithin(dataset, folder) {
		return fmt.Errorf("%s is inside the data set, where the figures would be taken for samples", folder)
	}
	return nil
}

// saveFigures replaces the figures of an earlier run, and no other file.
func (f evaluateFlags) saveFigures(e *result.Evaluation) error {
	if f.figures == "" {
		return nil
	}
	if err := os.MkdirAll(f.figures, 0o777); err != nil {
		return err
	}
	for _, figure := range report.NewDocument(e, report.FileName).Figures() {
		path := filepath.Join(f.figures, figure.Name+".svg")
		isOurs := bytes.Equal(source.Head(path, len(chart.FileStart)), []byte(chart.FileStart))
		if !isOurs && kindOf(path) != nothingFile {
			return fmt.Errorf("%s is not a figure as malgrain wrote it, and would be overwritten; if that is meant, remove it first", path)
		}
		if err := atomicfile.WriteBytes(path, []byte(figure.File())); err != nil {
			return err
		}
	}
	return nil
}
