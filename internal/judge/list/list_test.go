package list

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

func opinionOn(t *testing.T, content, publisher string, entries ...input.ListEntry) judge.Opinion {
	t.Helper()
	j, err := New(entries)
	if err != nil {
		t.Fatal(err)
	}
	sample := &source.Sample{Data: []byte(content), Size: int64(len(content)), SHA256: sha256.Sum256([]byte(content))}
	opinion, err := j.Judge(t.Context(), &judge.File{Sample: sample, Publisher: publisher})
	if err != nil {
		t.Fatal(err)
	}
	return opinion
}

func TestDenyBeatsAllowByAnyHashAndInAnyOrder(t *testing.T) {
	const content = "some words"
	md5Sum, sha1Sum, sha256Sum := md5.Sum([]byte(content)), sha1.Sum([]byte(content)), sha256.Sum256([]byte(content))
	hashes := [][]byte{md5Sum[:], sha1Sum[:], sha256Sum[:]}
	for _, allowedHash := range hashes {
		allow := input.ListEntry{Hash: allowedHash}
		if got := opinionOn(t, content, "", allow); got.Verdict != result.Benign {
			t.Errorf("%x alone: got %+v", allowedHash, got)
		}
		if got := opinionOn(t, "other words", "", allow); !got.Abstains() {
			t.Errorf("another file: got %+v", got)
		}
		for _, deniedHash := range hashes {
			deny := input.ListEntry{Hash: deniedHash, Deny: true, Family: "Leek"}
			for _, entries := range [][]input.ListEntry{{allow, deny}, {deny, allow}, {deny, {Publisher: "Example"}}} {
				if got := opinionOn(t, content, "Example", entries...); got.Verdict != result.Malicious || got.Family != "Leek" {
					t.Errorf("%v: got %+v", entries, got)
				}
			}
		}
	}
}

func TestAPublisherClearsOnlyWhatItSigned(t *testing.T) {
	for publisher, want := range map[string]result.Verdict{"Example Ltd": result.Benign, "Example Ltd 2": "", "": ""} {
		if got := opinionOn(t, "MZ", publisher, input.ListEntry{Publisher: "example ltd"}); got.Verdict != want {
			t.Errorf("%q: got %+v", publisher, got)
		}
	}
}

func TestTheEICARTestFile(t *testing.T) {
	// It is spelt backwards here, so that no scanner flags this file.
	letters := []byte(`*H+H$!ELIF-TSET-SURIVITNA-DRADNATS-RACIE$}7)CC7)^P(45XZP\4[PA@%P!O5X`)
	slices.Reverse(letters)
	text := string(letters)
	for content, want := range map[string]result.Verdict{
		text:                           result.Malicious,
		text + "\r\n":                  result.Malicious,
		text + strings.Repeat(" ", 60): result.Malicious,
		text + strings.Repeat(" ", 61): "",
		text + " is the test string":   "",
		" " + text:                     "",
	} {
		if got := opinionOn(t, content, ""); got.Verdict != want {
			t.Errorf("%d bytes: got %+v", len(content), got)
		}
	}
}

func TestAPublisherCannotBeDenied(t *testing.T) {
	if _, err := New([]input.ListEntry{{Publisher: "Example", Deny: true}}); err == nil {
		t.Error("the entry was taken, and would allow that publisher")
	}
}

func TestTheFirstFamilyOfADeniedHashStays(t *testing.T) {
	sum := sha256.Sum256([]byte("words"))
	denied := func(family string) input.ListEntry { return input.ListEntry{Hash: sum[:], Deny: true, Family: family} }
	got := opinionOn(t, "words", "", denied(""), input.ListEntry{Hash: sum[:]})
	if got.Verdict != result.Malicious {
		t.Errorf("an entry that allows replaced one with no family: got %+v", got)
	}
	got = opinionOn(t, "words", "", denied(""), denied("Leek"), denied("Kale"), denied(""))
	if got.Family != "Leek" {
		t.Errorf("got %+v", got)
	}
}

func TestTheStartOfAFileDoesNotPassForAnAllowedOne(t *testing.T) {
	start := []byte("the allowed file")
	md5Sum, sha1Sum := md5.Sum(start), sha1.Sum(start)
	j, err := New([]input.ListEntry{{Hash: md5Sum[:]}, {Hash: sha1Sum[:]}, {Hash: make([]byte, sha256.Size)}})
	if err != nil {
		t.Fatal(err)
	}
	for name, sample := range map[string]source.Sample{
		"a longer file":       {Data: start, Size: 1 << 20, SHA256: [sha256.Size]byte{1}},
		"a file with no hash": {Data: start, Size: int64(len(start))},
	} {
		if got, _ := j.Judge(t.Context(), &judge.File{Sample: &sample}); !got.Abstains() {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
