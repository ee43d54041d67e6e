package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// The format goes up when an older malgrain would misread a table. A table carries the lowest that describes it.
const (
	firstFormat    = 1
	programsFormat = 2 // has Schema.Programs set
	newestFormat   = programsFormat
)

// metadataKey is where pandas keeps DataFrame.attrs: the only metadata that it carries from reading to saving.
const metadataKey = "PANDAS_ATTRS"

// The columns before the values.
const (
	pathColumn = iota
	labelColumn
	sha256Column
	sizeColumn
	groupColumn
	dateColumn
	splitColumn
	caveatColumn
	copyGroupColumn
	signatureColumn
	foldColumn // last, as most tables are written without it
)

var sampleFields = [...]struct {
	name      string
	node      parquet.Node
	droppable bool // a user may remove the column
}{
	pathColumn:      {"path", parquet.String(), false},
	labelColumn:     {"label", parquet.String(), true},
	sha256Column:    {"sha256", parquet.String(), false},
	sizeColumn:      {"size", parquet.Leaf(parquet.Int64Type), false},
	groupColumn:     {"group", parquet.String(), true},
	dateColumn:      {"date", parquet.Optional(parquet.Timestamp(parquet.Microsecond)), true},
	splitColumn:     {"split", parquet.String(), true},
	caveatColumn:    {"caveat", parquet.String(), true},
	copyGroupColumn: {"near_copy_group", parquet.Optional(parquet.Leaf(parquet.Int64Type)), true},
	signatureColumn: {"signature", parquet.Leaf(parquet.ByteArrayType), false},
	foldColumn:      {"fold", parquet.String(), true},
}

// fieldCount returns how many of sampleFields are written.
func (s *Schema) fieldCount() int {
	if s.HasFolds {
		return len(sampleFields)
	}
	return foldColumn
}

type attrs[T any] struct {
	Malgrain *T `json:"malgrain"`
}

type metadata struct {
	Format   int            `json:"format"`
	Features string         `json:"features"`
	Versions map[string]int `json:"versions"`
	Layout   string         `json:"layout"`
	Input    string         `json:"input"`
	Programs bool           `json:"programs,omitempty"`
	// Columns is one string because pandas copies attrs, element by element, at every operation.
	Columns string `json:"columns"`
}

func (s *Schema) format() int {
	if s.Programs {
		return programsFormat
	}
	return firstFormat
}

func (s *Schema) encode() (string, error) {
	if err := s.checkColumns(); err != nil {
		return "", err
	}
	text, err := json.Marshal(attrs[metadata]{&metadata{
		s.format(), s.Features, s.Versions, s.Layout, s.Input, s.Programs, strings.Join(s.Columns, " "),
	}})
	return string(text), err
}

var errNoMetadata = errors.New("not a feature table of malgrain's, or one saved without its metadata")

// missingMetadata says how to keep the metadata in the tool that wrote a file.
func missingMetadata(createdBy string) error {
	advice := `in pandas, set table.attrs = pd.read_parquet("original.parquet").attrs before saving`
	switch tool := strings.ToLower(createdBy); {
	case strings.Contains(tool, "duckdb"):
		advice = `in DuckDB, run SET VARIABLE attrs = (SELECT decode(value) FROM parquet_kv_metadata('original.parquet') ` +
			`WHERE key = 'PANDAS_ATTRS'); and give COPY the option KV_METADATA {PANDAS_ATTRS: getvariable('attrs')}`
	case strings.Contains(tool, "polars"):
		advice = `in Polars, give write_parquet the argument ` +
			`metadata={"PANDAS_ATTRS": pl.read_parquet_metadata("original.parquet")["PANDAS_ATTRS"]}`
	}
	return fmt.Errorf("%w; to keep that %s", errNoMetadata, advice)
}

func decodeSchema(file *parquet.File) (Schema, error) {
	text, _ := file.Lookup(metadataKey)
	// The version comes first, as a newer format may have changed the rest.
	var version attrs[struct{ Format int }]
	isWellFormed := json.Unmarshal([]byte(text), &version) == nil
	if text == "" || isWellFormed && version.Malgrain == nil {
		return Schema{}, missingMetadata(file.Metadata().CreatedBy)
	}
	if isWellFormed && version.Malgrain.Format > newestFormat {
		return Schema{}, fmt.Errorf("the table has format %d, newer than this malgrain's %d; upgrade malgrain",
			version.Malgrain.Format, newestFormat)
	}
	var all attrs[metadata]
	if err := json.Unmarshal([]byte(text), &all); err != nil || all.Malgrain.Format < firstFormat {
		return Schema{}, errors.New("the table's metadata is damaged")
	}
	m := all.Malgrain
	s := Schema{Features: m.Features, Versions: m.Versions, Columns: strings.Fields(m.Columns), Layout: m.Layout, Input: m.Input, Programs: m.Programs}
	return s, s.checkColumns()
}

func (s *Schema) checkColumns() error {
	if most := maxColumns - len(sampleFields); len(s.Columns) > most {
		return fmt.Errorf("a table has at most %d values a row", most)
	}
	seen := map[string]bool{}
	for _, f := range sampleFields {
		seen[f.name] = true
	}
	for _, name := range s.Columns {
		if seen[name] || !slices.Equal(strings.Fields(name), []string{escape(name)}) {
			return fmt.Errorf("the column name %q is repeated or is not one word", name)
		}
		seen[name] = true
	}
	return nil
}
