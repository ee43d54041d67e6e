package rule

import (
	"cmp"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
)

const (
	// maxRules bounds the tries at a rule in one call of choose.
	maxRules   = 64
	maxStrings = 40
	// A file must hold usualNeeded of a rule's strings. Unrelated files often share a few, so the number falls,
	// at most to leastNeeded, only if that brings in leastGain more members.
	usualNeeded = 4
	leastNeeded = 2
	leastGain   = 2
)

// A draft is a rule before its tests.
type draft struct {
	source  *member // from which its strings come
	strings []place
	needed  int
	// known are the members that it was made from, and setAside those that it is tested on.
	known, setAside []*member
}

// countIn returns how many of the draft's strings are among some windows, which are in order.
func (d *draft) countIn(windows []int32) int {
	return slice.Count(d.strings, func(s place) bool {
		_, isHeld := slices.BinarySearch(windows, s.window)
		return isHeld
	})
}

func (d *draft) matches(m *member) bool { return d.countIn(m.windows) >= d.needed }

// covers reports a match with room to spare. A member that only just matches gets a rule of its own, for its next variant.
func (d *draft) covers(m *member) bool {
	return d.countIn(m.windows) >= max(d.needed, len(d.strings)/2)
}

// choose makes drafts for the members that are wanted, each for as many as possible of those that none yet covers.
// known is all the members that it may learn from.
func (p *pool) choose(wanted, known []*member) (drafts []*draft) {
	wanted = slices.Clone(wanted)
	for range maxRules {
		holders := p.holders(wanted)
		source := holderOfCommonest(wanted, holders)
		if source == nil {
			break
		}
		d := &draft{source: source, strings: bestStrings(source, holders), known: known}
		d.setNeeded()
		if d.matches(source) {
			drafts = append(drafts, d)
		}
		wanted = slices.DeleteFunc(wanted, func(m *member) bool { return m == source || d.covers(m) })
	}
	return drafts
}

func (d *draft) setNeeded() {
	matchedWith := func(needed int) int {
		return countMatches(d.known, &draft{strings: d.strings, needed: needed}).Matched
	}
	d.needed = usualNeeded
	for fewer := usualNeeded - 1; fewer >= leastNeeded; fewer-- {
		if matchedWith(fewer) >= matchedWith(d.needed)+leastGain {
			d.needed = fewer
		}
	}
}

// holders counts, for each window, the members that hold it.
func (p *pool) holders(members []*member) []int32 {
	holders := make([]int32, len(p.numbers))
	for _, m := range members {
		for _, window := range m.windows {
			holders[window]++
		}
	}
	return holders
}

// holderOfCommonest returns the member whose candidate has the most holders, or nil if none has a candidate.
func holderOfCommonest(members []*member, holders []int32) (best *member) {
	most := int32(0)
	for _, m := range members {
		for _, c := range m.candidates {
			if holders[c.window] > most {
				best = m
				most = holders[c.window]
			}
		}
	}
	return best
}

// bestStrings returns a member's candidates with the most holders, none overlapping another.
func bestStrings(m *member, holders []int32) (best []place) {
	scattered := func(c place) uint64 { return uint64(c.at) * mixer } // so that equals come from all over the file
	candidates := slices.SortedFunc(slices.Values(m.candidates), func(a, b place) int {
		return cmp.Or(
			cmp.Compare(holders[b.window], holders[a.window]),
			cmp.Compare(scattered(a), scattered(b)),
		)
	})
	for _, c := range candidates {
		overlaps := func(other place) bool { return max(other.at-c.at, c.at-other.at) < windowSize }
		if !slices.ContainsFunc(best, overlaps) {
			best = append(best, c)
		}
		if len(best) == maxStrings {
			break
		}
	}
	return best
}
