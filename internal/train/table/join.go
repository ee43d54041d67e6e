package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"math"
	"reflect"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A joinedFile joins Parquet files of one row group each into one file. Left to itself, a parquet-go writer keeps
// 0.9 KB for each column of each row group, and more for each page, which takes a million wide rows past 1 GiB.
type joinedFile struct {
	out     *bufio.Writer
	size    int64
	discard bool
	footer  footer[encodedGroup]
}

// A footer is a [format.FileMetaData] whose row groups take less memory.
type footer[Group any] struct {
	Version   int32                  `thrift:"1,required"`
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3,required"`
	RowGroups []Group                `thrift:"4,required"`
	Metadata  []format.KeyValue      `thrift:"5,optional"`
	CreatedBy string                 `thrift:"6,optional"`
}

// An encodedGroup is a [format.RowGroup] as the footer stores it. It is a [thrift.Value] that is never decoded.
type encodedGroup struct{ data []byte }

func (encodedGroup) Type() thrift.Type                                   { return thrift.STRUCT }
func (encodedGroup) NullFunc() thrift.NullFunc                           { return reflect.Value.IsZero }
func (encodedGroup) DecodeFunc(thrift.DecodeFuncCache) thrift.DecodeFunc { return nil }
func (encodedGroup) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := w.Writer().Write(v.Field(0).Bytes())
		return err
	}
}

func (f *joinedFile) Write(p []byte) (int, error) {
	if f.discard {
		return len(p), nil
	}
	f.size += int64(len(p))
	return f.out.Write(p)
}

// add ends the part that w is writing to f, and starts the next. It keeps the part's pages but not its footer.
func (f *joinedFile) add(w *parquet.GenericWriter[any]) error {
	start := f.size // w writes nothing until it is flushed
	if err := w.Flush(); err != nil {
		return err
	}
	f.discard = true
	if err := w.Close(); err != nil {
		return err
	}
	part := w.File().Metadata()
	f.footer.Schema = part.Schema
	f.footer.Metadata = part.KeyValueMetadata
	for _, group := range part.RowGroups {
		group.FileOffset += start
		group.Ordinal = int16(len(f.footer.RowGroups))
		for i, chunk := range group.Columns {
			chunk.MetaData.DataPageOffset += start
			group.Columns[i] = format.ColumnChunk{MetaData: chunk.MetaData} // without the page index
		}
		data, err := thrift.Marshal(new(thrift.CompactProtocol), &group)
		if err != nil {
			return err
		}
		f.footer.RowGroups = append(f.footer.RowGroups, encodedGroup{data})
		f.footer.NumRows += group.NumRows
	}
	f.discard = false
	w.Reset(f)
	return nil
}

func (f *joinedFile) close() error {
	if f.size == 0 {
		_, _ = f.Write([]byte(magic)) // out keeps its first error
	}
	start := f.size
	f.footer.Version = 1
	f.footer.CreatedBy = "malgrain"
	if err := thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(f)).Encode(&f.footer); err != nil {
		return err
	}
	if f.size-start > math.MaxInt32 || len(f.footer.RowGroups) > parquet.MaxRowGroups {
		return errors.New("the table is too large for one Parquet file")
	}
	_, _ = f.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(f.size-start)), magic...))
	return f.out.Flush()
}
