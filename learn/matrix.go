package learn

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// A matrix is dense and row-major. Its products are built from
// package kernel's, which are several times as fast as gonum's.
type matrix struct {
	rows, cols int
	values     []float64
}

// Products go tile by tile, so that what a tile reads stays in the first-level cache.
const (
	tileRows  = 8
	tileDepth = 256
)

func newMatrix(rows, cols int) matrix { return matrix{rows, cols, make([]float64, rows*cols)} }

func oneRow(values []float64) matrix { return matrix{1, len(values), values} }

func identity(size int) matrix {
	m := newMatrix(size, size)
	for i := range size {
		m.row(i)[i] = 1
	}
	return m
}

func decodeMatrix(r *wire.Reader, rows, cols int) matrix {
	return matrix{rows, cols, wire.GetN[float64](r, rows*cols)}
}

func (m matrix) row(i int) []float64 { return m.values[i*m.cols : (i+1)*m.cols] }

// slice returns the rows from lo up to hi, sharing their memory.
func (m matrix) slice(lo, hi int) matrix {
	return matrix{hi - lo, m.cols, m.values[lo*m.cols : hi*m.cols]}
}

// applyTo sets dst to m x.
func (m matrix) applyTo(dst, x []float64) { kernel.Dots(dst[:m.rows], x, m.values, m.cols) }

// mirrored copies m's lower triangle into its upper one, and returns m.
func (m matrix) mirrored() matrix {
	for i := range m.rows {
		for j, v := range m.row(i)[:i] {
			m.row(j)[i] = v
		}
	}
	return m
}

func (m matrix) trace() (sum float64) {
	for i := range m.rows {
		sum += m.row(i)[i]
	}
	return sum
}

func (m matrix) transposed() matrix {
	buffer := make([]float64, len(m.values))
	for lo := 0; lo < m.rows; lo += tileRows {
		hi := min(lo+tileRows, m.rows)
		for j := range m.cols {
			column := buffer[j*m.rows+lo : j*m.rows+hi]
			for i := range column {
				column[i] = m.values[(lo+i)*m.cols+j]
			}
		}
	}
	return matrix{m.cols, m.rows, buffer}
}

// algebra runs the matrix operations that take long. Once ctx has ended they
// return early with unfinished results, so its user must check ctx.Err last.
type algebra struct {
	ctx     context.Context
	threads int
}

func (al algebra) each(n int, work func(i int)) {
	_ = parallel.For(al.ctx, al.threads, n, func(_, i int) { work(i) }) // see algebra
}

// addProduct adds a bᵀ to sum. With lower, what lies above the diagonal is left undefined.
func (al algebra) addProduct(sum, a, b matrix, lower bool) {
	const band = 8 * tileRows // rows of a that one thread takes at a time
	al.each((a.rows+band-1)/band, func(at int) {
		top, bottom := at*band, min(at*band+band, a.rows)
		width := b.rows
		if lower {
			width = bottom
		}
		var dots [tileRows]float64
		for from := 0; from < a.cols; from += tileDepth {
			to := min(from+tileDepth, a.cols)
			for left := 0; left < width; left += tileRows {
				tile, first := dots[:min(tileRows, width-left)], top
				if lower {
					first = max(top, left)
				}
				for i := first; i < bottom; i++ {
					kernel.Dots(tile, a.row(i)[from:to], b.values[left*b.cols+from:], b.cols)
					out := sum.row(i)[left:]
					for j, dot := range tile {
						out[j] += dot
					}
				}
			}
		}
	})
}

// product returns a bᵀ.
func (al algebra) product(a, b matrix) matrix {
	sum := newMatrix(a.rows, b.rows)
	al.addProduct(sum, a, b, false)
	return sum
}

// gram returns the lower triangle of m mᵀ.
func (al algebra) gram(m matrix) matrix {
	sum := newMatrix(m.rows, m.rows)
	al.addProduct(sum, m, m, true)
	return sum
}

