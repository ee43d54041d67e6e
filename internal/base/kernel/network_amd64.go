//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		product, adam = productAVX2.product, adamAVX2
		channelSums, rectify, mixChannels, gate = channelSumsAVX2, rectifyAVX2, mixChannelsAVX2, gateAVX2
	}
	if hasAVX512 {
		product = productAVX512.product
	}
}

// A productTile is a kernel that makes rows by cols values of a product. Its strides count bytes.
type productTile struct {
	rows, cols int
	run        func(dst, a, b *float32, dstStride, aStride, aStep, bStride, depth int)
}

// productTiles are in order of preference.
type productTiles []productTile

var (
	productAVX2   = productTiles{{4, 16, productTile4AVX2}, {1, 64, productTile1AVX2}}
	productAVX512 = productTiles{{4, 32, productTile4AVX512}, {1, 128, productTile1AVX512}}
)

// product gives each tile the rows that it can take, and the twin whatever does not fill a tile.
func (tiles productTiles) product(dst, a, b Matrix) {
	top := 0
	for _, tile := range tiles {
		rows, cols := (dst.Rows-top)/tile.rows*tile.rows, dst.Cols/tile.cols*tile.cols
		for j := 0; j < cols; j += tile.cols {
			for i := top; i < top+rows; i += tile.rows {
				tile.run(&dst.Values[i*dst.Stride+j], &a.Values[i*a.Stride], &b.Values[j], 4*dst.Stride, 4*a.Stride, 4*a.Step, 4*b.Stride, a.Cols)
			}
		}
		if rest := dst.Cols - cols; rows > 0 && rest > 0 {
			productGo(dst.Block(top, cols, rows, rest), a.Block(top, 0, rows, a.Cols), b.Block(0, cols, b.Rows, rest))
		}
		top += rows
	}
}
