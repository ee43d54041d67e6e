package cli

import (
	"path/filepath"
	"slices"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// scanHints watches a scan's results for signs that the user meant something else, or lacks a model.
type scanHints struct {
	scanner                          *malgrain.Scanner
	images, others, errors, unjudged int
}

func (h *scanHints) see(r malgrain.Result) {
	switch {
	case plot.HasImageExtension(r.Path):
		h.images++
	case filepath.Base(r.Path) != plot.LayoutFile:
		h.others++
	}
	if r.Verdict == malgrain.Error {
		h.errors++
	}
	if r.Verdict == malgrain.Unknown && r.Contains(isUnjudgedProgram) {
		h.unjudged++
	}
}

func isUnjudgedProgram(r malgrain.Result) bool {
	isProgram := r.Type == result.PE || r.Type == result.ELF
	return isProgram && r.Verdict == malgrain.Unknown && r.Judge == "" && r.DecidedBy == ""
}

func (h *scanHints) all() (hints []string) {
	options := h.scanner.Options()
	models := h.scanner.Models()
	hasTrained := slices.ContainsFunc(models, isTrained)
	if h.unjudged > 0 {
		hints = append(hints, `no model judged some of the programs: "malgrain pull ember2024" fetches models for Windows and Linux programs`)
	}
	if options.Input == malgrain.Plots && options.Layout == nil && len(models) == 1 && h.errors > 0 {
		hints = append(hints, "the model takes plots only; for raw files, "+layoutAdvice)
	}
	if options.Input == malgrain.Bytes && hasTrained && h.images > 0 && h.others == 0 {
		hints = append(hints, describe.ImageWarning+"; "+plotsAdvice)
	}
	return hints
}
