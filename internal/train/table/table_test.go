package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio"
	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func schemaOf(width int) Schema {
	s := Schema{Features: "f", Versions: map[string]int{"f": 2, "signature": 1}, Columns: []string{}, Layout: `{"width": 8}`, Input: "bytes"}
	for i := range width {
		s.Columns = append(s.Columns, fmt.Sprint("f_", i))
	}
	return s
}

// rowsOf returns the rows that testdata/resave.py also makes.
func rowsOf(n, width int) []Row {
	rows := make([]Row, n)
	for i := range rows {
		r := Row{Path: fmt.Sprint("p", i), Label: fmt.Sprint("l", i%3), HeldOut: i%4 == 0, Size: int64(i), Signature: []byte{byte(i)}}
		if r.SHA256[0] = byte(i); i%5 != 0 {
			r.Date = time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC)
		}
		for k := range width {
			r.Values = append(r.Values, float64(i*k)/4)
		}
		rows[i] = r
	}
	return rows
}

func writeAll(w Writer, rows []Row) error {
	for i := range rows {
		if err := w.Write(&rows[i]); err != nil {
			return err
		}
	}
	return w.Close()
}

func encode(s Schema, rows []Row) []byte {
	var b bytes.Buffer
	must(0, writeAll(NewParquetWriter(&b, s), rows))
	return b.Bytes()
}

func load(path string, withValues bool) (Schema, []Row, error) {
	table, err := Open(path)
	if err != nil {
		return Schema{}, nil, err
	}
	defer table.Close()
	rows := make([]Row, 0, table.Len())
	if !withValues {
		must(0, table.Select(nil))
	}
	for row, err := range table.Rows() {
		if err != nil {
			return table.Schema, nil, err
		}
		rows = append(rows, *row)
		last := &rows[len(rows)-1]
		last.Signature, last.Values = slices.Clone(row.Signature), slices.Clone(row.Values)
	}
	if len(rows) != table.Len() {
		panic("Len is wrong")
	}
	return table.Schema, rows, nil
}

func decode(dir string, data []byte) (Schema, []Row, error) {
	path := filepath.Join(dir, "t.parquet")
	must(0, os.WriteFile(path, data, 0o644))
	return load(path, true)
}

func TestRoundTrip(t *testing.T) {
	dir := t.TempDir()
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "\xe9", "e9", "\ufffd", "\x00"})).Draw(t, "pieces"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 5).Draw(t, "width")
		rows := rowsOf(rapid.IntRange(0, 70).Draw(t, "rows"), width)
		for i := range rows {
			rows[i].Path, rows[i].Group = text.Draw(t, "path"), text.Draw(t, "group")
			rows[i].Values[0] = rapid.Float64().Draw(t, "value")
			if !utf8.ValidString(escape(rows[i].Path)) {
				t.Fatalf("%q is stored as invalid UTF-8", rows[i].Path)
			}
		}
		data := encode(schemaOf(width), rows)
		schema, got, err := decode(dir, data)
		if err != nil || !reflect.DeepEqual(got, rows) || !reflect.DeepEqual(schema, schemaOf(width)) {
			t.Fatalf("got %v, %v, %v", schema, got, err)
		}
		if !bytes.Equal(data, encode(schema, got)) {
			t.Fatal("the same rows gave other bytes")
		}
	})
}

func TestRowGroupsAreJoined(t *testing.T) {
	rows := rowsOf(700, 3)
	var b bytes.Buffer
	w := NewParquetWriter(&b, schemaOf(3)).(*parquetWriter)
	for i := range rows {
		if must(0, w.Write(&rows[i])); i%300 == 299 {
			w.groupSize = groupBytes
		}
	}
	must(0, w.Close())
	if _, got, err := decode(t.TempDir(), b.Bytes()); err != nil || !reflect.DeepEqual(got, rows) {
		t.Errorf("the rows differ: %v", err)
	}
	// DuckDB and Polars trust these counts, and skip a row group that claims no nulls.
	var nulls []int64
	for _, group := range must(parquet.OpenFile(bytes.NewReader(b.Bytes()), int64(b.Len()))).Metadata().RowGroups {
		chunk := group.Columns[dateColumn].MetaData
		if nulls = append(nulls, chunk.Statistics.NullCount); !slices.Equal(chunk.PathInSchema, []string{"date"}) {
			t.Errorf("the dates are called %q", chunk.PathInSchema)
		}
	}
	if !slices.Equal(nulls, []int64{61, 60, 19}) {
		t.Errorf("null dates by row group: %v", nulls)
	}
}

func TestProgramsNeedFormat2(t *testing.T) {
	for programs, want := range map[bool]string{false: `"format":1`, true: `"format":2`} {
		schema := schemaOf(1)
		schema.Programs = programs
		data := encode(schema, nil)
		got, _, err := decode(t.TempDir(), data)
		if err != nil || got.Programs != programs || !bytes.Contains(data, []byte(want)) || bytes.Contains(data, []byte("programs")) != programs {
			t.Errorf("got %v, %v from %q", got, err, data)
		}
	}
}

