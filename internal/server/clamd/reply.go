package clamd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/report"
)

// These keep a reply within clamdscan's buffer, which holds a path and 1 KiB.
const (
	maxPathInReply = 4096
	maxNoteInReply = 256
)

// An outcome is the word that a reply ends with.
type outcome string

const (
	clean  outcome = "OK"
	found  outcome = "FOUND"
	failed outcome = "ERROR"
)

// A reply is one line, without its session number and terminator.
type reply struct {
	text    string
	outcome outcome
}

func cleanReply(path string) reply { return reply{oneLine(path) + ": OK", clean} }

// errorReply keeps a reason, which may quote a member's name, from misleading a client:
// clamdscan splits a reply at its last colon, and others look for OK or FOUND anywhere in it.
func errorReply(path, reason string) reply {
	reason = keywordEscaper.Replace(report.Safe(reason))
	if len(reason) > maxNoteInReply { // the cause comes last
		reason = "..." + strings.ToValidUTF8(reason[len(reason)-maxNoteInReply:], "")
	}
	return reply{oneLine(path) + ": " + reason + " ERROR", failed}
}

var keywordEscaper = strings.NewReplacer(":", " -", "OK", "ok", "FOUND", "found")

// oneLine escapes control characters and nothing else, as clients move and remove files by the path in a reply.
func oneLine(path string) string {
	var line []byte
	for _, b := range []byte(path) {
		if b < ' ' || b == 0x7f {
			line = fmt.Appendf(line, `\x%02x`, b)
		} else {
			line = append(line, b)
		}
	}
	return string(line[:min(len(line), maxPathInReply)])
}

// verdictReplies returns one reply for a result or, with allMatches, one for each different finding in it.
func verdictReplies(result malgrain.Result, flagUnknown, allMatches bool) []reply {
	var names []string
	unknown := result.Verdict == malgrain.Unknown
	for r := range result.All() {
		unknown = unknown || r.Verdict == malgrain.Unknown
		if allMatches && r.Family != "" && !slices.Contains(names, r.Family) {
			names = append(names, r.Family)
		}
	}
	switch {
	case len(names) > 0:
	case result.Family != "":
		names = []string{result.Family}
	case result.Verdict == malgrain.Malicious:
		names = []string{"Malicious"}
	case unknown && flagUnknown:
		names = []string{"Unknown"}
	case result.Verdict == malgrain.Benign || result.Verdict == malgrain.Unknown:
		return []reply{cleanReply(result.Path)}
	default:
		return []reply{errorReply(result.Path, result.Reason)}
	}
	replies := make([]reply, len(names))
	for i, name := range names {
		replies[i] = reply{oneLine(result.Path) + ": " + signatureName(name) + " FOUND", found}
	}
	return replies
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
