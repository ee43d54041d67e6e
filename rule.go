package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/scan/rule"
	"github.com/malgrain/malgrain/result"
)

// RuleOptions configures MakeRules.
type RuleOptions struct {
	// Threads is the number of cores to use, or 0 for all.
	Threads int
	// Passwords are tried on encrypted archives of members, after "infected".
	Passwords []string
	// OnUnread hears of each file that could not be read, one call at a time. If it is nil, such a file ends the work.
	OnUnread func(path string, err error)
}

// MakeRules makes YARA rules from byte strings that a family's members share and harmless files lack, and tests them
// on some of both that it sets aside. It fails if it finds nothing sound.
//
// An archive among the members stands for the files in it. Harmless files are read as they are, as YARA would read them.
func MakeRules(ctx context.Context, family string, members, harmless iter.Seq[Item], options RuleOptions) (*result.RuleSet, error) {
	maker := rule.Maker{
		Reader:   *describe.NewReader(Bytes, describe.Unpacking{Passwords: options.Passwords}),
		Threads:  options.Threads,
		OnUnread: options.OnUnread,
	}
	return maker.Make(ctx, family, members, harmless)
}

// YARA returns the rules as the text of a .yar file.
func YARA(set *result.RuleSet) string { return rule.Text(set) }
