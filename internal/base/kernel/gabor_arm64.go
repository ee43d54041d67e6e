//go:build !noasm

package kernel

// The routines take at least one row, and a radius of at least 1. Steps and strides are in bytes.

//go:noescape
func filterNEON(dst []TileRow, centre *float32, step, stride int, taps []float32, odd bool)

//go:noescape
func acrossOctavesNEON(dst *TileRow, dstStride int, centre *float32, srcStride, rows int, taps *[MaxRowFilters]float32)

//go:noescape
func addMomentsNEON(m *Moments, response []TileRow)

//go:noescape
func widenNEON(dst *float32, src []byte)

func init() {
	if !hasNEON {
		return
	}
	const rowBytes = 4 * TileWidth
	widenRows = func(dst []float32, dstStride int, src []byte, srcStride, width, rows int) {
		if width < 8 {
			widenRowsGo(dst, dstStride, src, srcStride, width, rows)
			return
		}
		for y := range rows {
			out, in := dst[y*dstStride:][:width], src[y*srcStride:][:width]
			widenNEON(&out[0], in[:width&^7])
			widenNEON(&out[width-8], in[width-8:])
		}
	}
	across = func(r *RowFilters, dst []TileRow, dstStride int, src []float32, srcStride, rows int) {
		for i, f := range r.filters {
			filterNEON(dst[i*dstStride:][:rows], &src[r.radii[0]], 4, 4*srcStride, f.Taps, f.Odd)
		}
	}
	acrossOctaves = func(r *RowFilters, dst []TileRow, dstStride int, src, _ []float32, srcStride, rows int) {
		acrossOctavesNEON(&dst[0], rowBytes*dstStride, &src[r.radii[0]], 4*srcStride, rows, &r.taps[0])
	}
	down = func(f Filter, dst, src []TileRow) {
		if len(dst) > 0 {
			filterNEON(dst, &src[f.Radius()][0], rowBytes, rowBytes, f.Taps, f.Odd)
		}
	}
	downMoments = func(f Filter, m *Moments, src []TileRow) {
		var block [32]TileRow
		for y, end := f.Radius(), len(src)-f.Radius(); y < end; y += len(block) {
			response := block[:min(len(block), end-y)]
			filterNEON(response, &src[y][0], rowBytes, rowBytes, f.Taps, false)
			addMomentsNEON(m, response)
		}
	}
}
