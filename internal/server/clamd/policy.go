package clamd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
)

// An Action is the answer for a file whose content keeps it from being scanned.
type Action string

// The actions. The zero Action is Fail.
const (
	Fail Action = "error" // ERROR, on which a mail server tries again later
	Flag Action = "flag"  // FOUND, with a name that gives the cause
	Pass Action = "pass"  // OK
)

// A Policy turns five verdicts into clamd's three answers.
type Policy struct {
	// FlagSuspicious and FlagUnknown answer FOUND, not OK, for those verdicts.
	FlagSuspicious, FlagUnknown bool
	Unscannable                 Action
}

// replies returns one reply for a result or, with allMatches, one for each different finding in it.
func (p Policy) replies(result malgrain.Result, allMatches bool) []reply {
	heuristics, failure := p.unscanned(result)
	names := slices.Concat(p.signatures(result, allMatches), heuristics)
	isUnknown := func(r malgrain.Result) bool { return r.Verdict == malgrain.Unknown }
	if len(names) == 0 && p.FlagUnknown && result.Contains(isUnknown) {
		names = []string{signatureName("Unknown")}
	}
	switch {
	case len(names) > 0:
		if !allMatches {
			names = names[:1]
		}
		return slice.Map(names, func(name string) reply { return foundReply(result.Path, name) })
	case failure == nil:
		return []reply{cleanReply(result.Path)}
	case failure.Path == result.Path:
		return []reply{errorReply(result.Path, failure.Reason)}
	}
	member := strings.TrimPrefix(failure.Path, result.Path+"!/")
	return []reply{errorReply(result.Path, member+": "+failure.Reason)}
}

// signatures names what a result counts as found for.
func (p Policy) signatures(result malgrain.Result, allMatches bool) (names []string) {
	if result.Verdict == malgrain.Suspicious && p.FlagSuspicious {
		return []string{signatureName("Suspicious")}
	}
	if result.Verdict != malgrain.Malicious {
		return nil
	}
	for r := range result.All() {
		if allMatches && r.Verdict == malgrain.Malicious && r.Family != "" {
			names = appendNew(names, signatureName(r.Family))
		}
	}
	if names == nil {
		return []string{signatureName(cmp.Or(result.Family, "Malicious"))}
	}
	return names
}

// unscanned returns the names for what could not be scanned, and the first such failure that the policy does not cover.
func (p Policy) unscanned(result malgrain.Result) (heuristics []string, failure *malgrain.Result) {
	for r := range withFormats(result, "").All() {
		if r.Cause == "" && r.Verdict != malgrain.Error {
			continue
		}
		name := heuristicName(r)
		switch {
		case name != "" && p.Unscannable == Flag:
			heuristics = appendNew(heuristics, name)
		case name != "" && p.Unscannable == Pass:
		case failure == nil:
			failure = &r
		}
	}
	return heuristics, failure
}

// withFormats gives each encrypted member the format of the archive that encrypted it, and so the archives around it too.
func withFormats(r malgrain.Result, enclosing string) malgrain.Result {
	if r.Verdict != malgrain.Error && !r.Verdict.IsFlagged() {
		return r
	}
	r.Members = slice.Map(r.Members, func(m malgrain.Result) malgrain.Result { return withFormats(m, strings.ToLower(string(r.Type))) })
	if at := slices.IndexFunc(r.Members, func(m malgrain.Result) bool { return m.Cause == r.Cause }); at >= 0 {
		enclosing = r.Members[at].Format
	}
	r.Format = cmp.Or(r.Format, enclosing)
	return r
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// encryptedNames has ClamAV's word for each format that it reports as encrypted.
var encryptedNames = map[string]string{"zip": "Zip", "7z": "7Zip", "rar": "RAR", "pdf": "PDF"}

// heuristicName names an error's cause as ClamAV does, and is empty if the fault is not in the file's content.
// ClamAV reports neither a damaged archive nor one that it cannot unpack, so those names only follow its pattern.
func heuristicName(r malgrain.Result) string {
	switch r.Cause {
	case malgrain.Encrypted:
		return "Heuristics.Encrypted." + cmp.Or(encryptedNames[r.Format], "Archive")
	case malgrain.OverLimit:
		return "Heuristics.Limits.Exceeded"
	case malgrain.Damaged:
		return "Heuristics.Broken.Archive"
	case malgrain.Unsupported:
		return "Heuristics.Unsupported.Archive"
	default:
		return ""
	}
}

// signatureName spells a family with the characters of ClamAV's own names.
func signatureName(family string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, family)
	return "Malgrain." + name[:min(len(name), maxNoteInReply)]
}
