package rule

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// holding returns files of noise, each of which holds the parts.
func holding(seed, count int, parts ...[]byte) (files [][]byte) {
	for i := range count {
		files = append(files, slices.Concat(noise(seed+i, 3000+i), slices.Concat(parts...)))
	}
	return files
}

func items(files [][]byte) iter.Seq[source.Item] {
	return func(yield func(source.Item) bool) {
		for _, data := range files {
			if !yield(source.Item{Data: data}) {
				return
			}
		}
	}
}

func makeRules(t testing.TB, members, harmless [][]byte) (*result.RuleSet, error) {
	maker := Maker{Reader: source.Reader{Budget: source.NewBudget(1 << 30), Archives: true}}
	return maker.Make(t.Context(), "Toy", items(members), items(harmless))
}

// yaraMatches returns how many of the files the real yara matches with each rule.
func yaraMatches(t *testing.T, set *result.RuleSet, files [][]byte) map[string]int {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var paths []string
	for i, data := range files {
		paths = append(paths, write(fmt.Sprint(i), data))
	}
	rules, list := write("rules.yar", []byte(Text(set))), write("list", []byte(strings.Join(paths, "\n")+"\n"))
	out, err := exec.Command(testenv.Program(t, "yara"), "--fail-on-warnings", "--scan-list", rules, list).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	matches := map[string]int{}
	for line := range strings.Lines(string(out)) {
		rule, _, _ := strings.Cut(line, " ")
		matches[rule]++
	}
	return matches
}

func TestRulesFindNewMembersAndNoLibrary(t *testing.T) {
	library, one, other := noise(1, 8000), noise(2, 4000), noise(3, 4000)
	members := slices.Concat(holding(100, 12, library, one), holding(200, 8, library, other))
	set, err := makeRules(t, members, holding(300, 20, library))
	if err != nil {
		t.Fatal(err)
	}
	if len(set.Rules) != 2 || set.SetAside != (result.Matches{Matched: 4, Of: 4}) || set.Harmless != 18 || set.HarmlessSetAside != 2 {
		t.Fatal(Text(set))
	}
	matches := yaraMatches(t, set, members)
	for i, r := range set.Rules {
		if got, claimed := matches[fmt.Sprint("Toy_", i+1)], r.Members.Matched+r.SetAside.Matched; got != claimed {
			t.Errorf("rule %d matches %d members, and claims %d", i+1, got, claimed)
		}
	}
	if matches := yaraMatches(t, set, slices.Concat(holding(400, 1, one), holding(500, 1, other))); matches["Toy_1"] != 1 || matches["Toy_2"] != 1 {
		t.Errorf("new members: %v", matches)
	}
	if matches := yaraMatches(t, set, holding(600, 3, library)); len(matches) > 0 {
		t.Errorf("new harmless files: %v", matches)
	}
}

func TestAMemberThatOnlyJustMatchesGetsARule(t *testing.T) {
	common, own := noise(1, 4000), noise(2, 4000)
	distant := slices.Concat(common[:400], own)
	set, err := makeRules(t, append(holding(100, 12, common), distant), holding(300, 10))
	if err != nil {
		t.Fatal(err)
	}
	if matches := yaraMatches(t, set, [][]byte{distant}); matches["Toy_1"] != 1 {
		t.Fatalf("the family's rule misses the member: %v", matches)
	}
	if matches := yaraMatches(t, set, holding(400, 1, own)); len(matches) == 0 {
		t.Error("no rule finds its variant")
	}
}

