package rule

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// YARA limits an identifier to 128 characters, and a text to a few thousand.
const (
	maxIdentifier = 100
	maxText       = 250
)

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

// Text returns the rules in YARA's language.
func Text(set *result.RuleSet) string {
	var out strings.Builder
	line := func(format string, values ...any) { fmt.Fprintf(&out, format+"\n", values...) }
	line("// Made by malgrain. Together, these rules match %d of %d members.", set.Members.Matched, set.Members.Of)
	line("// Of %d members that were set aside, rules made without them found %d.", set.SetAside.Of, set.SetAside.Matched)
	for i, r := range set.Rules {
		line("\nrule %s_%d\n{", identifier(set.Family), i+1) // with a number, it is no keyword
		line("    meta:")
		line("        family = %s", quote([]byte(set.Family[:min(len(set.Family), maxText)])))
		line("        hash = %q", r.Source)
		line("        members_matched = \"%d of %d\"", r.Members.Matched, r.Members.Of)
		line("        members_set_aside_matched = \"%d of %d\"", r.SetAside.Matched, r.SetAside.Of)
		line("        benign_matched = \"0 of %d\"", set.Harmless)
		line("        benign_set_aside_matched = \"0 of %d\"", set.HarmlessSetAside)
		line("    strings:")
		for n, s := range r.Strings {
			if slices.ContainsFunc(s, isUnprintable) {
				line("        $s%d = { % x }", n+1, s)
			} else {
				line("        $s%d = %s", n+1, quote(s))
			}
		}
		line("    condition:")
		line("        %d of them\n}", r.Needed)
	}
	return out.String()
}

// identifier keeps a name's letters and digits. Where that loses more than punctuation, a checksum tells names apart.
func identifier(name string) string {
	kept := strings.Trim(notInIdentifier.ReplaceAllString(name, "_"), "_")
	if kept == "" || kept[0] <= '9' {
		kept = "family_" + kept
	}
	if len(kept) > maxIdentifier || slices.ContainsFunc([]byte(name), isUnprintable) {
		kept = fmt.Sprintf("%.*s_%08x", maxIdentifier, kept, crc32.ChecksumIEEE([]byte(name)))
	}
	return kept
}

func isUnprintable(b byte) bool { return b < ' ' || b > '~' }

func quote(text []byte) string {
	quoted := []byte{'"'}
	for _, b := range text {
		switch {
		case b == '"' || b == '\\':
			quoted = append(quoted, '\\', b)
		case isUnprintable(b):
			quoted = fmt.Appendf(quoted, `\x%02x`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}
