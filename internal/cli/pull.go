package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/modelfile/modeldir"
	"github.com/malgrain/malgrain/internal/present/report"
)

func (a *app) pullCommand() *cobra.Command {
	model := modeldir.EMBER2024
	var from string
	cmd := &cobra.Command{
		Use:   "pull " + model.Name,
		Short: "Download the EMBER2024 detector into your folder of models",
		Long: "Download EMBER2024's detector for Windows programs (3.8 MB) from its authors, check its SHA-256, and put it\n" +
			"in your folder of models, which commands use when there is no -m. $" + modeldir.Variable + " names another folder.\n\n" +
			"Address: " + model.URL,
		Args:      takes(cobra.ExactArgs(1), "the name of a model: "+model.Name),
		ValidArgs: []string{model.Name},
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(args[0], model.Name) {
				return fmt.Errorf("unknown model %q: the only one is %s", args[0], model.Name)
			}
			if from == "" && cmd.Flag("from").Changed { // a script's unset variable must not open a connection
				return usageError(cmd, errors.New("--from is empty"))
			}
			source := cmp.Or(from, model.URL)
			path, err := model.Pull(cmd.Context(), source)
			if err != nil && from == "" {
				return fmt.Errorf("%w; --from takes another URL, or a copy of the file", err)
			} else if err != nil {
				return err
			}
			return a.print(fmt.Sprintf("model    %s\nlicence  %s\nsource   %s\nsha256   %s (checked)\nsaved    %s\n",
				model.Credit, model.Licence, report.Safe(modeldir.Redacted(source)), model.SHA256, report.Safe(path)))
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "take the model from this `URL|FILE`, not from its authors")
	return cmd
}
