package dataset

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/malgrain/malgrain/input"
)

// hashOf stands in for a hash of the file of that name.
func hashOf(name string, digits int) string {
	return fmt.Sprintf("%x", strings.Repeat(name[:1], digits/2))
}

// spell writes out {a32} as hashOf("a", 32), and so on.
func spell(text string) string {
	for _, name := range strings.Split("abcdz", "") {
		for _, digits := range []int{32, 40, 64} {
			text = strings.ReplaceAll(text, fmt.Sprintf("{%s%d}", name, digits), hashOf(name, digits))
		}
	}
	return text
}

func fakeHasher(_ context.Context, paths []string, digits []int) ([][]string, error) {
	hashes := make([][]string, len(paths))
	for i, path := range paths {
		for _, n := range digits {
			hashes[i] = append(hashes[i], hashOf(filepath.Base(path), n))
		}
	}
	return hashes, nil
}

// joinText joins a label file to a new folder of the files, which are separated by spaces.
func joinText(t testing.TB, files, text, column string) (*Set, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "in")
	write := func(path, content string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name := range strings.FieldsSeq(spell(files)) {
		write(filepath.Join(dir, name), "x")
	}
	write(dir+".labels", spell(text))
	return Join(t.Context(), dir, input.LabelFile{Path: dir + ".labels", Column: column}, fakeHasher)
}

const (
	big2015 = "\"Id\",\"Class\"\r\n\"0Ab\",1\r\n\"1cD\",9\r\n"
	bodmas  = "sha,timestamp,family\n{a64},2020-01-02 03:04:05+00:00,gbot\n{b64},2020-01-03 00:00:00+00:00,\n"
	bazaar  = `################
# A data dump, as CSV #
#
# "first_seen_utc","sha256_hash","md5_hash","sha1_hash","reporter","file_name","file_type_guess","signature","clamav"
"2020-01-02 03:04:05", "{a64}", "{a32}", "{a40}", "x", "b.exe", "exe", "Gbot", "n/a"
"2020-01-03 00:00:00", "{z64}", "{z32}", "{z40}", "x", "c.exe", "exe", "Zbot", "n/a"
"2020-01-03 00:00:00", "{d64}", "{d32}", "{d40}", "x", "an "odd" name", "exe", "Zbot", "n/a"
"2020-01-03 00:00:00", "{b64}", "{b32}", "{b40}", "x", "b.exe", "exe", "n/a", "n/a"
# Number of entries: 4
`
	avclass   = "{a32}\tgbot\t0\n{b32}\tSINGLETON:{b32}\t1\n{c32}\t-\t[]\n"
	ember2018 = `{"sha256": "{a64}", "md5": "{a32}", "appeared": "2018-01", "label": 1, "avclass": "gbot", "histogram": [1, 2]}
{"sha256": "{b64}", "md5": "{b32}", "appeared": "2018-01", "label": 0, "avclass": "", "header": {"label": 1}}

{"sha256": "{c64}", "md5": "{c32}", "appeared": "2018-02", "label": 1, "avclass": null}
{"sha256": "{d64}", "md5": "{d32}", "appeared": "2018-02", "label": -1, "avclass": "zbot"}
`
	ember2024 = `{"md5":"{b32}","sha1":"{b40}","sha256":"{b64}","first_submission_date":1577934245,"label":0,"family":null,"behavior":[]}
{"md5":"{a32}","sha1":"{a40}","sha256":"{a64}","first_submission_date":1577934245,"label":1,"family":"gbot","behavior":["x"]}`
)

