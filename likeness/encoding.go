package likeness

import (
	"unsafe"

	"github.com/malgrain/malgrain/internal/base/wire"
)

// Cells encodes what NewIndex worked out, in about 12 bytes a signature, for OpenIndex.
func (x *Index) Cells() []byte {
	var w wire.Writer
	for ; x.centres != nil; x = x.centres {
		w.Blob(unsafe.Slice(&x.centres.all[0][0], len(x.cells)*Size))
		cellOf := make([]uint32, len(x.all))
		for cell, members := range x.cells {
			for _, i := range members {
				cellOf[i] = uint32(cell)
			}
		}
		wire.Put(&w, cellOf)
	}
	w.Blob(nil)
	return w.Bytes()
}

// OpenIndex returns the index of all that had these Cells. It keeps both.
func OpenIndex(all []Signature, cells []byte) (*Index, error) {
	top, r := ExactIndex(all), wire.NewReader(cells)
	for x, centres := top, r.Blob(); len(centres) > 0; x, centres = x.centres, r.Blob() {
		count, cellOf := len(centres)/Size, wire.GetN[uint32](r, len(x.all))
		if !r.Require(count > 0 && count == len(x.all)/cellLen && len(centres)%Size == 0, "the index has the wrong number of cells") {
			break
		}
		x.centres = ExactIndex(unsafe.Slice((*Signature)(centres), count))
		x.cells = make([][]int32, count)
		for i, cell := range cellOf {
			if r.Require(cell < uint32(count), "the index names a cell that it lacks") {
				x.cells[cell] = append(x.cells[cell], int32(i))
			}
		}
	}
	return top, r.Close()
}
