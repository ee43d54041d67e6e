package cli

import (
	"errors"

	"github.com/malgrain/malgrain/internal/corpus"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/render"
)

// advice names the flags that mend the library's errors, which know of none.
var advice = []struct {
	cause error
	fix   string
}{
	{describe.ErrNoLayout, layoutAdvice},
	{describe.ErrOtherLayout, "leave --layout out"},
	{corpus.ErrMixedInput, "choose --input plots or --input bytes"},
	{corpus.ErrTableAsSample, "to take it as a sample, use --input bytes"},
	{corpus.ErrBenignUnclear, "choose with --benign"},
	{corpus.ErrAllHeldOut, "--pool trains on those"},
	{render.ErrPlotsAlready, "give --layout to draw them afresh, or --input bytes to draw the image files' own bytes"},
}

const layoutAdvice = "use --layout PRESET|FILE"

func withAdvice(err error) string {
	for _, a := range advice {
		if errors.Is(err, a.cause) {
			return err.Error() + "; " + a.fix
		}
	}
	return err.Error()
}
