package scan

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipOf(members ...string) string { return string(specimen.Zip(members...)) }

// byWord is a model of text, whose verdict is the file's own content. It panics on "panic".
type byWord struct{}

func (byWord) Info() result.ModelInfo {
	return result.ModelInfo{Hash: "words", Layout: describe.DefaultLayout()}
}
func (m byWord) NewJudge(describe.Options) (judge.ModelJudge, error)        { return m, nil }
func (byWord) Name() string                                                 { return "words" }
func (byWord) Covers(t result.FileType) bool                                { return t == result.Text }
func (byWord) Explain(context.Context, *judge.File, *result.Evidence) error { return nil }

func (byWord) Judge(_ context.Context, file *judge.File) (judge.Opinion, error) {
	if string(file.Data) == "panic" {
		panic("on purpose")
	}
	return judge.Opinion{Verdict: result.Verdict(file.Data), Reason: judge.HighScore, Score: new(0.5)}, nil
}

func scanOf(t *testing.T, name, content string, o Options) result.Result {
	return must(New([]judge.Model{byWord{}}, o)).Scan(t.Context(), input.Item{Path: name, Data: []byte(content)})
}

func TestAContainerSpeaksForItsGravestMember(t *testing.T) {
	r := scanOf(t, "out.zip", zipOf("a", "benign", "in.zip", zipOf("b", "unknown", "c", "suspicious")), Options{})
	if r.Verdict != result.Suspicious || r.Judge != "words" || r.DecidedBy != "out.zip!/in.zip!/c" ||
		r.Reason != "out.zip!/in.zip!/c: score 0.50" || len(r.Opinions) != 1 || r.MalwareProbability == nil {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyFlaggedFilesGetTheOtherHashes(t *testing.T) {
	inner := zipOf("b", "malicious", "c", "benign")
	archive := zipOf("a", "benign", "clean.zip", zipOf("d", "benign"), "in.zip", inner, "e", "benign")
	for _, threads := range []int{1, 8} {
		whole := scanOf(t, "out.zip", archive, Options{Options: describe.Options{Threads: threads}})
		for r := range whole.All() {
			if r.Verdict.IsFlagged() != (r.MD5 != "" && r.SHA1 != "") {
				t.Errorf("%d threads: got %+v", threads, r)
			}
		}
		if want := fmt.Sprintf("%x", md5.Sum([]byte(archive))); whole.MD5 != want {
			t.Errorf("%d threads: got %s, want %s", threads, whole.MD5, want)
		}
	}
}

func TestAContainerHasOneFindingOfEachName(t *testing.T) {
	program := string(specimen.New(specimen.Benign, 1))
	r := scanOf(t, "a.zip", zipOf("a.pdf.exe", program, "b.pdf.exe", program), Options{})
	if r.Verdict != result.Suspicious || len(r.Findings) != 1 || r.Findings[0].Name != result.DisguisedName {
		t.Errorf("got %+v", r)
	}
}

func TestAPanicIsOneFilesError(t *testing.T) {
	r := scanOf(t, "a.zip", zipOf("a", "panic", "b", "benign"), Options{})
	if r.Verdict != result.Error || r.Cause != result.Unreadable || !strings.Contains(r.Reason, "on purpose") || r.Members[1].Verdict != result.Benign {
		t.Errorf("got %+v", r)
	}
}

func TestStrayBytesRuleOutBenign(t *testing.T) {
	r := scanOf(t, "a.zip", zipOf("a", "benign")+"stray bytes", Options{})
	if r.Verdict != result.Unknown || len(r.Warnings) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestAnAllowedArchiveLosesItsMembersAndItsFailure(t *testing.T) {
	archive := zipOf("a", "malicious", "b", "panic")
	sum := sha256.Sum256([]byte(archive))
	r := scanOf(t, "a.zip", archive, Options{Lists: []input.ListEntry{{Hash: sum[:]}}})
	if r.Verdict != result.Benign || !r.Allowed || r.Members != nil || r.Cause != "" {
		t.Errorf("got %+v", r)
	}
}

func TestAFileThatWasNotReadInFullIsAnErrorWithItsCause(t *testing.T) {
	scanner := must(New([]judge.Model{byWord{}}, Options{}))
	for failure, want := range map[error]result.Cause{
		unwrap.ErrPassword:    result.Encrypted,
		unwrap.ErrDamaged:     result.Damaged,
		unwrap.ErrLimit:       result.OverLimit,
		unwrap.ErrTooLarge:    result.OverLimit,
		unwrap.ErrUnsupported: result.Unsupported,
		io.ErrClosedPipe:      result.Unreadable,
	} {
		r := scanner.Scan(t.Context(), input.Item{Path: "a", Err: failure})
		if r.Verdict != result.Error || r.Cause != want || r.SHA256 != "" {
			t.Errorf("%v: got %+v", failure, r)
		}
	}
}

func TestDamageIsToldBesideAGraverVerdict(t *testing.T) {
	for content, want := range map[string]result.Verdict{"benign": result.Error, "malicious": result.Malicious} {
		archive := zipOf("a", content)
		r := scanOf(t, "a.zip", archive[:len(archive)-10], Options{})
		isWarned := strings.Contains(strings.Join(r.Warnings, ""), "unreadable")
		if r.Verdict != want || r.Cause != result.Damaged || isWarned != (want == result.Malicious) {
			t.Errorf("%s: got %+v", content, r)
		}
	}
}

func TestOnlyAListAllowsOrDenies(t *testing.T) {
	allowed, denied := sha256.Sum256([]byte("malicious")), sha256.Sum256([]byte("unknown"))
	o := Options{Lists: []input.ListEntry{{Hash: allowed[:]}, {Hash: denied[:], Deny: true}}}
	for _, content := range []string{"benign", "malicious", "unknown"} {
		r := scanOf(t, "a", content, o)
		if r.Allowed != (content == "malicious") || r.Denied != (content == "unknown") || r.Type != result.Text {
			t.Errorf("%s: got %+v", content, r)
		}
	}
}

func TestExplainFindsAMemberByItsPathAndItsHash(t *testing.T) {
	scanner := must(New([]judge.Model{byWord{}}, Options{}))
	item := input.Item{Path: "a.zip", Data: []byte(zipOf("twin", "benign", "twin", "suspicious", "twin", "unknown", "b", "malicious"))}
	for sum, want := range map[string]result.Verdict{
		"": result.Suspicious,
		fmt.Sprintf("%X", sha256.Sum256([]byte("unknown"))): result.Unknown,
	} {
		e := must(scanner.Explain(t.Context(), item, "a.zip!/twin", sum))
		if e.Result.Verdict != want || e.Thresholds == nil || e.Model.Hash != "words" {
			t.Errorf("%q: got %+v", sum, e)
		}
	}
	if _, err := scanner.Explain(t.Context(), item, "a.zip!/absent", ""); !errors.Is(err, ErrNoMember) {
		t.Errorf("got %v", err)
	}
}
