package table

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/base/wire"
)

// A spool is rows one after another, each behind its length. Unlike a table, it can be cut between rows and continued.

// maxSpooledRow is far above any real row, and keeps a damaged length from costing memory.
const maxSpooledRow = 16 << 20

// The flags of a spooled row.
const (
	spooledHeldOut = 1 << iota
	spooledFold    // the fold follows the values
)

// AppendSpooled appends row to a spool.
func AppendSpooled(spool []byte, row *Row) []byte {
	date, _ := row.Date.UTC().MarshalBinary() // fails only for an odd time zone
	var flags uint64
	if row.HeldOut {
		flags |= spooledHeldOut
	}
	if row.Fold != "" {
		flags |= spooledFold
	}
	var w wire.Writer
	w.Text(row.Path)
	w.Text(row.Label)
	w.Text(row.Group)
	w.Text(row.Caveat)
	w.Blob(date)
	w.Blob(row.SHA256[:])
	w.Blob(row.Signature)
	wire.Put(&w, []uint64{uint64(row.Size), flags})
	wire.Put(&w, row.Values)
	if row.Fold != "" {
		w.Text(row.Fold)
	}
	return wire.AppendRow(spool, &w)
}

// ReadSpool calls use with every row of a spool.
func ReadSpool(ctx context.Context, use func(*Row) error, rows io.Reader) error {
	spool := bufio.NewReaderSize(rows, 256<<10)
	for ctx.Err() == nil {
		if _, err := spool.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		row, err := readSpooled(spool)
		if err != nil {
			return fmt.Errorf("read the gathered rows: %w", err)
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func readSpooled(spool io.Reader) (*Row, error) {
	encoded, err := wire.ReadRow(spool, nil, maxSpooledRow)
	if err != nil {
		return nil, err
	}
	r := wire.NewReader(encoded)
	row := &Row{Path: r.Text(), Label: r.Text(), Group: r.Text(), Caveat: r.Text()}
	r.Require(row.Date.UnmarshalBinary(r.Blob()) == nil, "a date is malformed")
	copy(row.SHA256[:], r.Blob())
	row.Signature = r.Blob()
	var flags uint64
	if numbers := wire.GetN[uint64](r, 2); numbers != nil {
		row.Size = int64(numbers[0])
		flags = numbers[1]
	}
	row.HeldOut = flags&spooledHeldOut != 0
	row.Values = wire.Get[float64](r)
	if flags&spooledFold != 0 {
		row.Fold = r.Text()
	}
	return row, r.Close()
}
