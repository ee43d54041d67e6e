// Package table writes feature tables as Parquet or NumPy files, and reads the Parquet ones back.
package table

import (
	"fmt"
	"math"
	"time"
)

// A Schema says what a table's values are and how they were made.
type Schema struct {
	Features string         // such as "sfta+gabor"
	Versions map[string]int // by descriptor, and for "signature"
	Columns  []string       // one name a value, without spaces
	Layout   string         // JSON, or "" if unknown
	Input    string         // "plot" or "bytes"
	Programs bool           // each PE sample was described without its overlay and padding
	HasFolds bool           // the table is written with the column fold
}

// A Row is one sample.
type Row struct {
	Path, Label, Group string
	Date               time.Time // zero if unknown
	HeldOut            bool      // in the data set's own validation part
	Fold               string    // in which the data set wants it tested, if it says
	SHA256             [32]byte
	Size               int64
	Caveat             string // why the sample cannot be called benign, if there is a reason
	CopyGroup          int    // near-copies share one, from 1; 0 if not known. It is for other tools, and is not read back
	Signature          []byte // opaque here
	Values             []float64
}

// A Writer writes a table. It keeps no reference to a row.
type Writer interface {
	Write(*Row) error
	// Close completes the table, and leaves the underlying writer open.
	Close() error
}

// checkValues refuses values that no classifier could use.
func checkValues(values []float64, columns []string) error {
	if len(values) != len(columns) {
		return fmt.Errorf("%d values for %d columns", len(values), len(columns))
	}
	for i, v := range values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return fmt.Errorf("column %q: %v is not a finite number", columns[i], v)
		}
	}
	return nil
}
