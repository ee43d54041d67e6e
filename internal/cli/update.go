package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
)

func (a *app) updateCommand() *cobra.Command {
	var flags sampleFlags
	var options malgrain.UpdateOptions
	var modelPath, output string
	cmd := &cobra.Command{
		Use:   "update -m MODEL (--label CLASS PATH... | DATASET) -o MODEL",
		Short: "Teach a model new samples, or correct a label",
		Long: "Teach a model new samples, without its original data. A sample that it has already takes its new label.\n" +
			"The result is the model that training afresh on everything would give.\n\n" + datasetHelp,
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if cmd.Flags().Changed("label") && strings.TrimSpace(options.Label) == "" {
				return usageError(cmd, errors.New("--label needs a class's name"))
			}
			if options.Options, err = a.options(flags); err != nil {
				return err
			}
			return a.makeModel(cmd, paths, output, func() (*malgrain.Model, error) {
				model, err := malgrain.LoadModel(modelPath)
				if err != nil {
					return nil, err
				}
				if options.Compact && sameFileAs(output)(modelPath) {
					return nil, errors.New("--compact would replace the model with one that cannot be updated: give -o another name")
				}
				return malgrain.Update(cmd.Context(), model, paths, options)
			})
		},
	}
	cmd.Flags().StringVarP(&modelPath, "model", "m", "", "the `MODEL` file to start from")
	cmd.Flags().StringVar(&options.Label, "label", "", "the `CLASS` of every file under PATH...")
	cmd.Flags().StringVar(&options.Benign, "benign", "", "the benign `CLASS`, or none (default: the model's)")
	addModelOutputFlags(cmd, &output, &options.Pool, &options.Compact)
	addLabelFlags(cmd, &options.Labels)
	flags.add(cmd)
	_ = cmd.MarkFlagRequired("model")
	return cmd
}
