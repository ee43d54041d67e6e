package archive

import "slices"

// DefaultPassword is the one by which analysts share samples. It is always tried.
const DefaultPassword = "infected"

const (
	// MaxKeyPower bounds the rounds of one key. 7-Zip itself writes 19, and reads no more than this.
	MaxKeyPower = 24
	// maxKeyRounds counts over all the keys of one password in a top-level archive, or of all guesses together.
	maxKeyRounds = 1 << 27
	// maxGuessing is for how many members of a top-level archive the words of a mail are tried.
	maxGuessing = 8
)

// A keyring is what a session knows of passwords.
type keyring struct {
	LastPassword string                 // the last one that worked
	Keys         map[KeyRecipe][32]byte // those that 7z has derived
	// Guesses lists the words of the mail that is being read, if one is. GuessFrom sets it.
	Guesses func() []string

	guessing  int            // how often they were offered and may have been needed
	offered   bool           // whether they were, the last time
	keyRounds map[string]int // by password; those of guesses under ""
}

// Candidates lists the passwords to try, the likeliest first. Call Unlocked with the one that works.
func (s *Session) Candidates() []string {
	all := append([]string{DefaultPassword}, s.Passwords...)
	s.offered = s.Guesses != nil && s.guessing < maxGuessing
	if s.offered {
		s.guessing++
		all = append(all, s.Guesses()...)
	}
	if s.LastPassword == "" {
		return all
	}
	all = slices.DeleteFunc(all, func(password string) bool { return password == s.LastPassword })
	return slices.Insert(all, 0, s.LastPassword)
}

// Unlocked takes the one of Candidates that opened a part of the archive.
func (a *Archive) Unlocked(password string) {
	wasGuessed := password != a.LastPassword && a.isGuess(password)
	if a.offered && !wasGuessed {
		a.guessing--
	}
	a.offered = false
	a.LastPassword = password
	a.Password = password
	if a.Guesses != nil && a.isGuess(password) && slices.Contains(a.Guesses(), password) {
		a.PasswordFromMail = true
	}
}

func (s *Session) isGuess(password string) bool {
	return password != DefaultPassword && !slices.Contains(s.Passwords, password)
}

// A KeyRecipe says how a key is derived, in 2^Power rounds.
type KeyRecipe struct {
	Password, Salt string
	Power          byte
}

// AdmitKey counts a key's rounds toward the limits, or reports that they would pass one.
func (s *Session) AdmitKey(recipe KeyRecipe) bool {
	account := recipe.Password
	if s.isGuess(account) {
		account = ""
	}
	if recipe.Power > MaxKeyPower || s.keyRounds[account]+1<<recipe.Power > maxKeyRounds {
		return false
	}
	if s.keyRounds == nil {
		s.keyRounds = map[string]int{}
	}
	s.keyRounds[account] += 1 << recipe.Power
	return true
}
