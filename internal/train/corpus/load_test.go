package corpus

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/specimen"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func program(class string) string { return string(specimen.New(class, 1)) }

// loadWithOwn loads as an evaluation does.
func loadWithOwn(t *testing.T, path, names string, o LoadOptions) (*Corpus, error) {
	own, err := OwnColumns(path, o.Labels)
	if err != nil {
		return nil, err
	}
	o.OwnColumns = own
	features, err := describe.ParseFeaturesWithOwn(names, o.OwnColumns)
	if err != nil {
		return nil, err
	}
	o.Features = features
	return Load(t.Context(), path, o)
}

func valuesOf(t *testing.T, c *Corpus, descriptor string, entry int) []float32 {
	t.Helper()
	values, err := c.Rows(describe.Features{}.With(c.Features.Named(descriptor)))(nil, entry)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestLoadFindsClassesCopiesAndTheSplit(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"train/Alpha/a": program("Alpha"), "train/Alpha/empty": "", "train/Clean/b": program("benign"),
		"val/alpha/copy": program("Alpha"),
	})
	c, err := loadWithOwn(t, dir, "entropy", LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	train, test := c.GivenSplit()
	if !slices.Equal(c.Labels, []string{"Alpha", "Clean"}) || c.Benign != 1 || c.Skipped != 1 || len(train) != 2 || len(test) != 1 {
		t.Fatalf("%q, benign %d, %d skipped, %v and %v", c.Labels, c.Benign, c.Skipped, train, test)
	}
	if c.Copies[train[0]] != c.Copies[test[0]] || c.Copies[train[0]] == c.Copies[train[1]] {
		t.Errorf("the copies are %v", c.Copies)
	}
	c, err = loadWithOwn(t, dir, "entropy", LoadOptions{TrainOnly: true})
	if err != nil || len(c.Entries) != 2 || c.HeldOut != 1 {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestWhichClassIsBenign(t *testing.T) {
	const refused = -2
	for _, test := range []struct {
		labels string
		o      LoadOptions
		want   int
	}{
		{"A Goodware", LoadOptions{}, 1},
		{"A Other", LoadOptions{}, -1},
		{"A Other", LoadOptions{OtherIsBenign: true}, 1},
		{"benign Other", LoadOptions{OtherIsBenign: true}, 0},
		{"A Other", LoadOptions{AskBenign: true}, refused},
		{"A benign", LoadOptions{Benign: "a"}, 0},
		{"A benign", LoadOptions{Benign: NoBenign}, -1},
		{"A benign", LoadOptions{Benign: "B"}, refused},
		{"clean benign", LoadOptions{}, refused},
	} {
		got, err := test.o.findBenign(strings.Fields(test.labels))
		if err != nil {
			got = refused
		}
		if got != test.want {
			t.Errorf("%+v: got %d, %v", test, got, err)
		}
	}
}

func TestOwnFeaturesStayWithTheirFiles(t *testing.T) {
	const table = "path,own_a,label,Own_B\nb,3,B,4\ngone,0,A,0\na,1,A,2\n"
	dir := writeFiles(t, map[string]string{"files/a": program("A"), "files/b": program("B"), "files/t.csv": table})
	folder := filepath.Join(dir, "files")
	csv := filepath.Join(folder, "t.csv")
	for path, labels := range map[string]input.LabelFile{csv: {}, folder: {Path: csv}} {
		c, err := loadWithOwn(t, path, "own+entropy", LoadOptions{Labels: labels})
		if err != nil {
			t.Fatal(err)
		}
		for i, e := range c.Entries {
			want := map[string][]float32{"A": {1, 2}, "B": {3, 4}}[e.Label]
			if got := valuesOf(t, c, "own", i); !slices.Equal(got, want) || slices.Max(valuesOf(t, c, "entropy", i)) == 0 || c.NoSignatures {
				t.Errorf("%s has the own features %v", e.Path, got)
			}
		}
	}
}

func TestAPlainCSV(t *testing.T) {
	for table, wanted := range map[string]string{
		"label,own_x\nA,0.5\nB,1500\n":                     "",
		"My table\n\nOWN_X;Label\n0,5;A\n;\n1,5e3;B\n":     "",
		"label,own_x\nA,0.5\nB,\n":                         `line 3, column "own_x": the value is missing`,
		"label,own_x\nA,0.5\nB,NaN\n":                      "not a number",
		"label,own_x\nA,0.5\nB,1e99\n":                     "too large",
		"label,own_x\nA,0.5\nB,\"1,500\"\n":                "not a number",
		"label;own_x\nA;0,5\nB;1.500\n":                    "both points and commas",
		"label,own_x,own_X\nA,1,1\nB,2,2\n":                "two columns",
		"label,own_x,split\nA,1,train\nB,2,maybe\n":        `"maybe" is not train`,
		"path,label,own_x\na,A,1\nb,B,2\na,A,3\n":          "other values on line 2",
		"path,label,owner\na,A,1\nb,B,2\n":                 "columns named own_",
		"path,label,own_x,fold\na,A,1,1\nb,B,2,1\na,A,1,2": "another split or fold",
	} {
		path := filepath.Join(writeFiles(t, map[string]string{"t.csv": table}), "t.csv")
		c, err := loadWithOwn(t, path, "own", LoadOptions{})
		switch {
		case wanted != "" && (err == nil || !strings.Contains(err.Error(), wanted)):
			t.Errorf("%q: got %v, want %q", table, err, wanted)
		case wanted != "":
		case err != nil:
			t.Errorf("%q: %v", table, err)
		case valuesOf(t, c, "own", 0)[0] != 0.5, valuesOf(t, c, "own", 1)[0] != 1500:
			t.Errorf("%q is misread", table)
		}
	}
}

func TestAPlainParquetTable(t *testing.T) {
	type row struct {
		Label string  `parquet:"label"`
		Fold  int32   `parquet:"fold"`
		Size  float64 `parquet:"size"`
		Rate  float32 `parquet:"own_rate"`
		Count int64   `parquet:"own_count"`
		Flag  bool    `parquet:"own_flag"`
		Text  string  `parquet:"own_text"`
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := parquet.WriteFile(path, []row{{Label: "A"}, {"B", 3, 0.5, 0.25, 7, true, "x"}}); err != nil {
		t.Fatal(err)
	}
	c, err := loadWithOwn(t, path, "own", LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got := valuesOf(t, c, "own", 1); !slices.Equal(got, []float32{0.25, 7, 1}) || c.Entries[1].Fold != "3" || c.Copies[0] == c.Copies[1] {
		t.Errorf("%v in fold %q, with the copies %v", got, c.Entries[1].Fold, c.Copies)
	}
	if _, err := Load(t.Context(), path, LoadOptions{}); err == nil || !strings.Contains(err.Error(), "not a feature table of malgrain's") {
		t.Errorf("for training: %v", err)
	}
}

func TestAParquetColumnOfFoldsMayNameASplit(t *testing.T) {
	type row struct {
		Label string  `parquet:"label"`
		Fold  string  `parquet:"fold"`
		Value float32 `parquet:"own_value"`
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := parquet.WriteFile(path, []row{{"A", "train", 1}, {"B", "Test", 2}}); err != nil {
		t.Fatal(err)
	}
	c, err := loadWithOwn(t, path, "own", LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if a, b := c.Entries[0].Sample, c.Entries[1].Sample; a.HeldOut || !b.HeldOut || a.Fold != "" || b.Fold != "" {
		t.Errorf("%+v and %+v", a, b)
	}
}

func TestATablesValuesAreMaskedAsComputedOnesAre(t *testing.T) {
	header, err := describe.ParseFeatures("header")
	if err != nil {
		t.Fatal(err)
	}
	ones := strings.Repeat(",1", header.Len())
	table := "path,label,own_x," + strings.Join(header.Columns(), ",") + "\na,A,1" + ones + "\nb,B,2" + ones
	dir := writeFiles(t, map[string]string{"a": program("A"), "b": program("B"), "t.csv": table})
	c, err := loadWithOwn(t, filepath.Join(dir, "t.csv"), "own+header", LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	const timestampAt = 136
	if values := valuesOf(t, c, "header", 0); values[0] != 1 || values[timestampAt] != 0 {
		t.Errorf("a classifier would see %v", values)
	}
}
