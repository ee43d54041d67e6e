package clamd

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func anySize(int64) error { return nil }

func FuzzCommands(f *testing.F) {
	for _, seed := range []string{"PING", "nSCAN /a b\r\n", "zIDSESSION\x00zINSTREAM\x00\x00\x00\x00\x01a\x00\x00\x00\x00zEND\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		r := bufio.NewReaderSize(bytes.NewReader(input), maxCommand)
		for range len(input) + 1 {
			c, err := readCommand(r)
			if err != nil {
				return
			}
			if c.takesPath != (c.path != "") || strings.IndexByte(c.path, c.terminator) >= 0 || c.needsZOrN && !c.prefixed {
				t.Fatalf("read %+v", c)
			}
			if c.name == "INSTREAM" {
				stream := &chunks{r: r, expect: anySize}
				if n, err := io.Copy(io.Discard, stream); err == nil && n != stream.total {
					t.Fatalf("a stream of %d bytes ended after %d", stream.total, n)
				}
			}
		}
		t.Fatal("a command consumed nothing")
	})
}

func TestAStreamIsWholeOrCutOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 1, 9)).Draw(t, "parts")
		var wire []byte
		for _, part := range append(parts, nil) {
			wire = append(binary.BigEndian.AppendUint32(wire, uint32(len(part))), part...)
		}
		if got, err := io.ReadAll(&chunks{r: bytes.NewReader(wire), expect: anySize}); err != nil || !bytes.Equal(got, bytes.Join(parts, nil)) {
			t.Fatalf("got %q, %v", got, err)
		}
		cut := wire[:rapid.IntRange(0, len(wire)-1).Draw(t, "cut")]
		if _, err := io.ReadAll(&chunks{r: bytes.NewReader(cut), expect: anySize}); !errors.Is(err, errCutOff) {
			t.Fatalf("a cut stream gave %v", err)
		}
	})
}

func TestRepliesAreOneLineWhateverTheNames(t *testing.T) {
	form := regexp.MustCompile(`^[^\x00-\x1f]*: (Malgrain\.[\w.-]+ FOUND|[^\x00-\x1f:]* ERROR)$`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(OK|FOUND|[\x00\n\r: é]|a)+`).Draw(t, "text")
		for _, result := range []malgrain.Result{
			{Path: text, Verdict: malgrain.Malicious, Family: text}, {Path: text, Verdict: malgrain.Error, Reason: text},
		} {
			r := Policy{}.replies(result, false)[0]
			if !form.MatchString(r.text) || r.outcome == failed && strings.Contains(r.text[strings.LastIndexByte(r.text, ':'):], "OK") {
				t.Fatalf("got %q", r.text)
			}
		}
	})
}
