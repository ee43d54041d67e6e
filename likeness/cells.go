package likeness

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
)

const (
	// cellLen is the mean number of signatures in a cell.
	cellLen = 64
	// The centres move in refinements rounds of k-means, each over one signature in refinementStride.
	refinements, refinementStride = 2, 3
)

// NewIndex indexes all, which it keeps. If threads is not positive, it uses all cores. The index is the same on any number.
func NewIndex(ctx context.Context, all []Signature, threads int) (*Index, error) {
	if len(all) <= exactLen {
		return ExactIndex(all), ctx.Err()
	}
	return divide(ctx, all, threads)
}

// divide returns an Index with cells.
func divide(ctx context.Context, all []Signature, threads int) (*Index, error) {
	random := rand.New(rand.NewPCG(1, 1))
	centres := make([]Signature, len(all)/cellLen)
	for i := range centres {
		centres[i] = all[i*cellLen+random.IntN(cellLen)]
	}
	for round := range refinements {
		x, err := assign(ctx, all, round, refinementStride, centres, threads)
		if err != nil {
			return nil, err
		}
		err = parallel.For(ctx, threads, len(centres), func(_, i int) {
			if len(x.cells[i]) > 0 {
				centres[i] = centreOf(all, x.cells[i])
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return assign(ctx, all, 0, 1, centres, threads)
}

// assign puts one signature in stride, from first on, in the cell of its nearest centre.
func assign(ctx context.Context, all []Signature, first, stride int, centres []Signature, threads int) (x *Index, err error) {
	x = ExactIndex(all)
	x.cells, x.centres = make([][]int32, len(centres)), ExactIndex(centres)
	if len(centres) > thorough {
		if x.centres, err = divide(ctx, centres, threads); err != nil {
			return nil, err
		}
	}
	cellOf := make([]int, (len(all)-first+stride-1)/stride)
	err = parallel.For(ctx, threads, len(cellOf), func(_, i int) {
		cellOf[i] = x.centres.search(&all[first+i*stride], 1, kernel.MaxGap, len(centres), quick)[0].index()
	})
	for i, cell := range cellOf {
		x.cells[cell] = append(x.cells[cell], int32(first+i*stride))
	}
	return x, err
}

// centreOf returns the commonest value of each hash, and the mean of each level, in a panel of the members.
func centreOf(all []Signature, members []int32) (centre Signature) {
	panel := slices.Collect(spread(members, panelLen))
	for at := range openingAt {
		var counts [256]uint8
		for _, i := range panel {
			hash := all[i][at]
			counts[hash]++
			if counts[hash] > counts[centre[at]] {
				centre[at] = hash
			}
		}
	}
	for at := openingAt; at < Size; at++ {
		sum := len(panel) / 2
		for _, i := range panel {
			sum += int(all[i][at])
		}
		centre[at] = byte(sum / len(panel))
	}
	return centre
}
