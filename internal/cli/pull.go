package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/judge/ember2024"
	"github.com/malgrain/malgrain/internal/modelfile/modeldir"
	"github.com/malgrain/malgrain/internal/present/report"
)

const emberName = "ember2024"

func (a *app) pullCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "pull " + emberName,
		Short: "Download the EMBER2024 detectors into your folder of models",
		Long: "Download EMBER2024's models for Windows programs, Linux programs and PDFs from their authors, check their SHA-256,\n" +
			"and put them in your folder of models, which commands use when there is no -m. $" + modeldir.Variable + " names another folder.\n\n" +
			"Address: " + modeldir.Home,
		Args:      takes(cobra.ExactArgs(1), "the name of a model: "+emberName),
		ValidArgs: []string{emberName},
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(args[0], emberName) {
				return fmt.Errorf("unknown model %q: the only one is %s", args[0], emberName)
			}
			if from == "" && cmd.Flag("from").Changed { // a script's unset variable must not open a connection
				return usageError(cmd, errors.New("--from is empty"))
			}
			return a.pull(cmd.Context(), from)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "take one model, or a folder of all three, from this `URL|FILE|FOLDER`")
	return cmd
}

func (a *app) pull(ctx context.Context, from string) error {
	source := cmp.Or(from, modeldir.Home)
	pulled, err := modeldir.Pull(ctx, ember2024.Releases, source)
	if err != nil && from == "" {
		return fmt.Errorf("%w; --from takes another URL, or a folder of copies", err)
	}
	if err != nil {
		return err
	}
	text := "model    EMBER2024, by Joyce et al. (KDD 2025), https://github.com/FutureComputing4AI/EMBER2024\n" +
		"licence  Apache-2.0, https://www.apache.org/licenses/LICENSE-2.0\n" +
		"source   " + report.Safe(modeldir.Redacted(source)) + "\n"
	for _, model := range pulled {
		text += fmt.Sprintf("saved    %s\nsha256   %s (checked)\n", report.Safe(model.Path), model.SHA256)
	}
	return a.print(text)
}
