package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/train/corpus"
)

// likenessFlags is what similar and cluster share.
type likenessFlags struct {
	sampleFlags
	passwords []string
	jsonl     bool
}

func (f *likenessFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.jsonl, "jsonl", false, "print a line of JSON for each sample")
	addPasswordFlag(cmd, &f.passwords)
	f.sampleFlags.add(cmd)
}

func (a *app) indexOptions(f likenessFlags) (malgrain.IndexOptions, error) {
	o, err := a.options(f.sampleFlags)
	return malgrain.IndexOptions{Options: o, Passwords: f.passwords}, err
}

func (a *app) similarCommand() *cobra.Command {
	var flags likenessFlags
	var model, table string
	var top int
	cmd := &cobra.Command{
		Use:   "similar PATH... [-m MODEL | --in TABLE]",
		Short: "List each sample's nearest look-alikes",
		Long: "List each sample's nearest look-alikes among a model's training samples or in a feature table.\n" +
			"Distances run from 0, the same picture, to 1. PATH may be a file, a folder, an archive or a table.",
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			options, err := a.indexOptions(flags)
			if err != nil {
				return err
			}
			index, err := openIndex(cmd.Context(), model, table, options)
			if err != nil {
				return err
			}
			a.endProgress()
			a.streamResults()
			var failed int
			var writeErr error
			err = index.Similar(cmd.Context(), paths, top, options, func(match malgrain.Match) bool {
				if match.Error != "" {
					failed++
				}
				text := []byte(report.Match(match))
				if flags.jsonl {
					text, writeErr = report.AppendJSON(nil, match)
				}
				if writeErr == nil {
					_, writeErr = os.Stdout.Write(text)
				}
				return writeErr == nil
			})
			return cmp.Or(err, writeErr, failedIf(failed))
		},
	}
	addModelFlag(cmd, &model)
	cmd.Flags().StringVar(&table, "in", "", "the Parquet `TABLE` to search, from \"features\"")
	cmd.Flags().IntVarP(&top, "top", "k", 5, "list `N` neighbours")
	cmd.MarkFlagsMutuallyExclusive("model", "in")
	flags.add(cmd)
	return cmd
}

func openIndex(ctx context.Context, modelPath, table string, options malgrain.IndexOptions) (*malgrain.Index, error) {
	if table == "" {
		return modelIndex(modelPath)
	}
	if !corpus.IsTable(table) {
		return nil, fmt.Errorf("%s is not a Parquet table; make one with: malgrain features PATH... -o table.parquet", table)
	}
	index, _, err := malgrain.NewIndex(ctx, []string{table}, options)
	return index, err
}

// modelIndex returns the samples of the model at path or, if that is empty, of the first trained one in the folder of models.
func modelIndex(path string) (*malgrain.Index, error) {
	errNoSamples := errors.New("there are no samples to search, and EMBER2024 lists none: give a model that you trained with -m, or a table with --in")
	if path == "" {
		trained, err := trainedModelsInFolder()
		if len(trained) == 0 {
			return nil, cmp.Or(err, errNoSamples)
		}
		path = trained[0]
	}
	model, err := malgrain.LoadModel(path)
	if err != nil {
		return nil, err
	}
	if !isTrained(model) {
		return nil, errNoSamples
	}
	return model.Index(), nil
}

func (a *app) clusterCommand() *cobra.Command {
	var flags likenessFlags
	var csv bool
	var maxDistance float64
	cmd := &cobra.Command{
		Use:   "cluster PATH...",
		Short: "Group unlabelled samples that look alike",
		Long: "Group samples that look alike, largest group first, and name a representative of each.\n" +
			"PATH may be a file, a folder, an archive or a Parquet table from \"features\".",
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := checkMaxDistance(maxDistance); err != nil {
				return err
			}
			options, err := a.indexOptions(flags)
			if err != nil {
				return err
			}
			index, failed, err := malgrain.NewIndex(cmd.Context(), paths, options)
			if err != nil {
				return err
			}
			clusters, err := index.ClustersWithin(cmd.Context(), maxDistance, a.threads)
			if err != nil {
				return err
			}
			a.endProgress()
			if err := writeClusters(clusters, formatFlags{flags.jsonl, csv}.format("")); err != nil {
				return err
			}
			a.say("%s in %s; %s", report.Count(index.Len(), "sample"), report.Count(len(clusters), "cluster"), report.Count(failed, "error"))
			return failedIf(failed)
		},
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&csv, "csv", false, "print CSV, with a row for each sample")
	cmd.Flags().Float64Var(&maxDistance, "max-distance", 1, "tighten the groups: join none that lie more than `D` apart (0.25 keeps to near-copies)")
	cmd.MarkFlagsMutuallyExclusive("jsonl", "csv")
	return cmd
}

func writeClusters(clusters []malgrain.Cluster, format report.Format) error {
	out := bufio.NewWriter(os.Stdout) // it keeps the first error for Flush
	_, _ = out.Write(format.ClusterHeader())
	for i, cluster := range clusters {
		lines, err := format.AppendCluster(out.AvailableBuffer(), i+1, cluster)
		if err != nil {
			return err
		}
		_, _ = out.Write(lines)
	}
	return out.Flush()
}
