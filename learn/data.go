package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
)

// Data is a set of labelled vectors. Fitting never changes it.
type Data struct {
	X [][]float32 // one row a sample, all of one length
	// Read takes the place of X for rows that are not kept in memory. It returns row i, the same each time, and
	// must be safe for concurrent use. It may return the row in buffer, which is nil or one of its own results.
	// The classifiers forest, extra, additive and ensemble then hold only a byte a value; the others load every row.
	Read    func(buffer []float32, i int) ([]float32, error) `json:"-"`
	Y       []int                                            // each row's class, from 0 to Classes-1
	Classes int                                              // a class may have no rows; it then gets probability 0
}

func (d Data) row(buffer []float32, i int) ([]float32, error) {
	if d.X != nil {
		return d.X[i], nil
	}
	return d.Read(buffer, i)
}

func (d Data) allRows() (rows [][]float32, err error) {
	rows = make([][]float32, len(d.Y))
	for i := 0; i < len(rows) && err == nil; i++ {
		rows[i], err = d.row(nil, i)
	}
	return rows, err
}

// eachTile visits the rows binTile at a time, in any order.
func (d Data) eachTile(ctx context.Context, threads int, visit func(worker, first int, rows [][]float32)) error {
	tiles := make([][binTile][]float32, parallel.Threads(threads))
	errs := make([]error, parallel.Threads(threads))
	err := parallel.For(ctx, threads, (len(d.Y)+binTile-1)/binTile, func(worker, tile int) {
		first := tile * binTile
		rows := tiles[worker][:min(binTile, len(d.Y)-first)]
		for i := 0; i < len(rows) && errs[worker] == nil; i++ {
			rows[i], errs[worker] = d.row(rows[i], first+i)
		}
		if errs[worker] == nil {
			visit(worker, first, rows)
		}
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// check returns the length of a row.
func (d Data) check(ctx context.Context) (features int, err error) {
	if (d.X != nil || d.Read == nil) && len(d.X) != len(d.Y) {
		return 0, fmt.Errorf("%d rows but %d labels", len(d.X), len(d.Y))
	}
	var row []float32
	var zeros []float64
	for i, class := range d.Y {
		row, err = d.row(row, i)
		if err != nil || ctx.Err() != nil {
			return 0, cmp.Or(err, ctx.Err())
		}
		if i == 0 {
			features = len(row)
			zeros = make([]float64, features)
		}
		if len(row) != features {
			return 0, fmt.Errorf("row %d has %d values, not %d", i, len(row), features)
		}
		if class < 0 || class >= d.Classes {
			return 0, fmt.Errorf("row %d has class %d of %d", i, class, d.Classes)
		}
		// Zero times a value is zero unless that is NaN or infinite, and the kernel is the quick way to multiply.
		if features > 0 && kernel.WeightedDistance(row, zeros, zeros) != 0 {
			at := slices.IndexFunc(row, func(v float32) bool { return v*0 != 0 })
			return 0, fmt.Errorf("row %d holds %v", i, row[at])
		}
	}
	if features == 0 {
		return 0, errors.New("no samples to learn from")
	}
	return features, nil
}

// withoutEmptyClasses numbers anew the classes that have rows, and also returns their old numbers.
func (d Data) withoutEmptyClasses() (dense Data, present []int) {
	present = slices.Clone(slices.Compact(slices.Sorted(slices.Values(d.Y))))
	d.Classes = len(present)
	d.Y = slice.Map(d.Y, func(class int) int {
		place, _ := slices.BinarySearch(present, class)
		return place
	})
	return d, present
}
