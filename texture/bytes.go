package texture

import (
	"context"
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// byteShares is each byte value's share of the stream, then log2 of the stream's length.
var byteShares = descriptor{
	name:    "bytes",
	version: 1,
	columns: func() []string { return append(numbered("bytes_%02x", 256), "bytes_log2_size") },
	describe: func(ctx context.Context, dst []float64, p plot.Picture) {
		var counts [256]uint64
		for strip := range streamStrips(ctx, p, 0, p.Len()) {
			kernel.GreyHistogram(&counts, strip)
		}
		setShares(dst, counts[:])
		dst[len(counts)] = math.Log2(float64(p.Len()))
	},
}
