package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func writeCSV(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "labels.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const rows = "a/1.png,Gbot\na/é 2.png,Gbot\nb/3.png,Benign\n"
	const clean = "path,label\n" + rows
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"semicolons":       swap(",", ";"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16 with tabs": utf16,
		"CR":               swap("\n", "\r"),
		"sep line":         "sep=:\r\n" + swap(",", ":"),
		"title rows":       "Samples, \"final\" version\nLabel,\n\n" + clean,
		"blank rows":       swap("\n", "\n\n , \n"),
		"padding":          swap(",", " ,  ", "\n", "\u00a0\n"),
		"synonyms":         " File Name ,FAMILY\n" + rows,
		"unknown headings": "Datei,Klasse\n" + rows,
		"no header":        rows,
		"title, no header": "My samples\n" + rows,
		"label first":      "Gbot;a/1.png\nGbot;a/é 2.png\nBenign;b/3.png",
		"extra columns":    ",class,path,note\n0,Gbot,a/1.png,\"x\ny\"\n1,Gbot,a/é 2.png\n2,Benign,b/3.png,z,,\n",
		"backslashes":      swap("a/", `.\a\`, "b/", `b\`),
		"label spellings":  swap("2.png,Gbot", "2.png,GBOT"),
		"joined twice":     clean + "# again\n" + clean,
		"comments":         clean + "# exported by a tool, version 2\n#end\n",
		"missing cells":    "path,label,group,date\n" + strings.ReplaceAll(rows, "\n", ",NA,NA\n"),
		"stray files":      clean + "a/.DS_Store,Gbot\n__MACOSX/a/._1.png,__MACOSX\n",
	} {
		path := writeCSV(t, text)
		dir := filepath.Dir(path)
		want := []Sample{
			{Path: filepath.Join(dir, "a", "1.png"), Label: "Gbot"},
			{Path: filepath.Join(dir, "a", "é 2.png"), Label: "Gbot"},
			{Path: filepath.Join(dir, "b", "3.png"), Label: "Benign"},
		}
		set, err := Open(t.Context(), path)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(set.Samples, want) || set.Dir != dir {
			t.Errorf("%s: got %+v", name, set)
		}
	}
}

func TestCSVErrorsNameLineAndCause(t *testing.T) {
	const dated = "path,label,date\n"
	for text, want := range map[string]string{
		"":                                          "no rows with a path and a label",
		"PK\x03\x04\x00":                            "not UTF-8 text",
		"path,label\n":                              "no samples after line 1",
		"sep=,\npath,label\n\na,A\nb,\n":            `line 5: the label of "b" is missing`,
		"path,label\n,A\n":                          "line 2: the path is missing",
		"path,label\nx/a,A\nb,B\nx\\a,B\n":          `line 4: "x\\a" has the label "B", but "A" on line 2`,
		"path,label,group\na,A,1\na,A,2\n":          `line 3: "a" has another group or date on line 2`,
		"path,label\na,b.png,A\n":                   "line 2: 3 cells in a table of 2 columns",
		"path,label,note\na,A,\"x\nb,B,y\n":         "line 2: extraneous or missing \"",
		"path,label\ncaf\xe9,A\n":                   "line 2: not UTF-8 text",
		"path,label,Label\na,A,B\n":                 `line 1: two columns are called "label"`,
		"a.png,A,1\n":                               "line 1 has 3 columns, and no header",
		"x,y\n":                                     `line 1: neither "x" nor "y" names a file`,
		dated + "a,A,03/03/2024\nb,A,01/02/2024\n":  `line 3: the date "01/02/2024" is ambiguous: write it as 2024-02-01 or 2024-01-02`,
		dated + "a,A,13/02/2024\nb,A,02/13/2024\n":  `line 3: cannot read the date "02/13/2024"`,
		dated + "a,A,02/13/2024\nb,A,2024-02-30 \n": `line 3: cannot read the date "2024-02-30"`,
		dated + "a,A,01/02/24\n":                    `line 2: cannot read the date "01/02/24"`,
	} {
		if _, err := Open(t.Context(), writeCSV(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestCSVGroupsAndDates(t *testing.T) {
	want := time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)
	for _, dates := range [][2]string{
		{"2024-02-01", "2024/2/25"}, {"01/02/2024", "25/02/2024"}, {"2/1/2024 12:00 AM", "2/25/2024"}, {"1.2.2024", "20240225"},
		{"1-Feb-24", "February 25, 2024"}, {"2024-02-01T01:00:00+01:00", "2024-02-25 10:00:00.5"},
	} {
		set, err := parseCSV(t.Context(), fmt.Appendf(nil, "Date;path;label;Group\n%s;a;A;G1\n%s;b;B;g1\n", dates[0], dates[1]), ".")
		if err != nil {
			t.Fatal(err)
		}
		if a, b := set.Samples[0], set.Samples[1]; !a.Date.Equal(want) || b.Date.Day() != 25 || b.Group != "G1" {
			t.Errorf("%q: got %+v", dates, set)
		}
	}
	set, err := parseCSV(t.Context(), []byte("path,label,family,group,date\n-,A,x,,2024-01-01\nb,B,y,,\n"), ".")
	if err != nil || !set.Samples[1].Date.IsZero() || set.Samples[0].Path == "-" {
		t.Fatalf("got %+v, %v", set, err)
	}
	requireNotes(t, set, "some samples have none: line 3", `"label" over "family"`)
}

func TestCSVReadsWhatAWriterWrites(t *testing.T) {
	dir := t.TempDir()
	awkward := rapid.StringMatching(`x[a-c,;|"'#é! \t\n]{0,6}x`)
	rapid.Check(t, func(t *rapid.T) {
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "CRLF")
		records, want := [][]string{{"path", "label"}}, []Sample{}
		for i, name := range rapid.SliceOfNDistinct(awkward, 1, 8, rapid.ID).Draw(t, "names") {
			label := fmt.Sprint(name, i)
			records, want = append(records, []string{name, label}), append(want, Sample{Path: filepath.Join(dir, name), Label: label})
		}
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		if set, err := parseCSV(t.Context(), text.Bytes(), dir); err != nil || !reflect.DeepEqual(set.Samples, want) {
			t.Fatalf("got %+v, %v", set, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	f.Add([]byte("title\npath;label;group;date\r\na\\b.png;A;g;13/02/2024\n\"c\";a;;\n"))
	f.Add([]byte("sep=|\nA|a.png\nB|b.png"))
	f.Add([]byte("sep=\"\nA\"a.png"))
	f.Add([]byte("\xff\xfea\x00.\x00,\x00b\x00"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		set, err := parseCSV(t.Context(), content, dir)
		if err != nil {
			return
		}
		seen := map[string]bool{}
		for _, s := range set.Samples {
			if s.Label == "" || seen[s.Path] {
				t.Fatalf("bad sample %+v", s)
			}
			seen[s.Path] = true
		}
		if len(seen) == 0 || strings.ContainsAny(strings.Join(set.Notes, ""), "\x1b\n\r") {
			t.Fatalf("bad set %+v", set)
		}
	})
}
