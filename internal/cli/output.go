package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/internal/present/report"
)

// outputFlags is where a command puts its results.
type outputFlags struct {
	path   string
	resume bool
}

func (f *outputFlags) add(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&f.path, "output", "o", "", usage)
	cmd.Flags().BoolVar(&f.resume, "resume", false, "continue the run that was writing the -o file, or start it")
}

func (f *outputFlags) extension() string { return suffixOf(f.path) }

// isStream reports whether the output is standard output, a pipe or a device.
func (f *outputFlags) isStream() bool {
	info, err := os.Stat(f.path)
	isSpecial := err == nil && !info.Mode().IsRegular() && !info.IsDir()
	return f.path == "" || isSpecial
}

// check takes the command's paths, its list of further ones if it has one, and its other input files.
func (f *outputFlags) check(paths []string, list string, others ...string) error {
	if f.path == "-" {
		f.path = ""
	}
	switch {
	case f.resume && f.isStream():
		return errors.New("--resume needs -o with a regular file")
	case f.resume && slices.Contains(paths, "-"):
		return errors.New("--resume cannot tell whether standard input is the same sample as before")
	}
	if err := cmp.Or(checkNotAmong(f.path, others), checkOutput(f.path, paths, list)); err != nil {
		return err
	}
	missing := slices.IndexFunc(paths, func(path string) bool { return path != "-" && !exists(path) })
	if missing >= 0 && f.replaces() {
		return fmt.Errorf("%s cannot be found, so %s is left as it was", paths[missing], f.path)
	}
	return nil
}

// replaces reports whether opening the output would drop what a file holds.
func (f *outputFlags) replaces() bool { return !f.resume && kindOf(f.path) != nothingFile }

// isOwn reports whether a file that a walk met is this run's own output, which must not become its input.
func (f *outputFlags) isOwn(path string) bool {
	name := filepath.Base(f.path)
	hasLikeName := strings.HasPrefix(filepath.Base(path), name) || atomicfile.IsDraft(path)
	if f.path == "" || !hasLikeName {
		return false
	}
	folder, err := os.Stat(filepath.Dir(path))
	own, ownErr := os.Stat(filepath.Dir(f.path))
	if err != nil || ownErr != nil || !os.SameFile(folder, own) {
		return false
	}
	written := []string{name, resume.JournalOf(name)}
	if !isBinaryTable(*f) {
		return slices.Contains(written, filepath.Base(path))
	}
	written = append(written, spoolOf(name), resume.JournalOf(spoolOf(name)), samplesOf(outputFlags{path: name}))
	return atomicfile.IsDraft(path) || slices.Contains(written, filepath.Base(path))
}

// writeWhole is for a result that is not streamed: its file appears only once it is whole.
func (f *outputFlags) writeWhole(write func(io.Writer) error) error {
	if f.path == "" {
		return write(os.Stdout)
	}
	return atomicfile.Write(f.path, func(file *os.File) error { return write(file) })
}

// writeBytes is writeWhole for content that is already in memory.
func (f *outputFlags) writeBytes(content []byte) error {
	return f.writeWhole(func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func writeJSON[T any](output outputFlags, value T) error {
	line, err := report.AppendJSON(nil, value)
	if err != nil {
		return err
	}
	return output.writeBytes(line)
}

// openOutput opens the output, and returns the inputs that it lacks. T is the command's running totals.
func openOutput[T, In any](ctx context.Context, a *app, f outputFlags, run resume.Run[In]) (*resume.Output[T], iter.Seq[In], error) {
	if f.path == "" {
		a.streamResults()
		return resume.Stream[T](os.Stdout, run.Header), run.Inputs, nil
	}
	if f.isStream() {
		device, err := os.OpenFile(f.path, os.O_WRONLY, 0) // closed as the process ends
		return resume.Stream[T](device, run.Header), run.Inputs, err
	}
	out, inputs, err := resume.Open[T](f.path, run, f.resume)
	if err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err) // an interrupted walk looks like missing files
	}
	done, _ := out.Resumed()
	if out.Redoes() {
		a.note("resuming after only " + report.Count(int(done), "file") + ": a later one has changed since it was read")
	} else if done > 0 {
		a.note("resuming after " + report.Count(int(done), "file"))
	}
	return out, inputs, nil
}

// closeOutput closes the output of a run that ended with err, and says how to go on if it can.
func closeOutput[T any](ctx context.Context, a *app, f outputFlags, out *resume.Output[T], err error) error {
	err = cmp.Or(ctx.Err(), err)
	err = cmp.Or(err, out.Close(err == nil))
	if err != nil && !f.isStream() {
		a.note(f.path + " is not complete: run the same command with --resume to continue")
	}
	return err
}
