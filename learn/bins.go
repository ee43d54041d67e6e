package learn

import (
	"context"
	"math"
	"runtime/debug"
	"slices"

	"github.com/malgrain/malgrain/internal/base/parallel"
)

const (
	// maxBins lets a set of bins fit in a word.
	maxBins = 64
	// binSample is the most rows that are sorted to place a feature's cuts.
	binSample = 1024
	// binTile rows are binned together, which fills a cache line of each column.
	binTile = 64
	// largeBins, in bytes, take so long to learn from that a garbage collection is nothing beside it.
	largeBins = 32 << 20
)

// A column is one feature with each row's value replaced by its bin.
type column struct {
	feature int
	cuts    []float32 // ascending; a value's bin is the number of cuts below it
	bins    []uint8   // one a row
}

// binned is a training set at a byte a value, without the features that are constant.
// A feature's bins hold about equal numbers of rows, so its scale and its outliers do not matter.
type binned struct {
	columns []column
	rows    int
	bins    []uint8 // all the columns', each padded to whole tiles
}

func (b *binned) tiles() int { return (b.rows + binTile - 1) / binTile }

// binData holds only a tile of rows at a time, so they need not be in memory.
func binData(ctx context.Context, data Data, threads int) (*binned, error) {
	columns, err := cutFeatures(ctx, data, threads)
	if err != nil {
		return nil, err
	}
	b := &binned{columns: columns, rows: len(data.Y)}
	size := len(columns) * b.tiles() * binTile
	if size >= largeBins {
		debug.FreeOSMemory() // or the last fit's bins would lie beside these until the heap had doubled
	}
	b.bins = make([]uint8, size)
	keys := make([]cutKeys, len(columns))
	for f := range columns {
		columns[f].bins = b.bins[f*b.tiles()*binTile:][:b.rows]
		keys[f] = newCutKeys(columns[f].cuts)
	}
	return b, data.eachTile(ctx, threads, func(_, first int, rows [][]float32) {
		for f, c := range columns {
			keys[f].bin(c.bins[first:], rows, c.feature)
		}
	})
}

// cutKeys holds the order keys of a column's cuts, and then a key above all others.
// A binary search over a fixed length needs no branch.
type cutKeys [maxBins]int32

func newCutKeys(cuts []float32) (keys cutKeys) {
	for i := range keys {
		keys[i] = math.MaxInt32
		if i < len(cuts) {
			keys[i] = int32(orderKey(cuts[i]))
		}
	}
	return keys
}

func (keys *cutKeys) bin(dst []uint8, rows [][]float32, feature int) {
	for i, row := range rows {
		key, bin := orderKey(row[feature]), int64(0)
		for step := int64(maxBins / 2); step > 0; step /= 2 {
			bin += step & ((int64(keys[uint64(bin+step-1)%maxBins]) - key) >> 63)
		}
		dst[i] = uint8(bin)
	}
}

// cutFeatures returns a column, as yet without bins, for each feature that varies.
// It places the cuts by evenly spaced rows, and by the extremes, which keep a feature that is set in only a few rows.
func cutFeatures(ctx context.Context, data Data, threads int) ([]column, error) {
	sample, err := extremes(ctx, data, threads)
	if err != nil {
		return nil, err
	}
	for i, size := 0, min(len(data.Y), binSample); i < size; i++ {
		row, err := data.row(nil, i*len(data.Y)/size)
		if err != nil {
			return nil, err
		}
		sample = append(sample, row)
	}
	columns := make([]column, len(sample[0]))
	err = parallel.For(ctx, threads, len(columns), func(_, f int) {
		if sample[0][f] == sample[1][f] {
			return
		}
		var values [binSample + 2]float32
		for i, row := range sample {
			values[i] = row[f]
		}
		columns[f] = column{feature: f, cuts: placeCuts(values[:len(sample)])}
	})
	return slices.DeleteFunc(columns, func(c column) bool { return len(c.cuts) == 0 }), err
}

