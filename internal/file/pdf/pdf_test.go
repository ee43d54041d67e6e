package pdf

import (
	"errors"
	"strings"
	"testing"
)

func TestTextThatActionsShareIsBounded(t *testing.T) {
	script := strings.Repeat("a", 2<<20)
	file := "%PDF-1.7\n1 0 obj(" + script + ")endobj\n2 0 obj[" + strings.Repeat("<</JS 1 0 R>>", 20) + "]endobj\n%%EOF"
	document, err := Open(t.Context(), []byte(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	held := 0
	for _, action := range document.Actions() {
		held += len(action.Target)
	}
	if held < len(script) || held > 3*len(script) || !errors.Is(document.Unread, ErrLimit) {
		t.Errorf("the actions hold %d bytes: %v", held, document.Unread)
	}
}
