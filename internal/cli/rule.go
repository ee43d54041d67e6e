package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/result"
)

type ruleFlags struct {
	name      string
	benign    []string
	passwords []string
	output    outputFlags
}

func (a *app) ruleCommand() *cobra.Command {
	var f ruleFlags
	cmd := &cobra.Command{
		Use:   "rule PATH... --name NAME --benign FOLDER [-o FILE.yar]",
		Short: "Write YARA rules for a family; needs no model",
		Long: "Write YARA rules from byte strings that a family's members share and harmless files lack. The rules are tested on\n" +
			"a fifth of the members and a tenth of the harmless files, which are set aside, and their meta has the figures.\n" +
			"Give many harmless files, made with the same compilers as the family: a library that none of them holds passes for its own code.\n\n" +
			"Exits 2 if it finds nothing sound or anything could not be read, else 0.",
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if f.name == "" || len(f.benign) == 0 {
				return usageError(cmd, errors.New("give the family's name with --name, and a folder of harmless files with --benign"))
			}
			return a.rule(cmd.Context(), paths, f)
		},
	}
	cmd.Flags().StringVar(&f.name, "name", "", "the family's `NAME`")
	cmd.Flags().StringArrayVar(&f.benign, "benign", nil, "a `FOLDER` of harmless files; may be repeated")
	cmd.Flags().StringVarP(&f.output.path, "output", "o", "", "write the rules to `FILE.yar`, not standard output")
	addPasswordFlag(cmd, &f.passwords)
	return cmd
}

func (a *app) rule(ctx context.Context, paths []string, f ruleFlags) error {
	if err := f.output.check(slices.Concat(paths, f.benign), ""); err != nil {
		return err
	}
	failed := 0
	options := malgrain.RuleOptions{Threads: a.threads, Passwords: f.passwords}
	options.OnUnread = func(path string, err error) {
		failed++
		a.note(path + ": " + err.Error())
	}
	members := a.samplesAmong(malgrain.Walk(ctx, paths...), f.output.isOwn)
	harmless := a.samplesAmong(malgrain.Walk(ctx, f.benign...), f.output.isOwn)
	set, err := malgrain.MakeRules(ctx, f.name, members, harmless, options)
	if err != nil {
		return err
	}
	if err := f.output.writeBytes([]byte(malgrain.YARA(set))); err != nil {
		return err
	}
	a.summariseRules(set)
	return failedIf(failed)
}

func (a *app) summariseRules(set *result.RuleSet) {
	a.say("wrote %s for %d of %s, with no match in %s", report.Count(len(set.Rules), "rule"),
		set.Members.Matched, report.Count(set.Members.Of, "member"), report.Count(set.Harmless+set.HarmlessSetAside, "harmless file"))
	if set.SetAside.Of > 0 {
		a.say("of %s set aside, rules made without them found %d", report.Count(set.SetAside.Of, "member"), set.SetAside.Matched)
	} else {
		a.say("there were too few members to set one aside, so how the rules do on new ones is untested")
	}
	if set.Dropped > 0 {
		a.say("left out %s that matched a harmless file; more harmless files would make the rest safer", report.Count(set.Dropped, "rule"))
	}
}
