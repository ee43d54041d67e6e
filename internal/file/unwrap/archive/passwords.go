package archive

import (
	"slices"
)

// DefaultPassword is the one by which analysts share samples. It is always tried.
const DefaultPassword = "infected"

// The limits on stretching a password into keys.
const (
	MaxKeyPower  = 24      // 7-Zip itself writes 19, and reads no more than this
	maxKeyRounds = 1 << 27 // over all the keys of one password in a top-level archive
)

// Candidates lists the passwords to try, the likeliest first.
func (s *Session) Candidates() []string {
	all := append([]string{DefaultPassword}, s.Passwords...)
	if i := slices.Index(all, s.LastPassword); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	return all
}

// A KeyRecipe says how a key is derived, in 2^Power rounds.
type KeyRecipe struct {
	Password, Salt string
	Power          byte
}

// AdmitKey counts a key's rounds toward the limits, or reports that they would pass one.
func (s *Session) AdmitKey(recipe KeyRecipe) bool {
	if recipe.Power > MaxKeyPower || s.keyRounds[recipe.Password]+1<<recipe.Power > maxKeyRounds {
		return false
	}
	if s.keyRounds == nil {
		s.keyRounds = map[string]int{}
	}
	s.keyRounds[recipe.Password] += 1 << recipe.Power
	return true
}