// scatter returns the lower triangle of mᵀ m.
func (al algebra) scatter(m matrix) matrix {
	sum := newMatrix(m.cols, m.cols)
	bands := roundUp(m.cols, bandRows) / bandRows
	zeros := new([bandRows]float64)
	buffer := make([]float64, min(tileDepth, m.rows)*bands*bandRows)
	for lo := 0; lo < m.rows && al.ctx.Err() == nil; lo += tileDepth {
		block := m.slice(lo, min(lo+tileDepth, m.rows))
		columns := affine{inputs: block.rows, bands: buffer} // blockᵀ
		for left := 0; left < m.cols; left += bandRows {
			band := columns.band(left)
			for i := range block.rows {
				// Past the end of a row it takes from the next, which reaches only results that are thrown away.
				if from := block.values[i*m.cols+left:]; len(from) >= bandRows {
					values := [bandRows]float64(from) // by way of a variable, the copy needs no call
					*(*[bandRows]float64)(band[i*bandRows:]) = values
				} else {
					copy(band[i*bandRows:], from)
				}
			}
		}
		al.each(bands, func(at int) {
			left, tile := at*bandRows, float64Pool.get(bandRows*bandRows)
			defer float64Pool.put(tile)
			for top := left; top < m.cols; top += bandRows {
				xs := kernel.Vectors{Values: columns.band(top), Count: min(bandRows, m.cols-top), Stride: 1, Step: bandRows}
				kernel.BandProducts(*tile, bandRows, xs, zeros, columns.band(left))
				for i := range xs.Count {
					out := sum.row(top + i)[left:min(left+bandRows, m.cols)]
					floats.Add(out, (*tile)[i*bandRows:][:len(out)])
				}
			}
		})
	}
	return sum
}

// A cholesky is the lower triangular L of a positive definite matrix L Lᵀ.
type cholesky struct{ matrix }

// factor returns the factor of s + ridge I, given the lower triangle of the
// positive semi-definite s, which it overwrites. The ridge must be positive.
func (al algebra) factor(s matrix, ridge float64) cholesky {
	l := cholesky{s}
	var dot [1]float64
	for i := 0; i < s.rows && al.ctx.Err() == nil; i++ {
		row := s.row(i)
		l.forward(row[:i])
		kernel.Dots(dot[:], row[:i], row, 0)
		// Only rounding can take the pivot below the ridge.
		row[i] = math.Sqrt(max(row[i]-dot[0], 0) + ridge)
	}
	return l
}

// forward replaces x by L⁻¹ x, using the leading len(x) rows of L.
func (l cholesky) forward(x []float64) {
	var dots [tileRows]float64
	for lo := 0; lo < len(x); lo += tileRows {
		tile := dots[:min(tileRows, len(x)-lo)]
		kernel.Dots(tile, x[:lo], l.values[lo*l.cols:], l.cols)
		for at, dot := range tile {
			i := lo + at
			row := l.row(i)
			for j := lo; j < i; j++ {
				dot += row[j] * x[j]
			}
			x[i] = (x[i] - dot) / row[i]
		}
	}
}

// solve replaces x by (L Lᵀ)⁻¹ x.
func (l cholesky) solve(x []float64) {
	l.forward(x)
	for i := len(x) - 1; i >= 0; i-- {
		x[i] /= l.row(i)[i]
		floats.AddScaled(x[:i], -x[i], l.row(i)[:i])
	}
}

// inverse returns L⁻¹.
func (l cholesky) inverse() matrix {
	columns := identity(l.rows)
	for j := range columns.rows {
		l.forward(columns.row(j))
	}
	return columns.transposed()
}

// logDet returns ln det L.
func (l cholesky) logDet() float64 {
	var sum float64
	for i := range l.rows {
		sum += math.Log(l.row(i)[i])
	}
	return sum
}
