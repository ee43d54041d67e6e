package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

// How each kind of file starts.
const (
	modelStart       = `MALGRAIN|tree\r?\nversion=`
	predictionsStart = `path,label,predicted,`
	tableStart       = `PAR1|.NUMPY|path,label\b`
	scriptStart      = `#!`
	csvStart         = `path,\w+,`
	jsonStart        = `\{"path":".*","\w+":`
	verdictStart     = `.*: (malicious|suspicious|benign|unknown|error)(\n|, | \(| \[)`
	pageStart        = `<!doctype html>(?s:.*) · malgrain</title>`
	reportStart      = `<!-- malgrain evaluate -->|% malgrain evaluate`
)

func kindOf(path string) fileKind {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nothingFile
	}
	head := source.Head(path, 8<<10)
	if len(head) == 0 {
		return sampleFile // it cannot be read, so nothing shows that it may go
	}
	starts := func(pattern string) bool { return regexp.MustCompile(`^(?:` + pattern + `)`).Match(head) }
	switch {
	case starts(modelStart):
		return modelFile
	case starts(predictionsStart):
		return resultsFile
	case starts(tableStart):
		return tableFile
	case resume.FormatOf(path) > 0: // a power cut may have left anything in it
		return resultsFile
	case starts(scriptStart), bytes.Contains(head, []byte{0}):
		return sampleFile
	case starts(csvStart), starts(jsonStart), starts(verdictStart), starts(pageStart), starts(reportStart):
		return resultsFile
	}
	return textFile
}

// checkOutputFlags fails if one of a command's outputs has the suffix of another format, or would replace
// a file that another flag names. Only a model may replace a model, and only a table a table.
func checkOutputFlags(cmd *cobra.Command) error {
	var given []*pflag.Flag
	cmd.Flags().Visit(func(flag *pflag.Flag) { given = append(given, flag) })
	inputs := inputFiles(cmd, given)
	for _, flag := range given {
		out, isOutput := outputOf(cmd, flag)
		if !isOutput {
			continue
		}
		path := flag.Value.String()
		kind := kindOf(path)
		isCostly := kind == modelFile || kind == tableFile
		if isCostly && kind != out.kind {
			return fmt.Errorf("%s is %s, and would be overwritten; if that is meant, remove it first", path, kind)
		}
		if err := cmp.Or(checkNotAmong(path, inputs), out.checkSuffix(cmd, flag)); err != nil {
			return err
		}
	}
	return nil
}

// inputFiles returns the values of those flags that are no outputs, and whose help says that they take a FILE.
func inputFiles(cmd *cobra.Command, flags []*pflag.Flag) []string {
	var paths []string
	for _, flag := range flags {
		_, isOutput := outputOf(cmd, flag)
		takes, _ := pflag.UnquoteUsage(flag)
		if isOutput || !strings.Contains(takes, "FILE") {
			continue
		}
		if list, repeats := flag.Value.(pflag.SliceValue); repeats {
			paths = append(paths, list.GetSlice()...)
		} else {
			paths = append(paths, flag.Value.String())
		}
	}
	return paths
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
	kind := kindOf(path)
	mayBeTextSample := kind == textFile && (list != "" || mayReach(inputs, path))
	if kind == sampleFile || mayBeTextSample {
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
	return slices.Contains([]string{".csv", ".tsv", ".txt"}, suffixOf(path))
}
