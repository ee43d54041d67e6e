package table

import (
	"errors"
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var errNull = errors.New("a missing value")

// A column reads one column of a row group, page by page.
type column struct {
	*parquet.Column
	pages   parquet.Pages
	page    parquet.Page
	values  parquet.ValueReader
	doubles []float64 // what is left of a page of plain float64s, which are read in place
}

// start moves to a row group's chunk.
func (c *column) start(chunk parquet.ColumnChunk) {
	c.close()
	c.pages = chunk.Pages()
}

func (c *column) close() {
	parquet.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close() // only returns buffers to their pool
	}
	*c = column{Column: c.Column}
}

func (c *column) nextPage() (err error) {
	parquet.Release(c.page)
	c.page, err = c.pages.ReadPage()
	if errors.Is(err, parquet.ErrCorrupted) {
		return errChecksum
	} else if err != nil {
		return errPage
	}
	c.values = c.page.Values()
	return nil
}

// next reads one value into cell[0]. It is valid until the next call.
func (c *column) next(cell []parquet.Value) error {
	for {
		if c.values != nil {
			if n, err := c.values.ReadValues(cell); n > 0 {
				return nil
			} else if !errors.Is(err, io.EOF) {
				return errPage
			}
		}
		if err := c.nextPage(); err != nil {
			return err
		}
	}
}

// floats reads len(cells) numbers into every stride-th place of dst, and returns how many it read.
func (c *column) floats(dst []float64, stride int, cells []parquet.Value) (done int, err error) {
	for done < len(cells) {
		n := min(len(c.doubles), len(cells)-done)
		for i, v := range c.doubles[:n] {
			dst[(done+i)*stride] = v
		}
		c.doubles = c.doubles[n:]
		if c.values != nil {
			n, err = c.values.ReadValues(cells[done:])
			if n == 0 && !errors.Is(err, io.EOF) {
				return done, errPage
			}
			for i, cell := range cells[done : done+n] {
				if cell.IsNull() {
					return done + i, errNull
				}
				dst[(done+i)*stride] = number(cell)
			}
		}
		done += n
		if n > 0 {
			continue
		}
		if err := c.nextPage(); err != nil {
			return done, err
		}
		if c.Type().Kind() == parquet.Double && c.page.Dictionary() == nil && c.page.NumNulls() == 0 {
			data := c.page.Data()
			c.doubles = data.Double()
			c.values = nil
		}
	}
	return done, nil
}

func number(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Double:
		return v.Double()
	case parquet.Float:
		return float64(v.Float())
	case parquet.Boolean:
		if v.Boolean() {
			return 1
		}
		return 0
	}
	return float64(integer(v))
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func (c *column) logicalType() any {
	if logical := c.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// holdsIntegers is false for dates and decimals, which are stored as integers too.
func (c *column) holdsIntegers() bool {
	_, isInteger := c.logicalType().(*format.IntType)
	return isInteger
}

func (c *column) holdsNumbers() bool {
	switch c.Type().Kind() {
	case parquet.Double, parquet.Float, parquet.Boolean:
		return true
	}
	return c.holdsIntegers()
}

func (c *column) time(v parquet.Value) (time.Time, error) {
	switch logical := c.logicalType().(type) {
	case *format.DateType:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())), nil
	case *format.TimestampType:
		switch logical.Unit.Value.(type) {
		case *format.MilliSeconds:
			return time.UnixMilli(v.Int64()).UTC(), nil
		case *format.MicroSeconds:
			return time.UnixMicro(v.Int64()).UTC(), nil
		case *format.NanoSeconds:
			return time.Unix(0, v.Int64()).UTC(), nil
		}
	}
	return time.Time{}, errors.New("not a date; convert the column to a timestamp")
}
