package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/learn"
)

func descriptorHelp() string { return "Descriptors: " + strings.Join(describe.Names(), " ") }

func recipeHelp() string {
	return "A recipe is \"default\", or FEATURES-CLASSIFIER such as sfta+gabor-nb, miniature-cnn or default-knn:k=3.\n" +
		descriptorHelp() + "\nClassifiers: " + strings.Join(append(learn.Names(), learn.PictureNames()...), " ")
}

type evaluateFlags struct {
	learnFlags
	malgrain.EvaluateOptions
	model, split, predictions, report string
	json                              bool
}

func (a *app) evaluateCommand() *cobra.Command {
	var f evaluateFlags
	cmd := &cobra.Command{
		Use:   "evaluate DATASET",
		Short: "Measure recipes, or a saved model, on samples that they were not trained on",
		Long:  "Measure recipes, or a saved model, on samples that they were not trained on.\n\n" + datasetHelp + "\n\n" + recipeHelp(),
		Args:  oneDataset,
		RunE:  func(cmd *cobra.Command, args []string) error { return a.evaluate(cmd, args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.model, "model", "m", "", "test a saved `MODEL`, or EMBER2024's, in place of recipes")
	flags.StringSliceVar(&f.Recipes, "recipe", nil, "the recipes to compare (`R,R..`; default \"default\")")
	addChoice(cmd, &f.split, "split", "how to hold samples out (default: given if the data set has one, else grouped)", "grouped", "stratified", "given", "date")
	flags.IntVar(&f.Folds, "folds", 10, "the number `N` of folds")
	flags.IntVar(&f.Repeats, "repeats", 0, "deal the folds `N` times, and give confidence intervals and paired tests between recipes")
	flags.BoolVar(&f.Paper, "paper", false, "print the paper's Tables 3 and 4")
	flags.BoolVar(&f.Compare, "compare", false, "compare the methods of the paper's Table 5 that the data allows, and default")
	flags.BoolVar(&f.Quick, "quick", false, "score best guesses only, not verdicts: several times faster")
	flags.BoolVar(&f.Edits, "edits", false, "also count the verdicts that survive padding, embedding and other edits of raw files")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.StringVar(&f.predictions, "predictions", "", "save each sample's out-of-fold result to `FILE.csv`")
	flags.StringVar(&f.report, "report", "", "save charts of the results as one self-contained page, `FILE.html`")
	f.add(cmd)
	return cmd
}

func (a *app) evaluate(cmd *cobra.Command, dataset string, f evaluateFlags) (err error) {
	if f.LearnOptions, err = a.learnOptions(f.learnFlags); err != nil {
		return err
	}
	if f.Folds == 0 { // to the library, 0 means the default
		return usageError(cmd, errors.New("it takes 2 folds or more, not 0"))
	}
	f.Split = malgrain.Split(f.split)
	if cmd.Flags().Changed("model") {
		for _, name := range []string{"recipe", "split", "folds", "repeats", "paper", "compare", "quick", "max-fpr", "seed"} {
			if cmd.Flags().Changed(name) {
				return usageError(cmd, fmt.Errorf("-m tests the model as it is, so --%s does not apply", name))
			}
		}
		if f.Model, err = malgrain.LoadModel(f.model); err != nil {
			return err
		}
	}
	inputs := []string{dataset, f.layout, f.labels.Path, f.model}
	if err := cmp.Or(checkOutput(f.predictions, inputs, ""), checkOutput(f.report, inputs, "")); err != nil {
		return err
	}
	if f.Thumbnails = f.report != ""; f.Thumbnails && filepath.Clean(f.report) == filepath.Clean(f.predictions) {
		return usageError(cmd, errors.New("--report and --predictions name the same file"))
	}
	if f.Compare && !f.Quick {
		a.note("--compare fits three networks many times over; --quick leaves out the verdicts, and most of those fits")
	}
	measured, err := malgrain.Evaluate(cmd.Context(), dataset, f.EvaluateOptions)
	if err != nil {
		return err
	}
	if f.predictions != "" {
		if err := atomicfile.WriteBytes(f.predictions, report.Predictions(measured)); err != nil {
			return err
		}
	}
	if f.report != "" {
		if err := atomicfile.Write(f.report, func(file *os.File) error { return page.Evaluation(file, measured) }); err != nil {
			return err
		}
	}
	if f.json {
		return printJSON(a.console, measured)
	}
	return a.print(report.Evaluation(measured))
}
