package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/internal/file/source"
)

// A fileKind is what a file that an output would replace seems to be.
type fileKind string

const (
	nothingFile fileKind = "" // absent, empty, a pipe or a device
	modelFile   fileKind = "a model"
	tableFile   fileKind = "a table"
	resultsFile fileKind = "results"
	sampleFile  fileKind = "a sample" // binary, or a script
	textFile    fileKind = "text"
)

func kindOf(path string) fileKind {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nothingFile
	}
	head := source.Head(path, 8<<10)
	if len(head) == 0 {
		return sampleFile // it cannot be read, so nothing shows that it may go
	}
	starts := func(pattern string) bool { return regexp.MustCompile(`^(?:` + pattern + `)`).Match(head) }
	switch {
	case starts(`MALGRAIN|tree\r?\nversion=`):
		return modelFile
	case starts(`path,label,predicted,`):
		return resultsFile
	case starts(`PAR1|.NUMPY|path,label\b`):
		return tableFile
	case resume.FormatOf(path) > 0: // a power cut may have left anything in it
		return resultsFile
	case starts(`#!`) || bytes.Contains(head, []byte{0}):
		return sampleFile
	case starts(`path,\w+,|\{"path":".*","\w+":|.*: (malicious|benign|unknown|error)(\n|, | \(| \[)|<!doctype html>(?s:.*) · malgrain</title>`):
		return resultsFile
	}
	return textFile
}

// checkOutputFlags fails if any of a command's outputs would replace a file that another flag names,
// or a model or a table, unless it is one itself. A flag's help says what it takes, such as FILE or MODEL.
func checkOutputFlags(cmd *cobra.Command) error {
	var outputs []*pflag.Flag
	var inputs []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		takes, _ := pflag.UnquoteUsage(flag)
		switch list, repeats := flag.Value.(pflag.SliceValue); {
		case slices.Contains([]string{"output", "predictions", "report"}, flag.Name):
			outputs = append(outputs, flag)
		case !strings.Contains(takes, "FILE"):
		case repeats:
			inputs = append(inputs, list.GetSlice()...)
		default:
			inputs = append(inputs, flag.Value.String())
		}
	})
	for _, flag := range outputs {
		path, writes := flag.Value.String(), resultsFile
		if takes, _ := pflag.UnquoteUsage(flag); takes == "MODEL" {
			writes = modelFile
		} else if cmd.Name() == "features" {
			writes = tableFile
		}
		if kind := kindOf(path); (kind == modelFile || kind == tableFile) && kind != writes {
			return fmt.Errorf("%s is %s, and would be overwritten; if that is meant, remove it first", path, kind)
		}
		if err := checkNotAmong(path, inputs); err != nil {
			return err
		}
	}
	return nil
}

// checkOutput fails, before any long work, if path cannot be written, or if that would destroy an input or a sample.
// inputs is the command's files and folders; list, if set, is a file that may name samples anywhere.
func checkOutput(path string, inputs []string, list string) error {
	if path == "" {
		return nil
	}
	if path == "-" {
		return errors.New("this output cannot go to standard output: name a file")
	}
	if err := checkNotAmong(path, inputs); err != nil {
		return err
	}
	if kind := kindOf(path); kind == sampleFile || kind == textFile && (list != "" || mayReach(inputs, path)) {
		return fmt.Errorf("%s looks like one of the samples, and would be overwritten; if it is not, remove it first", path)
	}
	return atomicfile.Check(path)
}

func checkNotAmong(path string, inputs []string) error {
	if slices.ContainsFunc(inputs, sameFileAs(path)) {
		return fmt.Errorf("%s is an input too, and would be overwritten", path)
	}
	return nil
}

// sameFileAs returns a test for the regular file at path, under any name. "-" is standard input.
func sameFileAs(path string) func(string) bool {
	target, err := os.Stat(path)
	if err != nil || !target.Mode().IsRegular() {
		return func(string) bool { return false }
	}
	return func(other string) bool {
		info, err := os.Stat(other)
		if other == "-" {
			info, err = os.Stdin.Stat()
		}
		return err == nil && os.SameFile(target, info)
	}
}

// mayReach reports whether inputs lead to the file at path, if only by a link, or hold a list of labels that might.
func mayReach(inputs []string, path string) bool {
	if slices.ContainsFunc(inputs, isLabelList) {
		return true
	}
	isTarget := sameFileAs(path)
	for item := range malgrain.Walk(context.Background(), inputs...) {
		if isTarget(item.Path) {
			return true
		}
	}
	return false
}

func isLabelList(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt"}, strings.ToLower(filepath.Ext(path)))
}
