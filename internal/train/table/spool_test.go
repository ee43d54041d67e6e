package table

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

// respooler writes the rows that it gets as a spool again.
type respooler struct {
	spool []byte
	last  Row
}

func (r *respooler) Write(row *Row) error {
	r.spool, r.last = AppendSpooled(r.spool, row), *row
	return nil
}

func (*respooler) Close() error { return nil }

func TestASpoolKeepsRowsAndShowsACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })
		row := Row{
			Path: text.Draw(t, "path"), Label: text.Draw(t, "label"), Group: text.Draw(t, "group"), HeldOut: rapid.Bool().Draw(t, "held out"),
			Date: time.Unix(rapid.Int64Range(-1e10, 1e10).Draw(t, "date"), 0), SHA256: [32]byte{31: 1}, Size: rapid.Int64Min(0).Draw(t, "size"),
			Signature: []byte(text.Draw(t, "signature")), Values: rapid.SliceOf(rapid.Float64()).Draw(t, "values"),
		}
		first := AppendSpooled(nil, &Row{})
		spool := AppendSpooled(first, &row)
		var copied respooler
		err := ReadSpool(context.Background(), copied.Write, bytes.NewReader(spool))
		got := copied.last
		if err != nil || !bytes.Equal(copied.spool, spool) || !got.Date.Equal(row.Date) || !slices.Equal(got.Values, row.Values) || !bytes.Equal(got.Signature, row.Signature) ||
			got.Path != row.Path || got.Label != row.Label || got.Group != row.Group || got.HeldOut != row.HeldOut || got.Size != row.Size || got.SHA256 != row.SHA256 {
			t.Fatalf("got %+v, %v", got, err)
		}
		if cut := rapid.IntRange(len(first)+1, len(spool)-1).Draw(t, "cut"); ReadSpool(context.Background(), copied.Write, bytes.NewReader(spool[:cut])) == nil {
			t.Fatalf("a spool cut at %d of %d passes for whole", cut, len(spool))
		}
	})
}

func FuzzSpool(f *testing.F) {
	f.Add(AppendSpooled(nil, &Row{Path: "a", Date: time.Unix(1, 0), Signature: []byte{1}, Values: []float64{1, 2}}))
	f.Fuzz(func(t *testing.T, spool []byte) {
		var once, twice respooler
		_ = ReadSpool(context.Background(), once.Write, bytes.NewReader(spool))
		if err := ReadSpool(context.Background(), twice.Write, bytes.NewReader(once.spool)); err != nil || !bytes.Equal(once.spool, twice.spool) {
			t.Errorf("the rows that were read do not survive a second copy: %v", err)
		}
	})
}
