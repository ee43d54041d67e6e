package pdf

import (
	"errors"
	"fmt"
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

func objectStream(first int, entries, content string) string {
	return fmt.Sprintf("1 0 obj<</First %d%s/Length %d>>stream\n%s\nendstream endobj\n", first, entries, len(content), content)
}

func TestWhatIsNotUnderstoodIsNoted(t *testing.T) {
	for body, want := range map[string]error{
		"1 0 obj<</A[1]/B/Launch>>endobj 2 0 obj/Name endobj": nil,
		objectStream(4, "", "7 0 null"):                       nil,

		"1 0 obj<</A[1>>]endobj": errMalformed,
		"1 0 obj" + strings.Repeat("[", 99) + strings.Repeat("]", 99): errMalformed,
		"%" + strings.Repeat("a", 2*maxComment):                       errStray,

		objectStream(0, "", "7 0 null"):                          errMalformed,
		objectStream(9, "", "7 0 null"):                          errMalformed,
		objectStream(4, "", "7 9 null"):                          errMalformed,
		objectStream(4, "", "7 0 ]"):                             errMalformed,
		objectStream(4, "", "x 0 null"):                          errMalformed,
		objectStream(4, "", "7 x null"):                          errMalformed,
		objectStream(4, "/Filter/FlateDecode", "xx\xff\xff\xff"): errDamagedStream,
	} {
		document, err := Open(t.Context(), []byte("%PDF-1.7\n"+body+"\n%%EOF"), nil)
		if err != nil || !errors.Is(document.Unread, want) {
			t.Errorf("%.80q: %v, %v", body, document.Unread, err)
		}
	}
}

func TestAFileThatIsCutAnywhereIsNotUnderstood(t *testing.T) {
	const whole = "%PDF-1.7\n1 0 obj<</A<41>/B(\\()/C 2 0 R>>endobj 2 0 obj<</Length 1>>stream\na\nendstream endobj\n%%EOF"
	for size := range len(whole) {
		if document, _ := Open(t.Context(), []byte(whole[:size]), nil); document.Unread == nil {
			t.Errorf("%q is understood", whole[:size])
		}
	}
}

func TestAHandlerWithShortEntriesStaysLocked(t *testing.T) {
	long := "(" + strings.Repeat("a", 48) + ")"
	for _, entries := range []string{"/R 3/O()/U" + long, "/R 3/U()/O" + long, "/R 6/U()/UE" + long, "/R 6/UE()/U" + long} {
		_, err := Open(t.Context(), []byte("%PDF-1.7\ntrailer<</Encrypt<<"+entries+">>>>\n%%EOF"), nil)
		if !errors.Is(err, ErrEncrypted) {
			t.Errorf("%s: %v", entries, err)
		}
	}
}

func TestFiltersStopAtTheLimit(t *testing.T) {
	for filter, data := range map[string]string{"RunLengthDecode": "\x81a\x81a", "ASCII85Decode": strings.Repeat("z", 99)} {
		got, err := new(Document).undo(filter, object{}, nil, []byte(data), 200)
		if len(got) != 200 || !errors.Is(err, ErrStreamSize) {
			t.Errorf("%s: %d bytes, %v", filter, len(got), err)
		}
	}
}

func TestAnUnsoundPredictorIsRefused(t *testing.T) {
	for _, parameters := range []string{"/Columns -1", "/Colors 33", "/Columns 2000000", "/Columns 1000000/Colors 32"} {
		d := Document{work: workAllowance}
		if _, err := d.undoPredictor(object{value: value("<</Predictor 12" + parameters + ">>")}, []byte("Hello")); !errors.Is(err, errPredictor) {
			t.Errorf("%s: %v", parameters, err)
		}
	}
}

func TestEscapes(t *testing.T) {
	for written, want := range map[string]string{
		`(\141\0611\n\q\()`:    "a11\nq(",
		"(a\\\r\nb\\\nc\\\rd)": "abcd",
		`<6 1 7>`:              "ap",
		`<feff00e9>`:           "é",
	} {
		if got := textOf(value(written).bytes()); got != want {
			t.Errorf("%q is the text %q", written, got)
		}
	}
	for written, want := range map[string]string{"/#4aS": "JS", "/a41#4": "a41#4", "/#4x#x4": "#4x#x4"} {
		if got := value(written).name(); got != want {
			t.Errorf("%q is the name %q", written, got)
		}
	}
}

func TestOddEntriesOfAStream(t *testing.T) {
	const twoValues = "2 0 obj/AHx endobj 2 0 obj null endobj\n"
	for entries, want := range map[string]error{
		"/Length -1/Filter/AHx":                                 nil,
		"/Length 999/Filter[/AHx/DCT/Odd]":                      nil,
		"/Filter[2 0 R]":                                        errUnsure,
		"/Filter/AHx/DecodeParms 2 0 R":                         errUnsure,
		"/Filter[" + strings.Repeat("/AHx", maxFilters+1) + "]": errFilters,
	} {
		document, _ := Open(t.Context(), []byte("%PDF-1.7\n"+twoValues+"1 0 obj<<"+entries+">>stream\n61\nendstream"), nil)
		if got, err := document.Streams[0].Decode(nil, 99); !errors.Is(err, want) || err == nil && string(got) != "a" {
			t.Errorf("%s: %q, %v", entries, got, err)
		}
	}
}