func TestTablesSavedByOtherTools(t *testing.T) {
	want := slices.DeleteFunc(rowsOf(40, 3), func(r Row) bool { return r.Size%7 == 3 })
	added := map[string][]string{"rearranged": {"notes"}, "duckdb": {"score"}}
	for _, name := range strings.Fields("default rearranged version2 delta fastparquet duckdb duckdb2 polars") {
		path := filepath.Join("testdata", name+".parquet")
		schema, got, err := load(path, true)
		if err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(schema, schemaOf(3)) {
			t.Errorf("%s: got %v, %v, %v", name, schema, got, err)
			continue
		}
		table := must(Open(path))
		if table.Close(); !slices.Equal(table.Ignored, added[name]) {
			t.Errorf("%s: ignored %q", name, table.Ignored)
		}
	}
	for name, advice := range map[string]string{"duckdb": "KV_METADATA", "polars": "read_parquet_metadata", "pandas": "table.attrs"} {
		if _, err := Open(filepath.Join("testdata", name+"-bare.parquet")); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s without metadata: %v", name, err)
		}
	}
	path := filepath.Join("testdata", "missing.parquet")
	if _, _, err := load(path, true); !errors.Is(err, errNull) || !strings.Contains(err.Error(), `row 4, column "f_1"`) {
		t.Errorf("a missing value: %v", err)
	}
	if _, got, err := load(path, false); err != nil || len(got) != len(want) || got[0].Values != nil {
		t.Errorf("without values: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	good := encode(schemaOf(2), rowsOf(3, 2))
	edit := func(old, replacement string) []byte { return bytes.ReplaceAll(good, []byte(old), []byte(replacement)) }
	pandas := must(os.ReadFile(filepath.Join("testdata", "rearranged.parquet")))
	bits := func(v float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)) }
	for want, data := range map[string][]byte{
		"not a Parquet file":  []byte("path,label\n"),
		"truncated":           good[:len(good)-1],
		"not a feature table": edit("PANDAS_ATTRS", "OTHERS_ATTRS"),
		"newer":               edit(`"format":1`, `"format":3`),
		"metadata is damaged": edit(`"format":1`, `"format":x`),
		`no column "g_1"`:     edit("f_0 f_1", "f_0 g_1"),
		`no column "sha256"`:  edit("sha256", "sha512"),
		"wrong checksum":      edit("l1", "l7"),
		"NaN is not a finite": bytes.ReplaceAll(pandas, bits(0.25), bits(math.NaN())),
	} {
		if _, _, err := decode(t.TempDir(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteErrors(t *testing.T) {
	for name, err := range map[string]error{
		"infinity":      writeAll(NewParquetWriter(io.Discard, schemaOf(1)), []Row{{Values: []float64{math.Inf(-1)}}}),
		"too few":       writeAll(NewParquetWriter(io.Discard, schemaOf(2)), rowsOf(1, 1)),
		"reserved name": writeAll(NewParquetWriter(io.Discard, Schema{Columns: []string{"size"}}), nil),
		"two words":     writeAll(NewParquetWriter(io.Discard, Schema{Columns: []string{"a b"}}), nil),
		"full disk":     writeAll(NewParquetWriter(fullDisk{}, schemaOf(1)), rowsOf(1, 1)),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestNPY(t *testing.T) {
	file := must(os.Create(filepath.Join(t.TempDir(), "t.npy")))
	defer file.Close()
	must(0, writeAll(NewNPYWriter(file, schemaOf(2)), rowsOf(3, 2)))
	must(file.Seek(0, io.SeekStart))
	r := must(npyio.NewReader(file))
	var got []float64
	must(0, r.Read(&got))
	if !slices.Equal(r.Header.Descr.Shape, []int{3, 2}) || !slices.Equal(got, []float64{0, 0, 0, 0.25, 0, 0.5}) {
		t.Errorf("got %v, %v", r.Header, got)
	}
}

func BenchmarkParquet(b *testing.B) {
	for _, width := range []int{33, 4000} {
		schema, rows := schemaOf(width), rowsOf(8_000_000/(width+100), width)
		path := filepath.Join(b.TempDir(), "t.parquet")
		data := encode(schema, rows)
		must(0, os.WriteFile(path, data, 0o644))
		b.Run(fmt.Sprint("write/", width), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				must(0, writeAll(NewParquetWriter(io.Discard, schema), rows))
			}
		})
		b.Run(fmt.Sprint("read/", width), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				table := must(Open(path))
				for row, err := range table.Rows() {
					must(row, err)
				}
				table.Close()
			}
		})
	}
}

// FuzzOpen looks for panics, hangs and huge allocations, and checks that whatever is read can be written again.
func FuzzOpen(f *testing.F) {
	f.Add(encode(schemaOf(2), rowsOf(3, 2)))
	for _, path := range must(filepath.Glob(filepath.Join("testdata", "*.parquet"))) {
		f.Add(must(os.ReadFile(path)))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		checkAllocation(t, func() { _, _, _ = decode(dir, data) })
		if schema, rows, err := decode(dir, data); err == nil {
			if _, again, err := decode(dir, encode(schema, rows)); err != nil || len(again) != len(rows) {
				t.Fatalf("written again: %v", err)
			}
		}
	})
}

func TestOwnColumnsAreFoundBesideOurs(t *testing.T) {
	schema := schemaOf(2)
	schema.Columns[1] = "own_x"
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(0, os.WriteFile(path, encode(schema, rowsOf(3, 2)), 0o600))
	table := must(Open(path))
	defer table.Close()
	if !slices.Equal(table.Own, []string{"own_x"}) || table.NoMetadata != nil {
		t.Errorf("got %q, %v", table.Own, table.NoMetadata)
	}
}
