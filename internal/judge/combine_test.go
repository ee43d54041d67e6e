package judge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
	"github.com/malgrain/malgrain/result"
)

var (
	denied     = Opinion{Verdict: result.Malicious, Reason: Denied}
	allowed    = Opinion{Verdict: result.Benign, Reason: Allowed}
	passive    = Opinion{Verdict: result.Benign, Reason: HoldsNoCode}
	macro      = Opinion{Verdict: result.Unknown, Reason: Found, Findings: []result.Finding{{Name: result.Macro}}}
	disguised  = Opinion{Verdict: result.Suspicious, Reason: Found, Findings: []result.Finding{{Name: result.DisguisedName}}}
	low        = Opinion{Verdict: result.Benign, Reason: LowScore, Score: new(0.01)}
	lowButTiny = Opinion{Verdict: result.Benign, Reason: LowScore, Score: new(0.0), Caveat: result.Tiny}
	middling   = Opinion{Verdict: result.Unknown, Reason: MiddlingScore, Score: new(0.5)}
	high       = Opinion{Verdict: result.Malicious, Reason: HighScore, Score: new(0.999)}
	named      = Opinion{Verdict: result.Malicious, Reason: HighScore, Score: new(0.95), Family: "Leek"}
	resembles  = Opinion{Verdict: result.Suspicious, Reason: ResemblesFamily, Family: "Kale"}
	nearCopy   = Opinion{Verdict: result.Malicious, Reason: NearCopy, Family: "Kale"}
	unfamiliar = Opinion{Reason: Unfamiliar, Caveat: result.Tiny}
	uncovered  = Opinion{Reason: Uncovered}
	failed     = Opinion{Verdict: result.Error, Reason: Failed}
)

func of(opinions ...Opinion) Case { return Case{Opinions: opinions} }

func (c Case) with(caveat result.Caveat) Case {
	c.Caveat = caveat
	return c
}

func (c Case) holding(members ...result.Result) Case {
	c.Members = members
	c.IsContainer = len(c.Opinions) == 0
	return c
}

func member(path string, o Opinion) result.Result {
	return result.Result{Path: path, Verdict: o.Verdict, Family: o.Family, MalwareProbability: o.Score, Findings: o.Findings, Denied: o.Reason == Denied}
}

