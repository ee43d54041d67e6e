//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	const blockRows = 8 // the assembly goes down in whole blocks, and the twins finish
	pairMoments = pairMomentsAVX2
	widenRows = func(dst []float32, dstStride int, src []byte, srcStride, width, rows int) {
		if width < 8 {
			widenRowsGo(dst, dstStride, src, srcStride, width, rows)
			return
		}
		widenAVX2(dst, dstStride, src, srcStride, width, rows)
	}
	across = func(r *RowFilters, dst []TileRow, dstStride int, src []float32, srcStride, rows int) {
		filter := acrossEvenAVX2
		if r.filters[0].Odd {
			filter = acrossOddAVX2
		}
		filter(&dst[0], 4*TileWidth*dstStride, &src[r.radii[0]], 4*srcStride, rows, &r.taps[0], &r.radii, len(r.filters))
	}
	acrossOctaves = func(r *RowFilters, dst []TileRow, dstStride int, src, shifted []float32, srcStride, rows int) {
		octaves := acrossOctavesAVX2
		if hasAVX512 {
			octaves = acrossOctavesAVX512
		}
		octaves(&dst[0], 4*TileWidth*dstStride, &src[r.radii[0]], &shifted[r.radii[0]], 4*srcStride, rows, &r.taps[0])
	}
	down = func(f Filter, dst, src []TileRow) {
		if len(dst) < blockRows {
			downGo(f, dst, src)
			return
		}
		filter := downEvenAVX2
		if f.Odd {
			filter = downOddAVX2
		}
		last := len(dst) - blockRows
		filter(&dst[0], &src[f.Radius()], len(dst)/blockRows, f.Taps)
		filter(&dst[last], &src[last+f.Radius()], 1, f.Taps)
	}
	downMoments = func(f Filter, m *Moments, src []TileRow) {
		rows := len(src) - 2*f.Radius()
		if rows < blockRows {
			downMomentsGo(f, m, src)
			return
		}
		moments := downMomentsAVX2
		if hasAVX512 {
			moments = downMomentsAVX512
		}
		moments(m, &src[f.Radius()], rows/blockRows, f.Taps)
		if left := rows % blockRows; left > 0 {
			var last [blockRows]TileRow
			downEvenAVX2(&last[0], &src[rows-blockRows+f.Radius()], 1, f.Taps)
			for y := blockRows - left; y < blockRows; y++ {
				for x, v := range &last[y] {
					addMoments(m, x, v)
				}
			}
		}
	}
}
