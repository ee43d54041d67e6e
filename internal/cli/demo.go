package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/present/report"
)

const (
	demoFolder   = "malgrain-demo"
	demoFamilies = 5
	demoPerClass = 30
	demoFolds    = 5
	demoLesson   = 5 // files of the untrained family, for update
)

func (a *app) demoCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Train, evaluate and scan on harmless generated files",
		Args:  takes(cobra.NoArgs, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := makeNewFolder(dir)
			if err != nil {
				return err
			}
			return a.demo(cmd.Context(), dir)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", demoFolder, "the folder `DIR` to leave the files in; it gets a number if it is in use")
	return cmd
}

// makeNewFolder never hands back a folder that holds anything.
func makeNewFolder(name string) (string, error) {
	dir := name
	for number := 2; ; number++ {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if len(entries) == 0 {
			return dir, os.MkdirAll(dir, 0o777)
		}
		dir = fmt.Sprintf("%s-%d", filepath.Clean(name), number)
	}
}

func (a *app) demo(ctx context.Context, dir string) error {
	samples := filepath.Join(dir, "samples")
	modelPath := filepath.Join(dir, "model.mg")
	tell := func(format string, args ...any) { _ = a.print(fmt.Sprintf(format, args...)) }
	families := specimen.Families(demoFamilies + 1)

	tell("Every file in this demo is synthetic and harmless. Its scores say nothing about real malware.\n\n")
	tell("1. Generating %d PE-shaped families and a benign class, %d files each, in %s\n", demoFamilies, demoPerClass, report.Safe(samples))
	if err := specimen.WriteDataset(samples, append(families[:demoFamilies:demoFamilies], specimen.Benign), demoPerClass, 1); err != nil {
		return err
	}
	if err := writeNewFiles(dir, families); err != nil {
		return err
	}

	tell("\n2. Training %s\n", report.Safe(modelPath))
	options := malgrain.LearnOptions{Options: malgrain.Options{Threads: a.threads, Progress: a.progress}, MaxFPR: 0.05, Seed: 1}
	model, err := malgrain.Train(ctx, samples, malgrain.TrainOptions{LearnOptions: options})
	if err != nil {
		return err
	}
	if err := model.Save(modelPath); err != nil {
		return err
	}

	tell("\n3. Evaluating in %d folds\n", demoFolds)
	recipes := []string{"gabor-nb", "sfta-gda", malgrain.DefaultRecipe}
	evaluation, err := malgrain.Evaluate(ctx, samples, malgrain.EvaluateOptions{LearnOptions: options, Recipes: recipes, Folds: demoFolds, Quick: true})
	if err != nil {
		return err
	}
	tell("%s\n4. Scanning new files\n", report.Comparison(evaluation))
	scanner, err := malgrain.NewScanner(model, malgrain.ScanOptions{Options: options.Options})
	if err != nil {
		return err
	}
	for result := range scanner.ScanAll(ctx, malgrain.Walk(ctx, filepath.Join(dir, "inbox"), filepath.Join(dir, "downloads"))) {
		line, err := report.Text.Append(nil, result)
		if err != nil {
			return err
		}
		tell("  %s", line)
	}

	tell("\nThe files stay in %[1]s. Try these there (in a clone, \"go install ./cmd/malgrain\" installs the command):\n"+
		"  malgrain triage -m model.mg inbox downloads -o triage.html\n"+
		"  malgrain inspect downloads/order.eml\n"+
		"  malgrain explain -m model.mg inbox/new-%[2]s.bin -o explain.html\n"+
		"  malgrain update -m model.mg more -o model.mg\n"+
		"  malgrain similar -m model.mg inbox\n"+
		"  malgrain cluster samples\n"+
		"  malgrain evaluate samples --report report.html\n"+
		"  malgrain render samples -o plots\n"+
		"  malgrain serve -m model.mg\n", report.Safe(dir), families[0])
	return ctx.Err()
}

// writeNewFiles writes files that training has not seen. The last of families is not in training at all.
func writeNewFiles(dir string, families []string) error {
	const seed = 1<<32 + 1 // about one new benign file in a hundred is too unusual for a verdict, and would make a poor example
	untrained := families[len(families)-1]
	benign := specimen.New(specimen.Benign, seed)
	inbox := map[string][]byte{
		"new-" + families[0] + ".bin": specimen.New(families[0], seed),
		"new-" + families[1] + ".bin": specimen.New(families[1], seed),
		"new-benign.bin":              benign,
		"untrained-family.bin":        specimen.New(untrained, seed),
		"zeros.bin":                   make([]byte, 50_000),
	}
	return cmp.Or(
		writeFolder(filepath.Join(dir, "inbox"), inbox),
		writeFolder(filepath.Join(dir, "downloads"), specimen.Downloads(specimen.New(families[0], seed+1), benign)),
		specimen.WriteDataset(filepath.Join(dir, "more"), []string{untrained}, demoLesson, 1),
	)
}

func writeFolder(dir string, files map[string][]byte) error {
	err := os.Mkdir(dir, 0o777)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	return err
}