func TestRefusals(t *testing.T) {
	shared, harmless := noise(1, 4000), holding(300, 10)
	var icon []byte
	for _, pixel := range noise(2, 2000) {
		icon = append(icon, pixel, pixel, pixel)
	}
	withOneThatShares := slices.Clone(harmless)
	withOneThatShares[firstTested] = shared
	for name, c := range map[string]struct {
		members, harmless [][]byte
		want              string
	}{
		"unrelated":                 {holding(100, 10), harmless, "only 0 of the 10"},
		"only padding":              {holding(100, 10, make([]byte, 9000), bytes.Repeat([]byte("PADX"), 2000)), harmless, "only 0 of the 10"},
		"only an icon":              {holding(100, 10, icon), harmless, "only 0 of the 10"},
		"only a library":            {holding(100, 10, shared), holding(300, 10, shared), "only 0 of the 10"},
		"a harmless file set aside": {holding(100, 10, shared), withOneThatShares, "those that match no harmless file"},
		"copies of one":             {[][]byte{shared, shared, shared}, harmless, "at least 2 different"},
		"nothing to test on":        {holding(100, 10, shared), harmless[:2], "too few harmless"},
	} {
		if _, err := makeRules(t, c.members, c.harmless); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPackersStubMakesNoFamily(t *testing.T) {
	plain := testenv.NSISFile(t, "Stubs/zlib-x86-unicode")
	for _, method := range []string{"--nrv2b", "--lzma"} {
		packed := testenv.UPX(t, plain, "-1", method)
		var members [][]byte
		for i := range 5 { // they differ in all that was packed
			data := bytes.Clone(packed)
			f := pe.Parse(data)
			body := f.Data(&f.Sections[1])
			copy(body, noise(i, len(body)-len(f.At(f.Optional.AddressOfEntryPoint))))
			members = append(members, data)
		}
		if set, err := makeRules(t, members, holding(300, 10)); err == nil {
			t.Errorf("%s: %s", method, Text(set))
		}
	}
}

func TestResourcesAreLeftOutUnderAnyName(t *testing.T) {
	named := testenv.NSISFile(t, "Stubs/zlib-x86-unicode")
	renamed := bytes.Replace(named, []byte(".rsrc"), []byte(".logo"), 1)
	resources := pe.Parse(renamed).SectionNamed(".logo")
	for _, span := range searchedSpans(renamed) {
		if span.Start < resources.End && resources.Start < span.End {
			t.Errorf("%v overlaps the resources", span)
		}
	}
}

func TestAnyNameGivesAValidRule(t *testing.T) {
	text := []byte(`a "quoted" C:\path */ and // more`)
	names := []string{"rule", "7zip", "Win32/Agent.B!tr", "Троян", "木马", `"\`, "a\nb\x00", "*/", "_", "\xff", strings.Repeat("é", 9000)}
	for _, name := range names {
		set := &result.RuleSet{Family: name, Rules: []result.Rule{{Strings: [][]byte{text}, Needed: 1}}}
		matches := yaraMatches(t, set, [][]byte{text})
		if id := identifier(name) + "_1"; matches[id] != 1 {
			t.Errorf("%.20q: %v", name, matches)
		}
	}
	if identifier("Троян") == identifier("木马") {
		t.Error("two names share an identifier")
	}
}

func TestAWindowIsFoundWhereverItLies(t *testing.T) {
	data := noise(1, 3000)
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(data)).Draw(t, "start")
		end := rapid.IntRange(start, len(data)).Draw(t, "end")
		var got, want []key
		for at, k := range windows(data) {
			if start <= at && at+windowSize <= end {
				want = append(want, k)
			}
		}
		for _, k := range windows(data[start:end]) {
			got = append(got, k)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d windows, want %d", len(got), len(want))
		}
	})
}

func FuzzSearchedSpans(f *testing.F) {
	f.Add(testenv.UPX(f, testenv.NSISFile(f, "Plugins/amd64-unicode/System.dll"), "-1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, span := range searchedSpans(data) {
			if span.Start < 0 || span.Start >= span.End || span.End > int64(len(data)) {
				t.Fatal(span)
			}
		}
	})
}

func BenchmarkMake(b *testing.B) {
	members := holding(100, 100, noise(1, 500<<10))
	harmless := slices.Repeat([][]byte{noise(2, 400<<10)}, 250)
	for b.Loop() {
		if _, err := makeRules(b, members, harmless); err != nil {
			b.Fatal(err)
		}
	}
}