// extremes returns a row of each feature's least value, and one of its greatest.
func extremes(ctx context.Context, data Data, threads int) ([][]float32, error) {
	bounds := make([][][]float32, parallel.Threads(threads))
	err := data.eachTile(ctx, threads, func(worker, _ int, rows [][]float32) { bounds[worker] = widenBounds(bounds[worker], rows) })
	if err != nil {
		return nil, err
	}
	return widenBounds(nil, slices.Concat(bounds...)), nil
}

func widenBounds(bounds, rows [][]float32) [][]float32 {
	if bounds == nil {
		bounds = [][]float32{slices.Clone(rows[0]), slices.Clone(rows[0])}
	}
	for _, row := range rows {
		low, high := bounds[0][:len(row)], bounds[1][:len(row)]
		for f, v := range row {
			low[f], high[f] = min(low[f], v), max(high[f], v)
		}
	}
	return bounds
}

// byRow spends the bins on a table of what to[column] makes of each, row by row. A copy would double training's memory.
func (b *binned) byRow(to [][maxBins]uint8) []uint8 {
	// First each column's piece of a tile goes beside the other columns', along the cycles of that permutation.
	width, tiles := len(b.columns), b.tiles()
	piece := func(at int) *[binTile]uint8 { return (*[binTile]uint8)(b.bins[at*binTile:]) }
	placed := make([]bool, width*tiles)
	for start := range placed {
		held := *piece(start)
		for at := start; !placed[at]; {
			placed[at] = true
			column, tile := at/tiles, at%tiles
			at = tile*width + column
			held, *piece(at) = *piece(at), held
		}
	}
	pieces := make([]uint8, width*binTile)
	for t := range tiles {
		tile := b.bins[t*len(pieces):][:len(pieces)]
		copy(pieces, tile)
		for f := range width {
			for i, bin := range pieces[f*binTile:][:binTile] {
				tile[i*width+f] = to[f][bin%maxBins]
			}
		}
	}
	return b.bins
}

// placeCuts sorts sample, and returns cuts that lie between its values and share them evenly.
// With few distinct values, each gets a bin.
func placeCuts(sample []float32) []float32 {
	slices.Sort(sample)
	gaps := 0
	for i := 1; i < len(sample); i++ {
		if sample[i-1] < sample[i] {
			gaps++
		}
	}
	cuts := make([]float32, 0, min(gaps, maxBins-1))
	for i, start := 1, 0; i < len(sample) && len(cuts) < cap(cuts); i++ {
		low, high := sample[i-1], sample[i]
		if low == high {
			continue
		}
		spare := cap(cuts) - len(cuts)
		binHasItsShare := (i-start)*(spare+1) >= len(sample)-start
		if gaps <= spare || binHasItsShare {
			cut := float32((float64(low) + float64(high)) / 2)
			if cut == high { // neighbouring floats have nothing between them
				cut = low
			}
			cuts = append(cuts, cut)
			start = i
		}
		gaps--
	}
	return cuts
}

// orderKey maps finite floats to integers in the same order.
func orderKey(v float32) int64 {
	bits := int64(int32(math.Float32bits(v)))
	sign := bits >> 63
	return (bits&math.MaxInt32 ^ sign) - sign
}

// partition moves the rows whose bin is at most cut to the front, keeping the
// order on both sides, and returns their number. spare is as long as rows.
func (c *column) partition(rows, spare []int32, cut int) int {
	left, right := 0, 0
	for _, row := range rows {
		above := oneIf(int(c.bins[row]) > cut)
		rows[left], spare[right] = row, row
		left, right = left+1-above, right+above
	}
	copy(rows[left:], spare[:right])
	return left
}

// gather copies the bins of rows to dst, and returns a bit for each bin among them.
func (c *column) gather(dst []uint8, rows []int32) (occupied uint64) {
	bins, dst := c.bins, dst[:len(rows)]
	for i, row := range rows {
		bin := bins[row]
		dst[i] = bin
		occupied |= 1 << (bin % maxBins)
	}
	return occupied
}

// oneIf compiles to no branch, which would be mispredicted half the time.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// countUp sets each element to its index.
func countUp(order []int32) {
	for i := range order {
		order[i] = int32(i)
	}
}
