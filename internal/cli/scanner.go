package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/modeldir"
)

// scannerFlags is what every command that judges samples takes.
type scannerFlags struct {
	sampleFlags
	models        []string
	passwords     []string
	allow, deny   []string
	maxMemberSize int64 // serve sets it
}

func (f *scannerFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.models, "model", "m", nil, "a `MODEL` file that train wrote, or EMBER2024's; may be repeated (default: those that pull fetched)")
	addPasswordFlag(cmd, &f.passwords)
	cmd.Flags().StringArrayVar(&f.allow, "allow", nil, "a `FILE` of SHA-256 sums, one a line, of files that you have cleared")
	cmd.Flags().StringArrayVar(&f.deny, "deny", nil, "a `FILE` of SHA-256 sums, one a line, of files that you know to be malicious")
	f.sampleFlags.add(cmd)
}

// newScanner reads the models and the lists afresh.
func (a *app) newScanner(f scannerFlags) (*malgrain.Scanner, error) {
	base, err := a.options(f.sampleFlags)
	if err != nil {
		return nil, err
	}
	options := malgrain.ScanOptions{Options: base, Passwords: f.passwords, MaxMemberSize: f.maxMemberSize}
	if options.Allow, err = readSums(f.allow); err != nil {
		return nil, fmt.Errorf("--allow: %w", err)
	}
	if options.Deny, err = readSums(f.deny); err != nil {
		return nil, fmt.Errorf("--deny: %w", err)
	}
	paths, err := f.modelPaths()
	if err != nil {
		return nil, err
	}
	models := make([]*malgrain.Model, len(paths))
	for i, path := range paths {
		if models[i], err = malgrain.LoadModel(path); err != nil {
			return nil, err
		}
	}
	return malgrain.NewMultiScanner(models, options)
}

var errNoModel = errors.New("there is no model: fetch one with \"malgrain pull ember2024\", or train your own and give it with -m")

// modelPaths returns the models that were named, or else those in the user's model folder.
func (f scannerFlags) modelPaths() ([]string, error) {
	if len(f.models) > 0 {
		return f.models, nil
	}
	paths, err := modeldir.List()
	if err == nil && len(paths) == 0 {
		err = errNoModel
	}
	return paths, err
}

func addUnknownFlag(cmd *cobra.Command, policy *string) {
	*policy = "pass"
	addChoice(cmd, policy, "unknown", "whether an unknown verdict passes, or counts as found", "pass", "flag")
}

func readSums(paths []string) (all [][sha256.Size]byte, _ error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		sums, err := parseAllowList(file)
		if file.Close(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, sums...)
	}
	return all, nil
}
