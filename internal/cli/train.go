package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/report"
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
			options.LearnOptions, err = a.learnOptions(flags)
			if err != nil {
				return err
			}
			train := func() (*malgrain.Model, error) { return malgrain.Train(cmd.Context(), args[0], options) }
			return a.makeModel(cmd, args, output, train)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `MODEL` file to write")
	cmd.Flags().StringVar(&options.Recipe, "recipe", malgrain.DefaultRecipe, "the `RECIPE`, such as sfta-gda")
	addFittingFlags(cmd, &options.Pool, &options.Compact)
	flags.add(cmd)
	return cmd
}

// addFittingFlags adds what train and update share.
func addFittingFlags(cmd *cobra.Command, pool, compact *bool) {
	cmd.Flags().BoolVar(pool, "pool", false, "also train on the data set's val/ or test/ folder")
	cmd.Flags().BoolVar(compact, "compact", false, "leave out feature rows, file names and thumbnails, for sharing; such a model cannot be updated")
}

// makeModel checks output, and saves there the model that fit makes of inputs.
// Commands with one output take turns, so that each update starts from the model that the last one wrote.
func (a *app) makeModel(cmd *cobra.Command, inputs []string, output string, fit func() (*malgrain.Model, error)) error {
	if output == "" {
		return usageError(cmd, errors.New("-o needs a file's name, such as -o model.mg"))
	}
	if err := checkOutput(output, inputs, ""); err != nil {
		return err
	}
	unlock, err := atomicfile.Lock(cmd.Context(), output, func() { a.note("waiting for another command that is writing " + output) })
	if err != nil {
		return err
	}
	defer unlock()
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
	samples := report.Count(model.Index().Len(), "sample")
	a.say("wrote %s: recipe %s, %s in %s (%.200s)", output, info.Recipe, samples, report.Classes(len(labels)), strings.Join(labels, ", "))
	return nil
}
