package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
)

func (a *app) renderCommand() *cobra.Command {
	var flags sampleFlags
	var options malgrain.RenderOptions
	var dir string
	view := string(malgrain.PlotView)
	cmd := &cobra.Command{
		Use:   "render PATH... -o DIR",
		Short: "Draw files as PNG plots",
		Long: "Draw files as PNG plots, keeping their folders, and write layout.json beside them.\n\n" +
			"An 8-bit plot that is not resized holds the whole file, so handle it as you would the file.\n" +
			"No program can be rebuilt from an --inert one.\n\n" +
			"The entropy and sections views are for people, not for training: they have axes and a legend,\n" +
			"are always inert, and get no layout.json.",
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if dir == "" {
				return usageError(cmd, errors.New("name a folder for the plots with -o"))
			}
			options.Options, err = a.options(flags)
			if err != nil {
				return err
			}
			options.View = malgrain.View(view)
			plots, err := malgrain.Render(cmd.Context(), paths, dir, options)
			if err != nil {
				return err
			}
			drawn, failed := 0, 0
			for plot := range plots {
				if plot.Err != nil {
					failed++
					a.note(plot.Path + ": " + plot.Err.Error())
				} else {
					drawn++
				}
			}
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			a.say("drew %s in %s; %s", report.Count(drawn, "file"), dir, report.Count(failed, "error"))
			return failedIf(failed)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the folder `DIR` for the plots")
	cmd.Flags().BoolVar(&options.Inert, "inert", false, "keep only the upper four bits of each byte")
	addChoice(cmd, &view, "view", "what to draw", "plot", "entropy", "sections")
	flags.add(cmd)
	return cmd
}
