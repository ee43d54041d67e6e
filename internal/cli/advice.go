package cli

import (
	"errors"
	"strings"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/present/render"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/dataset"
	"github.com/malgrain/malgrain/internal/train/fit"
)

// advice names the flags that mend the library's errors, which know of none.
var advice = []struct {
	cause error
	fix   string
}{
	{describe.ErrNoLayout, layoutAdvice},
	{describe.ErrOtherLayout, "leave --layout out"},
	{corpus.ErrMixedInput, "remove the odd files, or say with --input which kind they all are"},
	{corpus.ErrImagesAsBytes, plotsAdvice},
	{corpus.ErrTableAsSample, "to take it as a sample, use --input bytes"},
	{corpus.ErrBenignUnclear, benignAdvice + ", or give --benign none if all are malware"},
	{dataset.ErrNoClasses, "or give --labels FILE"},
	{dataset.ErrNoLabelFile, "give --labels FILE"},
	{dataset.ErrLabelColumn, "name it with --label-column"},
	{corpus.ErrAllHeldOut, "--pool trains on those"},
	{corpus.ErrNoLabel, "name their class with --label"},
	{modelfile.ErrRowsTooLarge, "--compact leaves them out"},
	{render.ErrPlotsAlready, "give --layout to draw them afresh"},
}

// noteAdvice does the same for the library's notes, by how they end.
var noteAdvice = map[string]string{fit.SuspectNote: "scan takes --allow FILE", corpus.WithoutBenignNote: benignAdvice}

const (
	layoutAdvice = "use --layout PRESET|FILE"
	plotsAdvice  = "use --input plots"
	benignAdvice = "name the harmless class with --benign CLASS"
)

func (a *app) noteWithAdvice(message string) {
	for ending, fix := range noteAdvice {
		if strings.HasSuffix(message, ending) {
			message += "; " + fix
		}
	}
	a.note(message)
}

func withAdvice(err error) string {
	for _, a := range advice {
		if errors.Is(err, a.cause) {
			return err.Error() + "; " + a.fix
		}
	}
	return err.Error()
}
