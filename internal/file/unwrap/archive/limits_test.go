package archive

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func TestMeterStopsAtTheExpansionLimit(t *testing.T) {
	m := &Meter{Session: &Session{Usage: Usage{Expansion: MaxExpansion - 100}}, R: bytes.NewReader(make([]byte, 101))}
	if _, err := io.ReadAll(m); !errors.Is(err, ErrExpansion) {
		t.Errorf("got %v", err)
	}
}
