package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A commandGroup is the commands of one kind of reader.
type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// commands is the registry, in the order of the help text.
func (a *app) commands() []commandGroup {
	return []commandGroup{
		{"For analysts:", []*cobra.Command{
			a.pullCommand(),
			a.scanCommand(),
			a.triageCommand(),
			a.inspectCommand(),
			a.explainCommand(),
			a.ruleCommand(),
			a.updateCommand(),
			a.similarCommand(),
			a.clusterCommand(),
		}},
		{"For researchers:", []*cobra.Command{
			a.demoCommand(),
			a.evaluateCommand(),
			a.trainCommand(),
			a.infoCommand(),
			a.featuresCommand(),
			a.renderCommand(),
		}},
		{"For operators:", []*cobra.Command{
			a.serveCommand(),
			a.workerCommand(),
		}},
	}
}

// rareFlags come last in the help of every command that has them.
var rareFlags = []string{
	"clamd-mode", "clamd-public", "compact", "files-from", "help", "input", "label-column", "layout", "max-distance", "max-in-flight",
	"nats", "nats-ca", "nats-cert", "nats-creds", "nats-key", "nats-timeout", "pool", "read-timeout", "recursive", "resume",
	"seed", "send", "token", "whole-files",
}

// splitFlagsInHelp makes the help of root's commands list the usual flags, and then the rare ones.
func splitFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("splitUsages", splitUsages)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "splitUsages .LocalFlags", 1))
}

func splitUsages(flags *pflag.FlagSet) string {
	var usual, rare pflag.FlagSet
	flags.VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(rareFlags, flag.Name) {
			rare.AddFlag(flag)
		} else {
			usual.AddFlag(flag)
		}
	})
	if !usual.HasFlags() || strings.Count(rare.FlagUsages(), "\n") <= 1 { // one rare flag needs no heading
		return flags.FlagUsages()
	}
	return usual.FlagUsages() + "\nRarer flags:\n" + rare.FlagUsages()
}
