package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// Classes is Count for a noun whose plural is not regular.
func Classes(n int) string {
	if n == 1 {
		return "1 class"
	}
	return strconv.Itoa(n) + " classes"
}

var (
	// addressStart matches a URL, a share or a bare www name, up to the end of its host.
	addressStart = regexp.MustCompile(`(?i)([a-z]{2,}:[/\\]{2,}|\\\\|\bwww\.)(://|[^\s/\\])*`)
	webScheme    = regexp.MustCompile(`(?i)(http|ftp)s?:`)
	defangScheme = strings.NewReplacer("t", "x", "T", "X")
)

// Defang writes each address in a text as in hxxp://example[.]com/, so that no terminal, chat or ticket makes a link of it.
func Defang(text string) string {
	text = addressStart.ReplaceAllStringFunc(text, func(start string) string { return strings.ReplaceAll(start, ".", "[.]") })
	return webScheme.ReplaceAllStringFunc(text, defangScheme.Replace)
}

// Signer says who signed a file, and how far to believe it. It is empty for an unsigned file.
// The state comes first, where no name can pass for it.
func Signer(f result.Facts) string {
	name := cmp.Or(f.Signer, "nobody named")
	switch {
	case f.Signature == result.Trusted:
		return "trusted, by " + name
	case f.Signature != result.Unsigned:
		return fmt.Sprintf("%s, claims to be by %s", f.Signature, name)
	case f.Signer != "": // as in an APK
		return "not checked, claims to be by " + name
	}
	return ""
}

// Threshold is result.FormatScore, but shows a small one as more than 0.00.
func Threshold(score float64) string {
	if score < 0.01 {
		return strconv.FormatFloat(score, 'g', 1, 64)
	}
	return result.FormatScore(score)
}

// LeftOut says which bytes of a file a model did not see. It is empty if there are none.
func LeftOut(gaps []result.Gap) string {
	const mostNamed = 5
	if len(gaps) == 0 {
		return ""
	}
	var total int64
	var spans []string
	for _, gap := range gaps {
		total += gap.End - gap.Start
		spans = append(spans, fmt.Sprintf("0x%X up to 0x%X", gap.Start, gap.End))
	}
	if len(spans) > mostNamed {
		spans = append(spans[:mostNamed], "and more")
	}
	return fmt.Sprintf("%s of padding, attached data or an untrusted signature (%s)", Count(int(total), "byte"), strings.Join(spans, ", "))
}
