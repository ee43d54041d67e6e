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

func TestPredictors(t *testing.T) {
	for _, c := range []struct{ parameters, stored, want string }{
		{"/Predictor 2/Columns 3", "\x01\x01\x01\x05\x01", "\x01\x02\x03\x05\x06"},
		{"/Predictor 15/Columns 2/Colors 2", "\x01\x01\x02\x01\x01" + "\x02\x01\x01\x01\x01", "\x01\x02\x02\x03" + "\x02\x03\x03\x04"},
		{"/Predictor 15/Columns 2", "\x00\x02\x04" + "\x03\x01\x01" + "\x04\x01\x01" + "\x09\x07", "\x02\x04" + "\x02\x04" + "\x03\x05" + "\x07"},
		{"/Predictor 15/Columns 9/Colors 3", "\x01\x01\x02\x03\x01", "\x01\x02\x03\x02"},
		{"/Predictor 15/Colors 3", "\x04", ""},
		{"/Predictor 15/Columns 3/BitsPerComponent 4/Colors 5", "\x01\x01\x02\x03\x01\x01\x01\x01\x01", "\x01\x02\x03\x02\x03\x04\x03\x04"},
	} {
		d := Document{work: workAllowance}
		got, err := d.undoPredictor(object{value: value("<<" + c.parameters + ">>")}, []byte(c.stored))
		if err != nil || string(got) != c.want {
			t.Errorf("%s: %x, %v", c.parameters, got, err)
		}
	}
}

func TestSpacesThatStreamsShareCountAsWork(t *testing.T) {
	file := "%PDF-1.7\n" + strings.Repeat("1 0 obj %", 100) + "\n<</Length 0>>stream" + strings.Repeat(" ", 1<<20) + "\nendstream"
	if _, err := Open(t.Context(), []byte(file), nil); !errors.Is(err, ErrLimit) {
		t.Error(err)
	}
}
