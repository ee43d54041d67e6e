// Package cli is the command line: flags and wiring, and no logic of its own.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/base/slice"
)

// version is set by the release script.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// app is what the commands share.
type app struct {
	*console
	threads int
}

// Main runs the command that os.Args gives, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	a := &app{console: newConsole()}
	err := a.command().ExecuteContext(ctx)
	a.endProgress()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	a.note(withAdvice(err))
	return int(exitFailed)
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "malgrain",
		Short: "Say whether files are malware, and of which family, without running them",
		Long: "malgrain says whether files are malware, and of which family, without running them.\n" +
			"Start with \"malgrain pull ember2024\" and \"malgrain scan FOLDER\", or try \"malgrain demo\".",
		Version:            currentVersion(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true, // they span lines, and every message is one line
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(checkRepeats(cmd, os.Args[1:]), checkStandardInput(args), checkOutputFlags(cmd)); err != nil {
				return err
			}
			if a.threads < 0 || a.threads > maxThreads {
				return fmt.Errorf("--threads must be from 1 to %d, or 0 for all cores", maxThreads)
			}
			if a.threads > 0 && a.threads < runtime.GOMAXPROCS(0) {
				runtime.GOMAXPROCS(a.threads)
			}
			return nil
		},
	}
	root.PersistentFlags().IntVar(&a.threads, "threads", 0, "cores to use (default all); no result depends on it")
	root.SetFlagErrorFunc(usageError)
	cobra.EnableCommandSorting = false
	for _, group := range a.commands() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			cmd.RunE = withWildcards(cmd.RunE)
			root.AddCommand(cmd)
		}
	}
	splitFlagsInHelp(root)
	return root
}

type runFunc = func(*cobra.Command, []string) error

// withWildcards gives a command the files that its arguments match, and counts them again.
func withWildcards(run runFunc) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		args = expandWildcards(args)
		if err := cmd.ValidateArgs(args); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

// checkStandardInput refuses a second "-". Each of two readers would get a part of the input, and take it for the whole.
func checkStandardInput(args []string) error {
	if slice.Count(args, func(arg string) bool { return arg == "-" }) > 1 {
		return errors.New(`"-" is standard input, which can be read only once`)
	}
	return nil
}

const maxThreads = 1024

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// takes words a wrong number of arguments by what the command wants.
func takes(count cobra.PositionalArgs, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) != nil {
			return usageError(cmd, fmt.Errorf("%s takes %s", cmd.Name(), what))
		}
		return nil
	}
}

var somePaths = takes(cobra.MinimumNArgs(1), "one or more files or folders")
