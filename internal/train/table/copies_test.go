package table

import (
	"bytes"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/malgrain/malgrain/likeness"
)

func TestCopiesShareAGroup(t *testing.T) {
	rows := rowsOf(4, 1)
	var spool []byte
	for i, fill := range []byte{0, 0xff, 0} { // the last row has no signature
		rows[i].Signature = bytes.Repeat([]byte{fill}, likeness.Size)
	}
	for i := range rows {
		spool = AppendSpooled(spool, &rows[i])
	}
	setCopyGroup := must(CopyGroups(t.Context(), bytes.NewReader(spool), len(rows), 1))
	for i := range rows {
		setCopyGroup(&rows[i])
	}
	type stored struct {
		Group int64 `parquet:"near_copy_group,optional"`
	}
	file := encode(schemaOf(1), rows)
	if got := must(parquet.Read[stored](bytes.NewReader(file), int64(len(file)))); !slices.Equal(got, []stored{{1}, {2}, {1}, {0}}) {
		t.Errorf("got %v", got)
	}
}
