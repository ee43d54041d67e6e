package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/learn"
	"github.com/malgrain/malgrain/result"
)

func descriptorHelp() string { return "Descriptors: " + strings.Join(describe.Names(), " ") }

func recipeHelp() string {
	return "A recipe is \"default\", or FEATURES-CLASSIFIER such as sfta+gabor-nb, miniature-cnn or default-knn:k=3.\n" +
		descriptorHelp() + "\nClassifiers: " + strings.Join(append(learn.Names(), learn.PictureNames()...), " ")
}

const ownHelp = "The descriptor own is the numeric columns named own_* in a CSV or Parquet table, as in own-svm or sfta+own-gda.\n" +
	"Such a table needs only those and a label column."

type evaluateFlags struct {
	learnFlags
	malgrain.EvaluateOptions
	model, split, predictions, report, figures string
	json                                       bool
}

func (a *app) evaluateCommand() *cobra.Command {
	var f evaluateFlags
	cmd := &cobra.Command{
		Use:   "evaluate DATASET",
		Short: "Measure recipes, or a saved model, on samples that they were not trained on",
		Long:  "Measure recipes, or a saved model, on samples that they were not trained on.\n\n" + datasetHelp + "\n\n" + recipeHelp() + "\n\n" + ownHelp,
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
	flags.StringArrayVar(&f.CompareWith, "compare-with", nil, "also score the predictions in `FILE.csv`, made for the samples and folds that --predictions saves")
	flags.BoolVar(&f.Quick, "quick", false, "score best guesses only, not verdicts: several times faster")
	flags.BoolVar(&f.Edits, "edits", false, "also count the verdicts that survive padding, embedding and other edits of raw files")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.StringVar(&f.predictions, "predictions", "", "save each sample's out-of-fold result to `FILE.csv`")
	flags.StringVar(&f.report, "report", "", "save the results to `FILE`: .html, .md or .tex")
	flags.StringVar(&f.figures, "figures", "", "save each chart as an SVG file in `FOLDER`")
	f.add(cmd)
	return cmd
}

func (a *app) evaluate(cmd *cobra.Command, dataset string, f evaluateFlags) (err error) {
	f.LearnOptions, err = a.learnOptions(f.learnFlags)
	if err != nil {
		return err
	}
	f.Split = malgrain.Split(f.split)
	f.Thumbnails = f.report != "" || f.figures != ""
	if err := f.checkUsage(cmd); err != nil {
		return usageError(cmd, err)
	}
	if cmd.Flags().Changed("model") {
		f.Model, err = malgrain.LoadModel(f.model)
		if err != nil {
			return err
		}
	}
	inputs := []string{dataset, f.layout, f.labels.Path, f.model}
	if err := cmp.Or(checkOutput(f.predictions, inputs, ""), checkOutput(f.report, inputs, ""), checkFigureFolder(f.figures, dataset)); err != nil {
		return err
	}
	if f.Compare && !f.Quick {
		a.note("--compare fits three networks many times over; --quick leaves out the verdicts, and most of those fits")
	}
	evaluation, err := malgrain.Evaluate(cmd.Context(), dataset, f.EvaluateOptions)
	if err != nil {
		return err
	}
	measured := (*result.Evaluation)(evaluation)
	// The results are printed even if a file cannot be saved, as they may have taken hours.
	saveErr := errors.Join(f.savePredictions(measured), f.saveReport(measured), f.saveFigures(measured))
	if f.json {
		return cmp.Or(printJSON(a.console, measured), saveErr)
	}
	wholePath := func(path string) string { return path }
	return cmp.Or(a.print(report.NewDocument(measured, wholePath).Text()), saveErr)
}

func (f evaluateFlags) checkUsage(cmd *cobra.Command) error {
	if f.Folds == 0 { // to the library, 0 means the default
		return errors.New("it takes 2 folds or more, not 0")
	}
	if f.report != "" && filepath.Clean(f.report) == filepath.Clean(f.predictions) {
		return errors.New("--report and --predictions name the same file")
	}
	for _, name := range []string{"recipe", "split", "folds", "repeats", "paper", "compare", "compare-with", "quick", "max-fpr", "seed"} {
		if cmd.Flags().Changed("model") && cmd.Flags().Changed(name) {
			return fmt.Errorf("-m tests the model as it is, so --%s does not apply", name)
		}
	}
	return nil
}