func TestJoin(t *testing.T) {
	const four = "a.exe b.exe c.exe d.exe"
	for name, c := range map[string]struct{ files, text, column, want string }{
		"BIG 2015":                {"0Ab.asm 0Ab.bytes 1cD.bytes", big2015, "", "0Ab.bytes=1 1cD.bytes=9"},
		"BODMAS":                  {"{a64}.exe {b64}.exe", bodmas, "", "{a64}.exe=gbot {b64}.exe=benign"},
		"MalwareBazaar":           {"a.exe b.exe c.exe", bazaar, "", "a.exe=Gbot b.exe=(no family)"},
		"MalwareBazaar's zips":    {"{a64}.zip VirusShare_{b32}", bazaar, "", "{a64}.zip=Gbot VirusShare_{b32}=(no family)"},
		"MalwareBazaar, by Excel": {four, `"# ""first_seen_utc""",sha256_hash,signature` + "\n" + `2020-01-02," ""{a64}"""," ""n/a"""`, "", "a.exe=(no family)"},
		"AVClass":                 {four, avclass, "", "a.exe=gbot b.exe=(no family)"},
		"AVClass with spaces":     {four, "{a40}  gbot\n{b40}  zbot\n", "", "a.exe=gbot b.exe=zbot"},
		"EMBER 2017":              {four, strings.ReplaceAll(ember2018, "avclass", "x"), "", "a.exe=(no family) b.exe=benign c.exe=(no family)"},
		"EMBER 2018":              {four, ember2018, "", "a.exe=gbot b.exe=benign c.exe=(no family)"},
		"EMBER's families":        {four, ember2018, "AVClass", "a.exe=gbot b.exe=benign c.exe=(no family)"},
		"EMBER's labels":          {four, ember2018, "label", "a.exe=(no family) b.exe=benign c.exe=(no family)"},
		"EMBER2024":               {four, ember2024, "", "a.exe=gbot b.exe=benign"},

		"a blank is not benign": {four, "sha256,family\n{a64},gbot\n{b64},\n", "", "a.exe=gbot"},
		"nor is class 0":        {four, "name,label,family\na,0,gbot\nb,1,zbot\n", "family", "a.exe=gbot b.exe=zbot"},
		"nor a bare 0":          {four, "md5,label\n{a32},0\n{b32},1\n", "", "a.exe=0 b.exe=1"},
		"any case":              {"A.EXE b.exe c.exe", "File;Label\na.exe;A\nB;B\n" + strings.ToUpper(hashOf("c", 64)) + ";C\n", "", "A.EXE=A b.exe=B c.exe=C"},
		"exact case first":      {"a.exe x/A.exe x/a.EXE.zip", "name,label\nx/A.exe,1\nx/a.EXE.zip,2\na.exe,3\n", "", "a.exe=3 x/A.exe=1 x/a.EXE.zip=2"},
		"another machine":       {"a.exe x/a.exe", "path,label\nC:\\in\\a.exe,A\nC:\\in\\X\\a.exe,B\n", "", "a.exe=A x/a.exe=B"},
		"beside the labels":     {"a.exe", "path,label\nother/a.exe,B\nin/a.exe,A\n", "", "a.exe=A"},
		"another folder":        {"x/a.exe y/a.exe", "path,label\ny/a.exe,A\n", "", "y/a.exe=A"},
		"plots":                 {"a.png b.exe.png", "name,sha256,label\na.exe,{z64},A\nb.exe,{d64},B\n", "", "a.png=A b.exe.png=B"},
		"copies":                {"a.exe x/a2.exe", "{a32},A\n{a32},a\n", "", "a.exe=A x/a2.exe=A"},
		"unusual headings":      {four, "Notiz,Datei,Familie\nx,a,A\ny,b,B\n", "familie", "a.exe=A b.exe=B"},
		"two unusual headings":  {four, "Familie,Datei\nX,a\nY,b\n", "", "a.exe=X b.exe=Y"},
		"an unusual hash":       {four, "Summe,Familie\n{a32},A\n{b32},B\n", "", "a.exe=A b.exe=B"},
		"an unusual name":       {four, "n,Datei,family\n1,a,A\n2,b,B\n", "", "a.exe=A b.exe=B"},
	} {
		set, err := joinText(t, c.files, c.text, c.column)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var got []string
		for _, s := range set.Samples {
			_, below, _ := strings.Cut(filepath.ToSlash(s.Path), "/in/")
			got = append(got, below+"="+s.Label)
		}
		if strings.Join(got, " ") != spell(c.want) {
			t.Errorf("%s: got %q, with the notes %q", name, got, set.Notes)
		}
	}
}

