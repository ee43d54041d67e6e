// Package rule makes YARA rules for a family, from byte strings that its members share and harmless files lack.
//
// It samples windows of bytes from the members, drops those that harmless files hold, and covers the members with rules
// of the commonest that are left. The harmless files are read once and not kept.
package rule

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

const (
	// One member in membersPerTest is set aside, and one harmless file in harmlessPerTest, up to maxHarmlessTests.
	membersPerTest   = 5
	harmlessPerTest  = 10
	maxHarmlessTests = 1000
	// firstTested is where both counts start, so that three files are enough to set one aside.
	firstTested = 2
	// minKinPercent of the members must share a rule with another. Otherwise they are no family, as far as bytes show.
	minKinPercent = 20
)

// A Maker makes rules.
type Maker struct {
	Reader  source.Reader
	Threads int
	// OnUnread hears of each file that could not be read. If it is nil, such a file is an error.
	OnUnread func(path string, err error)
}

// Make returns the rules that passed their tests, or an error if they are not sound.
func (k *Maker) Make(ctx context.Context, family string, members, harmless iter.Seq[source.Item]) (*result.RuleSet, error) {
	if strings.TrimSpace(family) == "" {
		return nil, errors.New("the family needs a name")
	}
	all, err := k.readMembers(ctx, members)
	if err != nil {
		return nil, err
	}
	if len(all) < 2 {
		return nil, fmt.Errorf("a rule needs at least 2 different members, and there are %d", len(all))
	}
	p, err := newPool(ctx, all, k.Threads)
	if err != nil {
		return nil, err
	}
	set := &result.RuleSet{Family: family}
	var harmlessTests []source.Item
	set.Harmless, err = k.readHarmless(ctx, settingAside(harmless, &harmlessTests), p.markHarmless)
	if err != nil {
		return nil, err
	}
	for _, m := range all {
		p.dropHarmless(m)
	}

	known, setAside := slice.Partition(all, func(at int) bool { return at%membersPerTest == firstTested })
	drafts := p.choose(known, known)
	for _, d := range drafts {
		d.setAside = setAside
	}
	uncovered := slice.Filter(setAside, func(m *member) bool {
		return !slices.ContainsFunc(drafts, func(d *draft) bool { return d.covers(m) })
	})
	drafts = append(drafts, p.choose(uncovered, all)...)

	passed, err := k.testOnHarmless(ctx, p, drafts, harmlessTests, set)
	if err != nil {
		return nil, err
	}
	if err := checkSound(passed, all, set.Dropped); err != nil {
		return nil, err
	}
	tested := slice.Filter(passed, func(d *draft) bool { return d.setAside != nil })
	set.Rules = slice.Map(passed, (*draft).rule)
	set.Members = countMatches(all, passed...)
	set.SetAside = countMatches(setAside, tested...)
	return set, nil
}

// settingAside yields most of the items, and appends the others to tests.
func settingAside(items iter.Seq[source.Item], tests *[]source.Item) iter.Seq[source.Item] {
	return func(yield func(source.Item) bool) {
		i := 0
		for item := range items {
			if i%harmlessPerTest == firstTested && len(*tests) < maxHarmlessTests {
				*tests = append(*tests, item)
			} else if !yield(item) {
				return
			}
			i++
		}
	}
}

// testOnHarmless returns the drafts that match none of the files, and records the test in set.
func (k *Maker) testOnHarmless(ctx context.Context, p *pool, drafts []*draft, files []source.Item, set *result.RuleSet) (passed []*draft, err error) {
	hasFailed := make([]atomic.Bool, len(drafts))
	set.HarmlessSetAside, err = k.readHarmless(ctx, slices.Values(files), func(data []byte) {
		windows := p.windowsIn(data)
		for i, d := range drafts {
			if d.countIn(windows) >= d.needed {
				hasFailed[i].Store(true)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if set.Harmless == 0 || set.HarmlessSetAside == 0 {
		return nil, errors.New("there are too few harmless files to test a rule on: give at least 3, and better thousands")
	}
	passed, failed := slice.Partition(drafts, func(at int) bool { return hasFailed[at].Load() })
	set.Dropped = len(failed)
	return passed, nil
}

func checkSound(drafts []*draft, members []*member, dropped int) error {
	shared := slice.Filter(drafts, func(d *draft) bool { return countMatches(members, d).Matched >= 2 })
	kin := countMatches(members, shared...)
	switch {
	case 100*kin.Matched >= minKinPercent*kin.Of:
		return nil
	case dropped > 0:
		return fmt.Errorf("found no sound rule: those that match no harmless file join only %d of the %d members", kin.Matched, kin.Of)
	}
	return fmt.Errorf("found no sound rule: only %d of the %d members share bytes that the harmless files lack; "+
		"they may be unrelated, or packed", kin.Matched, kin.Of)
}

func countMatches(members []*member, drafts ...*draft) result.Matches {
	isMatched := func(m *member) bool {
		return slices.ContainsFunc(drafts, func(d *draft) bool { return d.matches(m) })
	}
	return result.Matches{Matched: slice.Count(members, isMatched), Of: len(members)}
}

func (d *draft) rule() result.Rule {
	r := result.Rule{
		Needed:   d.needed,
		Source:   hex.EncodeToString(d.source.sha256[:]),
		Members:  countMatches(d.known, d),
		SetAside: countMatches(d.setAside, d),
	}
	for _, s := range d.strings {
		r.Strings = append(r.Strings, slices.Clone(d.source.data[s.at:][:windowSize]))
	}
	return r
}
