package texture

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	bandCount    = 16
	bandMeasures = 4
)

// bandEdges are distances from an end of the stream. The bands widen with the
// distance, as the same content drifts further between builds.
var bandEdges = [bandCount + 1]int{0, 256, 512, 768, 1 << 10, 1536, 2 << 10, 3 << 10, 4 << 10, 6 << 10, 8 << 10, 12 << 10, 16 << 10, 24 << 10, 32 << 10, 64 << 10, 128 << 10}

// bands describes the stream by position: in equal parts, and at fixed distances
// from its start and from its end, which appended or inserted data does not move.
var bands = descriptor{
	name:    "bands",
	version: 1,
	columns: func() []string {
		places := slices.Concat(numbered("bands_part%d", bandCount), numbered("bands_start%d", bandCount), numbered("bands_end%d", bandCount))
		return crossed(places, "entropy", "low", "text", "mean")
	},
	describe: func(ctx context.Context, dst []float64, p plot.Picture) {
		size := p.Len()
		for i := range bandCount {
			near, far := min(bandEdges[i], size), min(bandEdges[i+1], size)
			describeBand(ctx, dst[i*bandMeasures:], p, i*size/bandCount, (i+1)*size/bandCount)
			describeBand(ctx, dst[(bandCount+i)*bandMeasures:], p, near, far)
			describeBand(ctx, dst[(2*bandCount+i)*bandMeasures:], p, size-far, size-near)
		}
	},
}

// describeBand measures the upper nibbles of bytes from to to-1. An empty band gives zeros.
// The measures are the entropy, the share of bytes below 0x10, the share from 0x20 to 0x7f, and the mean nibble.
func describeBand(ctx context.Context, dst []float64, p plot.Picture, from, to int) {
	var counts [16]uint64
	for strip := range streamStrips(ctx, p, from, to) {
		for nibble, count := range kernel.CountNibbles(strip) {
			counts[nibble] += count
		}
	}
	var entropy float64
	var text, sum uint64
	size := float64(max(to-from, 1))
	for nibble, count := range counts {
		entropy += entropyTerm(float64(count) / size)
		sum += uint64(nibble) * count
		if 2 <= nibble && nibble < 8 {
			text += count
		}
	}
	dst[0], dst[1], dst[2], dst[3] = entropy, float64(counts[0])/size, float64(text)/size, float64(sum)/size
}
