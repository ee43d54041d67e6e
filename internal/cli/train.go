package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/report"
)

const datasetHelp = `DATASET is a folder of class folders, a folder with train/ and val/ (or test/) of those,
any folder with --labels, a CSV of paths and labels, or a Parquet table from "features".
Its samples are plots or raw files.`

func addLabelFlags(cmd *cobra.Command, labels *malgrain.LabelFile) {
	cmd.Flags().StringVar(&labels.Path, "labels", "", "a CSV or JSON Lines `FILE` that labels the folder's samples by path, name or hash")
	cmd.Flags().StringVar(&labels.Column, "label-column", "", "the `NAME` of the column of --labels that holds the labels, if it is unusual")
}

var oneDataset = takes(cobra.ExactArgs(1), "one data set")

func (a *app) trainCommand() *cobra.Command {
	var flags learnFlags
	var options malgrain.TrainOptions
	var output string
	cmd := &cobra.Command{
		Use:   "train DATASET -o MODEL",
		Short: "Make a model from labelled files or plots",
		Long:  "Make a model from labelled files or plots.\n\n" + datasetHelp + "\n\n" + recipeHelp(),
		Args:  oneDataset,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.LearnOptions, err = a.learnOptions(flags); err != nil {
				return err
			}
			if output == "" {
				return usageError(cmd, errors.New("-o needs a file's name"))
			}
			if err := checkOutput(output, []string{args[0], flags.layout}, ""); err != nil {
				return err
			}
			model, err := malgrain.Train(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			if err := model.Save(output); err != nil {
				return err
			}
			info := model.Info()
			if info.HeldOut > 0 {
				a.note("--pool trains on the held-out samples too")
			}
			var labels []string
			for _, class := range info.Classes {
				labels = append(labels, class.Label)
			}
			a.say("wrote %s: recipe %s, %d samples in %d classes (%.200s)", output, info.Recipe, model.Index().Len(), len(labels), strings.Join(labels, ", "))
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `MODEL` file to write")
	cmd.Flags().StringVar(&options.Recipe, "recipe", malgrain.DefaultRecipe, "the `RECIPE`, such as sfta-gda")
	cmd.Flags().BoolVar(&options.Pool, "pool", false, "also train on the data set's val/ or test/ folder")
	flags.add(cmd)
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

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
