package archive

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A mail that is meant to pass scanners has its archive locked, and gives the password in its text.

const (
	// MaxGuessText is how much of a mail's text is looked at for passwords.
	MaxGuessText = 256 << 10
	maxGuesses   = 50
	maxGuessSize = 64
	// cueReach is how many words after one such as "password" are tried before all others.
	cueReach = 8
)

var (
	passwordCue = regexp.MustCompile(`(?i)pass|\bpwd?\b|\bpin\b|code|\bkey\b|kennwort|wachtwoord|contrase|clave|senha|has[łl]o|heslo|şifre|парол|密码|密碼|パスワード|비밀번호`)
	// markup lets a style run to the end of the text, or the end of each would be searched for anew.
	markup = regexp.MustCompile(`(?is)<style.*?(?:</style>|$)|<[a-z/!][^<>]*>`)
	// wordEnd is what follows a label, or a script that has no spaces, within one word.
	wordEnd = regexp.MustCompile(`[:=\x{80}-\x{10ffff}]([!-9;<>-~]+)[^ -~]*$`)
)

// GuessFrom has the words of a mail tried as passwords, before those of any mail around it, until done is called.
// text is called only if something is locked.
func (s *Session) GuessFrom(text func() string) (done func()) {
	outer := s.Guesses
	s.Guesses = sync.OnceValue(func() []string {
		words := likelyPasswords(text())
		if outer != nil {
			words = slices.Concat(words[:min(len(words), maxGuesses/2)], outer(), words)
		}
		return firstDistinct(words)
	})
	return func() { s.Guesses = outer }
}

// likelyPasswords lists a text's words: those that follow a cue, then those with a digit, then the others.
func likelyPasswords(text string) []string {
	if strings.Contains(text, "</") {
		text = html.UnescapeString(markup.ReplaceAllString(text, " "))
	}
	var cued, withDigit, others []string
	reach := 0
	for word := range strings.FieldsSeq(text) {
		if passwordCue.MatchString(word) {
			reach = 1 + cueReach
		}
		switch {
		case reach > 0:
			reach--
			cued = append(cued, spellings(word)...)
		case strings.ContainsFunc(word, unicode.IsDigit):
			withDigit = append(withDigit, spellings(word)...)
		default:
			others = append(others, spellings(word)...)
		}
	}
	return slices.Concat(cued, withDigit, others)
}

// spellings lists what a word may stand for, as the signs around it may or may not belong to the password.
func spellings(word string) []string {
	all := []string{word}
	if end := wordEnd.FindStringSubmatch(word); end != nil {
		all = append(all, end[1])
	}
	for _, spelling := range all {
		unquoted := strings.Trim(strings.TrimRight(spelling, ".,;"), `"'()[]<>*“”„‘’«»`)
		all = append(all, unquoted, strings.TrimFunc(spelling, unicode.IsPunct))
	}
	return all
}

func firstDistinct(words []string) (guesses []string) {
	for _, word := range words {
		isWanted := word != "" && len(word) <= maxGuessSize && len(guesses) < maxGuesses
		if isWanted && !slices.Contains(guesses, word) {
			guesses = append(guesses, word)
		}
	}
	return guesses
}
