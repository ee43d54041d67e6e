package archive

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestMeterStopsAtTheExpansionLimit(t *testing.T) {
	m := &Meter{Session: &Session{Usage: Usage{Expansion: MaxExpansion - 100}}, R: bytes.NewReader(make([]byte, 101))}
	if _, err := io.ReadAll(m); !errors.Is(err, ErrExpansion) {
		t.Errorf("got %v", err)
	}
}

func TestGuessingIsBounded(t *testing.T) {
	a := &Archive{Session: new(Session)}
	done := a.GuessFrom(func() string { return "one two" })
	for range 2 * maxGuessing { // a guess that goes on working costs no more
		a.Candidates()
		a.Unlocked("two")
	}
	offers := 0
	for slices.Contains(a.Candidates(), "one") && offers <= maxGuessing {
		offers++
	}
	if offers != maxGuessing-1 || a.Candidates()[0] != "two" {
		t.Errorf("offered %d more times, and then %q", offers, a.Candidates())
	}
	done()
	if a.Guesses != nil {
		t.Error("the words outlast their mail")
	}
}

// A search for the end of each style would take minutes.
func TestStylesThatNeverEnd(t *testing.T) {
	text := "<p>one</p>" + strings.Repeat("<style>two", MaxGuessText/10)
	if got := firstDistinct(likelyPasswords(text)); !slices.Equal(got, []string{"one"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheRestOfALongNameIsUnexplained(t *testing.T) {
	var name string
	a := &Archive{Session: &Session{Context: t.Context()}, Visit: func(m Member) { name = m.Name }}
	err := a.Emit(Member{Name: strings.Repeat("n", MaxNameLength+100)})
	if err != nil || len(name) != MaxNameLength || a.Unplaced != 100 {
		t.Errorf("a name of %d bytes, and %d unexplained: %v", len(name), a.Unplaced, err)
	}
}
