package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEveryOutputFlagDeclaresItsSuffixes(t *testing.T) {
	for _, cmd := range new(app).command().Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			_, isDeclared := outputOf(cmd, flag)
			savesAFile := flag.Name == "output" || strings.HasPrefix(flag.Usage, "save ")
			if savesAFile && !isDeclared {
				t.Errorf("%s --%s is not in outputs", cmd.Name(), flag.Name)
			}
		})
	}
	for name, out := range outputs {
		for suffix := range strings.FieldsSeq(out.suffixes) {
			if !slices.Contains(formatSuffixes, suffix) {
				t.Errorf("%s writes %s, which other commands would not refuse", name, suffix)
			}
		}
	}
}