func TestCombine(t *testing.T) {
	higher := Opinion{Verdict: result.Unknown, Reason: MiddlingScore, Score: new(0.93)}
	for _, c := range []struct {
		name    string
		given   Case
		verdict result.Verdict
		reason  Reason
		family  string
		member  string
	}{
		{"1: allow beats a model", of(allowed, high), result.Benign, Allowed, "", ""},
		{"1: allow beats a caveat, an error and the members", of(failed, allowed).with(result.NotOpened).holding(member("a", high)), result.Benign, Allowed, "", ""},
		{"1: deny beats a model", of(denied, named), result.Malicious, Denied, "", ""},
		{"1: a denied member beats an allowed archive", of(allowed).holding(result.Result{Path: "z", Verdict: result.Malicious, Members: []result.Result{member("a", denied)}}), result.Malicious, Inherited, "", "z"},
		{"1: a denied archive speaks before its denied member", of(denied).holding(member("a", Opinion{Verdict: result.Malicious, Reason: Denied, Family: "Leek"})), result.Malicious, Denied, "", ""},
		{"1: a publisher beats a model", of(Opinion{Verdict: result.Benign, Reason: TrustedPublisher}, high), result.Benign, TrustedPublisher, "", ""},
		{"1: the test file beats a model", of(Opinion{Verdict: result.Malicious, Reason: TestFile}, named), result.Malicious, TestFile, "", ""},

		{"2: the gravest stands", of(low, high, middling), result.Malicious, HighScore, "", ""},
		{"2: suspicious beats benign", of(disguised, low), result.Suspicious, Found, "", ""},
		{"2: suspicious beats an error", of(failed, disguised), result.Suspicious, Found, "", ""},
		{"2: an error beats benign", of(failed, low), result.Error, Failed, "", ""},
		{"2: a mild finding rules out benign", of(macro, low), result.Unknown, Found, "", ""},
		{"2: a finding says more than a score", of(middling, macro), result.Unknown, Found, "", ""},
		{"2: a name says more than a score", of(high, named), result.Malicious, HighScore, "Leek", ""},
		{"2: an abstention does not count", of(unfamiliar, low), result.Benign, LowScore, "", ""},
		{"2: all abstain", of(Abstain(NothingFound), unfamiliar), result.Unknown, Unfamiliar, "", ""},
		{"2: none covers it", of(Abstain(NothingFound), uncovered), result.Unknown, Uncovered, "", ""},

		{"3: the file's caveat", of(passive).with(result.Unexplained), result.Unknown, BenignButForCaveat, "", ""},
		{"3: any judge's caveat", of(low, lowButTiny), result.Unknown, BenignButForCaveat, "", ""},
		{"3: a caveat hides no malware", of(high).with(result.NotOpened), result.Malicious, HighScore, "", ""},
		{"3: a container's caveat", of().with(result.NotOpened).holding(member("a", low)), result.Unknown, HasCaveat, "", ""},
		{"3: a fragment is not convicted", Case{Opinions: []Opinion{high}, IsFragment: true}, result.Suspicious, HighScoreOfFragment, "", ""},
		{"3: being a fragment flags nothing", Case{Opinions: []Opinion{middling}, IsFragment: true}, result.Unknown, MiddlingScore, "", ""},

		{"4: it names another's malicious", of(high, resembles), result.Malicious, HighScore, "Kale", ""},
		{"4: it renames nothing", of(named, resembles), result.Malicious, HighScore, "Leek", ""},
		{"4: it raises unknown", of(middling, resembles), result.Suspicious, ResemblesFamily, "Kale", ""},
		{"4: alone", of(resembles), result.Suspicious, ResemblesFamily, "Kale", ""},
		{"4: it leaves benign alone", of(resembles, low), result.Benign, LowScore, "", ""},
		{"4: a near-copy convicts", of(nearCopy, low), result.Malicious, NearCopy, "Kale", ""},

		{"5: the gravest member", of().holding(member("a", low), member("b", named), member("c", middling)), result.Malicious, Inherited, "Leek", "b"},
		{"5: the highest score of equals", of().holding(member("text", Opinion{Verdict: result.Unknown}), member("a", middling), member("b", higher)), result.Unknown, Inherited, "", "b"},
		{"5: a finding before nothing", of().holding(member("text", Opinion{Verdict: result.Unknown}), member("a", macro)), result.Unknown, Inherited, "", "a"},
		{"5: the file itself before an equal", of(passive).holding(member("a", passive)), result.Benign, HoldsNoCode, "", ""},
		{"5: the file itself, if graver", of(disguised).holding(member("a", low)), result.Suspicious, Found, "", ""},
		{"5: members do not clear a program", of(uncovered).holding(member("a", low)), result.Unknown, Uncovered, "", ""},
		{"5: members that disagree on the family", of().holding(member("a", named), member("b", nearCopy)), result.Malicious, Inherited, "", "a"},
		{"5: no members", of().holding(), result.Unknown, NoMembers, "", ""},
		{"5: an allowed program speaks for its mail", of(passive).holding(result.Result{Path: "a", Verdict: result.Benign, Allowed: true}), result.Benign, Inherited, "", "a"},
		{"5: an allowed member does not clear the rest", of(high).holding(result.Result{Path: "a", Verdict: result.Benign, Allowed: true}), result.Malicious, HighScore, "", ""},
	} {
		got := Combine(c.given)
		decider := ""
		if got.Member != nil {
			decider = got.Member.Path
		}
		if got.Verdict != c.verdict || got.Reason != c.reason || got.Family != c.family || decider != c.member {
			t.Errorf("%s: got %s, reason %d, family %q, member %q", c.name, got.Verdict, got.Reason, got.Family, decider)
		}
	}
}

func TestTheOrderOfJudgesNeverChangesAVerdict(t *testing.T) {
	all := []Opinion{passive, macro, disguised, low, lowButTiny, middling, high, named, resembles, nearCopy, unfamiliar, uncovered, failed}
	rapid.Check(t, func(rt *rapid.T) {
		opinions := rapid.SliceOfN(rapid.SampledFrom(all), 1, 5).Draw(rt, "opinions")
		forwards := Combine(of(opinions...))
		slices.Reverse(opinions)
		if backwards := Combine(of(opinions...)); forwards.Verdict != backwards.Verdict || forwards.Verdict == "" {
			rt.Fatalf("%q, and then %q", forwards.Verdict, backwards.Verdict)
		}
	})
}

func TestEveryReasonHasWords(t *testing.T) {
	for reason := Uncovered; reason <= ResemblesNoFamily; reason++ {
		o := Opinion{Reason: reason, Detail: "detail", Score: new(0.5), Caveat: result.Tiny, Findings: macro.Findings}
		if o.Words() == "" {
			t.Errorf("reason %d has none", reason)
		}
	}
}
