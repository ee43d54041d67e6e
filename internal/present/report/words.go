package report

import (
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
	switch {
	case f.Signer == "":
		return string(f.Signature)
	case f.Signature == result.Trusted:
		return "trusted, by " + f.Signer
	case f.Signature == result.Unsigned: // as in an APK
		return "not checked, claims to be by " + f.Signer
	}
	return fmt.Sprintf("%s, claims to be by %s", f.Signature, f.Signer)
}

// Threshold is result.FormatScore, but shows a small one as more than 0.00.
func Threshold(score float64) string {
	if score < 0.01 {
		return strconv.FormatFloat(score, 'g', 1, 64)
	}
	return result.FormatScore(score)
}

// LeftOut says which bytes of a file a model did not see. It is empty if there are none.
func LeftOut(f result.Figures) string {
	const mostNamed = 5
	if len(f.LeftOut) == 0 {
		return ""
	}
	var total int64
	var spans []string
	for _, gap := range f.LeftOut {
		total += gap.End - gap.Start
		spans = append(spans, fmt.Sprintf("0x%X up to 0x%X", gap.Start, gap.End))
	}
	if len(spans) > mostNamed {
		spans = append(spans[:mostNamed], "and more")
	}
	what := "padding or attached data"
	if f.Facts != nil && (f.Facts.Signature == result.Untrusted || f.Facts.Signature == result.Broken) {
		what += ", such as a signature that does not hold"
	}
	return fmt.Sprintf("%s of %s (%s)", Count(int(total), "byte"), what, strings.Join(spans, ", "))
}
