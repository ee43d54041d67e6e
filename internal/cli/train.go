package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
)

const datasetHelp = `DATASET is a folder of class folders, a folder with train/ and val/ (or test/) of those,
any folder with --labels, a CSV of paths and labels, or a Parquet table from "features".
Its samples are plots or raw files.`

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
			return a.makeModel(cmd, args, output, func() (*malgrain.Model, error) { return malgrain.Train(cmd.Context(), args[0], options) })
		},
	}
	cmd.Flags().StringVar(&options.Recipe, "recipe", malgrain.DefaultRecipe, "the `RECIPE`, such as sfta-gda")
	addModelOutputFlags(cmd, &output, &options.Pool, &options.Compact)
	flags.add(cmd)
	return cmd
}

// addModelOutputFlags adds what train and update share.
func addModelOutputFlags(cmd *cobra.Command, output *string, pool, compact *bool) {
	cmd.Flags().StringVarP(output, "output", "o", "", "the `MODEL` file to write")
	cmd.Flags().BoolVar(pool, "pool", false, "also train on the data set's val/ or test/ folder")
	cmd.Flags().BoolVar(compact, "compact", false, "leave out feature rows, file names and thumbnails, for sharing; such a model cannot be updated")
	_ = cmd.MarkFlagRequired("output")
}

// makeModel checks output, and saves there the model that fit makes of inputs.
func (a *app) makeModel(cmd *cobra.Command, inputs []string, output string, fit func() (*malgrain.Model, error)) error {
	if output == "" {
		return usageError(cmd, errors.New("-o needs a file's name"))
	}
	if err := checkOutput(output, inputs, ""); err != nil {
		return err
	}
	model, err := fit()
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
	labels := slice.Map(info.Classes, func(c malgrain.Class) string { return c.Label })
	a.say("wrote %s: recipe %s, %d samples in %d classes (%.200s)", output, info.Recipe, model.Index().Len(), len(labels), strings.Join(labels, ", "))
	return nil
}