func TestJoinCountsWhatFoundNoPartner(t *testing.T) {
	set, err := joinText(t, "a.exe b.exe c.exe e.exe", bazaar, "")
	if err != nil {
		t.Fatal(err)
	}
	requireNotes(t, set, `labelled 2 of 4 samples from the column "signature"; samples with no row: 2; rows with no sample: 1`, "malformed rows: line 7", "e.exe")
}

func TestJoinKeepsDatesAndSplits(t *testing.T) {
	for _, text := range []string{bodmas, bazaar, ember2024} {
		set, err := joinText(t, "train/a.exe val/b.exe", text, "")
		if err != nil {
			t.Fatal(err)
		}
		if a, b := set.Samples[0], set.Samples[1]; !a.Date.Equal(time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)) || a.HeldOut || !b.HeldOut {
			t.Errorf("got %+v", set.Samples)
		}
	}
}

func TestJoinNamesTheCause(t *testing.T) {
	for want, c := range map[string]struct{ files, text, column string }{
		`has the label "A" on line 2, but "B" on line 3`: {"a.exe", "name,label\na,A\nA,B\n", ""},
		`has the label "B" on line 2, but "A" on line 1`: {"a.exe", "{a64},A\n{a32},B\n", ""},
		`has the label "B" on line 3, but "A" on line 2`: {"a.exe", "name,label\na,A\nA.EXE,B\n", ""},
		"ambiguous: line 2 fits both":                    {"x/a.exe y/a.exe", "name,label\na.exe,A\n", ""},
		"ambiguous: line 1 fits both":                    {"{a32}.exe {a32}.json", "{a32},A\n", ""},
		`none of the 2 rows matches any of the 1 samples by path, name or hash: a row has "0Ab" on line 2, and a sample is "a.exe"`: {"a.exe", big2015, ""},

		`no column is plainly the label: the columns are "sha256, kind, n"`: {"a.exe", "sha256,kind,n\n{a64},A,1\n", ""},
		`no column is called "kind": the columns are "Id, Class"`:           {"a.exe", big2015, "kind"},
		"no column names the samples":                                       {"a.exe", "x,y,label\n1,2,A\n", ""},
		"no header says which is the label":                                 {"a.exe", "{a32}\t52\tFAM:gbot|9,CLASS:worm|3\n", ""},
		"give no label":                                                     {"a.exe", "md5,label\n{a32},\n", ""},
		"no rows below the header":                                          {"a.exe", "md5,label\n", ""},
		"not JSON Lines":                                                    {"a.exe", "[\n{\n\"md5\": 1\n}\n]", ""},
		"unpack an archive":                                                 {"a.exe", "PK\x03\x04\x00", ""},
	} {
		if _, err := joinText(t, c.files, c.text, c.column); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzJoin(f *testing.F) {
	for _, text := range []string{big2015, bodmas, bazaar, avclass, ember2018, ember2024} {
		f.Add(text, "")
	}
	f.Fuzz(func(t *testing.T, text, column string) {
		set, err := joinText(t, "a.exe x/b.png 0Ab.bytes", text, column)
		if err != nil {
			return
		}
		if len(set.Samples) == 0 || slices.ContainsFunc(set.Samples, func(s Sample) bool { return s.Label == "" }) || strings.ContainsAny(strings.Join(set.Notes, ""), "\x1b\n\r") {
			t.Fatalf("bad set %+v", set)
		}
	})
}

func TestSingletonsAreNotOneGroup(t *testing.T) {
	set, err := joinText(t, "a b", "name,label,group\na,A,SINGLETON:a\nb,B,SINGLETON:b\n", "")
	if err != nil || set.Samples[0].Group == set.Samples[1].Group {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestRowsThatPlaceASampleDifferentlyAreRefused(t *testing.T) {
	for _, text := range []string{"name,label,split\na,A,train\na,A,test\n", "name,label,fold\na,A,1\na,A,2\n"} {
		_, err := joinText(t, "a", text, "")
		if err == nil || !strings.Contains(err.Error(), "split or fold") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if _, err := joinText(t, "a", "name,label,split,fold\na,A,val,1\na,A,Test,1.0\n", ""); err != nil {
		t.Error(err)
	}
}
