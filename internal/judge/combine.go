package judge

import (
	"cmp"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

// A Case is all that bears on one file's verdict.
type Case struct {
	// Opinions are on the file's own bytes.
	Opinions []Opinion
	// Caveat is one that holds whoever judges the file, such as bytes that nothing explains.
	Caveat result.Caveat
	// IsFragment marks a carved program that is not whole.
	IsFragment bool
	// IsContainer marks a file that its Members wholly account for, so that it needs no opinion of its own.
	IsContainer bool
	Members     []result.Result
}

// A Decision is the opinion that stands, with the file's final verdict.
type Decision struct {
	Opinion
	// Member is the one whose verdict the file took, or nil.
	Member *result.Result
}

// Combine gives a file its verdict, by the rules that docs/verdicts.md explains:
//
//  1. A list decides alone. Deny beats allow.
//  2. Otherwise the gravest opinion stands, and abstentions do not count.
//  3. A caveat rules out benign.
//  4. A model with no benign class names, and does not convict.
//  5. A container takes the verdict of its gravest member.
func Combine(c Case) Decision {
	if listed, ok := c.listed(); ok {
		return Decision{Opinion: listed}
	}
	own := c.gravestOpinion()
	own = c.withCaveats(own)
	own = c.withFamily(own)
	if c.IsFragment && own.Verdict == result.Malicious {
		own.Verdict = result.Suspicious
		own.Reason = HighScoreOfFragment
	}
	if own.Abstains() && !c.IsContainer {
		own.Verdict = result.Unknown
	}
	return c.withMembers(own)
}

// listed applies rule 1. An allowed archive does not clear a denied file inside it.
func (c Case) listed() (Opinion, bool) {
	at := slices.IndexFunc(c.Opinions, func(o Opinion) bool { return o.Reason.IsListed() })
	if at < 0 {
		return Opinion{}, false
	}
	listed := c.Opinions[at]
	if listed.Verdict == result.Benign && slices.ContainsFunc(c.Members, holdsDenied) {
		return Opinion{}, false
	}
	return listed, true
}

func holdsDenied(r result.Result) bool {
	return r.Contains(func(inner result.Result) bool { return inner.Denied })
}

func holdsAllowed(r result.Result) bool {
	return r.Contains(func(inner result.Result) bool { return inner.Allowed })
}

// gravestOpinion applies rule 2. If all judges abstain, it returns the abstention that says most.
func (c Case) gravestOpinion() Opinion {
	var gravest Opinion
	for _, o := range c.Opinions {
		if o.Reason != ResemblesFamily && compareOpinions(o, gravest) > 0 {
			gravest = o
		}
	}
	return gravest
}

// compareOpinions prefers the graver opinion and, of equals, the one that tells a person more.
func compareOpinions(a, b Opinion) int {
	return cmp.Or(
		cmp.Compare(a.Verdict.Gravity(), b.Verdict.Gravity()),
		slice.CompareBools(a.Family != "", b.Family != ""),
		slice.CompareBools(a.Reason == Found, b.Reason == Found),
		compareScores(a.Score, b.Score),
		slice.CompareBools(a.Reason != NothingFound, b.Reason != NothingFound),
	)
}

// withCaveats applies rule 3. What an abstaining judge could not see does not matter.
func (c Case) withCaveats(own Opinion) Opinion {
	caveat := c.Caveat
	for _, o := range c.Opinions {
		if o.Verdict == result.Benign {
			caveat = cmp.Or(caveat, o.Caveat)
		}
	}
	switch {
	case caveat == "":
	case own.Verdict == result.Benign:
		own.Verdict = result.Unknown
		own.Reason = BenignButForCaveat
		own.Caveat = caveat
	case own.Abstains():
		own = Opinion{Verdict: result.Unknown, Reason: HasCaveat, Caveat: caveat}
	}
	return own
}

// withFamily applies rule 4. A near-copy is not its concern: that is an ordinary opinion of malicious.
func (c Case) withFamily(own Opinion) Opinion {
	at := slices.IndexFunc(c.Opinions, func(o Opinion) bool { return o.Reason == ResemblesFamily })
	if at < 0 {
		return own
	}
	naming := c.Opinions[at]
	switch {
	case own.Abstains(), own.Verdict == result.Unknown:
		return naming
	case own.Verdict.IsFlagged() && own.Family == "":
		own.Family = naming.Family
		own.Candidates = naming.Candidates
	}
	return own
}

// withMembers applies rule 5. Among equals the highest score wins, then a finding, and then the file itself.
func (c Case) withMembers(own Opinion) Decision {
	decision := Decision{Opinion: own}
	for i := range c.Members {
		member := &c.Members[i]
		order := cmp.Or(
			cmp.Compare(member.Verdict.Gravity(), decision.Verdict.Gravity()),
			compareScores(member.MalwareProbability, decision.Score),
			slice.CompareBools(len(member.Findings) > 0, len(decision.Findings) > 0),
		)
		// A mail whose program is on the allow list does hold code, so the list is its reason.
		isBetterReason := decision.Reason == HoldsNoCode && holdsAllowed(*member)
		if order > 0 || isBetterReason {
			decision = Decision{Opinion: inheritedFrom(member), Member: member}
		}
	}
	if decision.Abstains() {
		return Decision{Opinion: Opinion{Verdict: result.Unknown, Reason: NoMembers}}
	}
	if c.disagreesOnFamily(own, decision.Opinion) {
		decision.Family = ""
	}
	return decision
}

func inheritedFrom(member *result.Result) Opinion {
	return Opinion{
		Judge:      member.Judge,
		Verdict:    member.Verdict,
		Reason:     Inherited,
		Detail:     member.Reason,
		Family:     member.Family,
		Findings:   member.Findings,
		Score:      member.MalwareProbability,
		Candidates: member.Candidates,
	}
}

// disagreesOnFamily reports whether some part of the file has the decider's verdict, but not its family.
func (c Case) disagreesOnFamily(own, decider Opinion) bool {
	if own.Verdict == decider.Verdict && own.Family != decider.Family {
		return true
	}
	return slices.ContainsFunc(c.Members, func(member result.Result) bool {
		return member.Verdict == decider.Verdict && member.Family != decider.Family
	})
}

// compareScores puts a missing score before any other.
func compareScores(a, b *float64) int {
	if a == nil || b == nil {
		return slice.CompareBools(a != nil, b != nil)
	}
	return cmp.Compare(*a, *b)
}
