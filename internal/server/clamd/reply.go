package clamd

import (
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/internal/present/report"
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

func foundReply(path, name string) reply { return reply{oneLine(path) + ": " + name + " FOUND", found} }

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
