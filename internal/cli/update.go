package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/modelfile/modeldir"
	"github.com/malgrain/malgrain/internal/present/page"
)

// firstModelName is that of the model which update starts when none is named.
const firstModelName = "families.mg"

type updateFlags struct {
	sampleFlags
	options       malgrain.UpdateOptions
	model, output string
}

func (a *app) updateCommand() *cobra.Command {
	var f updateFlags
	cmd := &cobra.Command{
		Use:   "update [-m MODEL] (--label CLASS PATH... | DATASET) [-o MODEL]",
		Short: "Teach a model new samples, or start one from your first family",
		Long: "Teach a model new samples, without its original data. A sample that it has already takes its new label.\n" +
			"The result is the model that training afresh on everything would give. If there is no model yet, this starts one.\n" +
			"A change that would markedly weaken the model that it overwrites is refused.\n\n" + datasetHelp,
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.update(cmd, paths, f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.model, "model", "m", "", "the `MODEL` file to start from (default: the trained one in your folder of models)")
	flags.StringVarP(&f.output, "output", "o", "", "the `MODEL` file to write (default: the same)")
	flags.StringVar(&f.options.Label, "label", "", "the `CLASS` of every file under PATH...")
	flags.StringVar(&f.options.Benign, "benign", "", "the benign `CLASS`, or none (default: the model's)")
	addFittingFlags(cmd, &f.options.Pool, &f.options.Compact)
	addLabelFlags(cmd, &f.options.Labels)
	f.add(cmd)
	return cmd
}

func (a *app) update(cmd *cobra.Command, paths []string, f updateFlags) (err error) {
	// An empty value, as from a variable that is not set, must not fall back to another model.
	for _, name := range []string{"label", "model", "output"} {
		if cmd.Flags().Changed(name) && strings.TrimSpace(cmd.Flag(name).Value.String()) == "" {
			return usageError(cmd, fmt.Errorf("--%s needs a name", name))
		}
	}
	if strings.EqualFold(strings.TrimSpace(f.options.Label), page.LabelPlaceholder) {
		return fmt.Errorf("%s is only a placeholder: put the family's name in its place", f.options.Label)
	}
	f.options.Options, err = a.options(f.sampleFlags)
	if err != nil {
		return err
	}
	if f.model == "" {
		f.model, err = modelToUpdate()
	}
	if err != nil {
		return err
	}
	f.output = cmp.Or(f.output, f.model)
	return a.makeModel(cmd, paths, f.output, func() (*malgrain.Model, error) { return a.updated(cmd.Context(), paths, f) })
}

// modelToUpdate returns the path of the trained model in the user's folder of models, or that at which to start one.
func modelToUpdate() (string, error) {
	trained, err := trainedModelsInFolder()
	if err != nil {
		return "", err
	}
	if len(trained) > 1 {
		return "", fmt.Errorf("your folder of models has several that were trained: choose one with -m, such as %s", trained[0])
	}
	if len(trained) == 1 {
		return trained[0], nil
	}
	folder, err := modeldir.Folder()
	if err != nil {
		return "", err
	}
	return filepath.Join(folder, firstModelName), os.MkdirAll(folder, 0o777)
}

func trainedModelsInFolder() ([]string, error) {
	paths, err := modeldir.List()
	if err != nil {
		return nil, err
	}
	var trained []string
	for _, path := range paths {
		model, err := malgrain.LoadModel(path)
		if err != nil {
			return nil, err
		}
		if isTrained(model) {
			trained = append(trained, path)
		}
	}
	return trained, nil
}

// updated returns the new model, unless it must not replace the file at the output.
func (a *app) updated(ctx context.Context, paths []string, f updateFlags) (*malgrain.Model, error) {
	overwritesAModel := kindOf(f.output) == modelFile
	isInPlace := sameFileAs(f.output)(f.model)
	if f.options.Compact && (isInPlace || f.output == f.model) {
		return nil, errors.New("--compact would replace the model with one that cannot be updated: give -o another name")
	}
	base, err := malgrain.LoadModel(f.model)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case isMissing && overwritesAModel:
		return nil, fmt.Errorf("there is no model %s, and a new one would overwrite %s: correct -m, or give -o another name", f.model, f.output)
	case isMissing:
		a.note("there is no model " + f.model + " yet, so this starts one")
	case err != nil:
		return nil, err
	}
	model, err := malgrain.Update(ctx, base, paths, f.options)
	if err != nil || !overwritesAModel {
		return model, err
	}
	overwritten := base
	if !isInPlace {
		overwritten, err = malgrain.LoadModel(f.output)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; to overwrite it, remove it first", err)
	}
	loss := weakening(overwritten.Info(), model.Info())
	if !isInPlace { // in place, a class goes only if its samples were given another label
		loss = cmp.Or(lostClass(overwritten.Info(), model.Info()), loss)
	}
	if loss != "" {
		return nil, fmt.Errorf("%s is left as it was, since %s; to make this model all the same, give -o another name", f.output, loss)
	}
	return model, nil
}
