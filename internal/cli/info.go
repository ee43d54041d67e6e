package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
)

func (a *app) infoCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info MODEL",
		Short: "Describe a model",
		Args:  takes(cobra.ExactArgs(1), "one model"),
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := malgrain.LoadModel(args[0])
			if err != nil {
				return err
			}
			if _, err := model.WriteTo(io.Discard); err != nil { // the hash that info shows must hold for every block
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if asJSON {
				return printJSON(a.console, model.Info())
			}
			return a.print(report.Info(model.Info()))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
