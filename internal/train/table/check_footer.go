package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// parquet-go allocates whatever a file claims to need, and running out of memory cannot be recovered from.
// So the footer's claims are checked here, and the pages' in check_pages.go, before it sees them.

const magic = "PAR1"

const (
	maxColumns      = 1<<16 - 2 // parquet-go's limit
	maxNestedFields = 128       // lists and structs among the columns that a user added
	maxThriftDepth  = 16
	// maxCellsPerByte is far beyond what real tables compress to. It lets a caller allocate by the number of rows.
	maxCellsPerByte = 1000
)

var (
	errDamaged = errors.New("damaged Parquet file")
	errFooter  = fmt.Errorf("%w: bad footer", errDamaged)
)

// catchPanic, when deferred, reports parquet-go's panics on malformed input as damage.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %.100q", errDamaged, fmt.Sprint(cause))
	}
}

// groupClaims is the part of a row group's metadata that is checked.
type groupClaims struct {
	Columns []struct {
		Metadata struct{} `thrift:"3,required"`
	} `thrift:"1,required"`
	NumRows int64 `thrift:"3,required"`
}

func checkFooter(file io.ReaderAt, size int64) error {
	var head [4]byte
	var tail [8]byte
	if _, err := file.ReadAt(head[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if string(head[:]) != magic {
		return errors.New("not a Parquet file")
	}
	if _, err := file.ReadAt(tail[:], size-8); err != nil || string(tail[4:]) != magic {
		return fmt.Errorf("%w: truncated, or still being written", errDamaged)
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	encoded := bufio.NewReader(io.NewSectionReader(file, size-8-length, length))
	var claims footer[groupClaims]
	if length > size-12 || decodeThrift(encoded, length, &claims) != nil {
		return errFooter
	}
	var leaves int
	for _, element := range claims.Schema {
		if element.Type.Valid {
			leaves++
		}
	}
	var rows int64
	for _, group := range claims.RowGroups {
		rows += group.NumRows
		if group.NumRows < 0 || group.NumRows > size || len(group.Columns) != leaves {
			return errFooter
		}
	}
	claimsTooMuch := rows > size || rows*int64(leaves) > maxCellsPerByte*size
	if rows != claims.NumRows || claimsTooMuch || len(claims.Schema)-leaves > maxNestedFields {
		return errFooter
	}
	return nil
}

// decodeThrift decodes a struct of at most size bytes.
func decodeThrift[T any](in *bufio.Reader, size int64, into *T) error {
	return thrift.NewDecoder(&boundedThrift{thriftReader: new(thrift.CompactProtocol).NewReader(in), size: size, open: []int32{1}}).Decode(into)
}

type thriftReader = thrift.Reader // which has a method named Reader

// A boundedThrift refuses lengths and nesting that no Parquet file has.
type boundedThrift struct {
	thriftReader
	size int64
	open []int32 // at each depth, the structs that are yet to end
}

func (r *boundedThrift) enter(t thrift.Type, count int32) error {
	if t == thrift.STRUCT && count > 0 {
		r.open = append(r.open, count)
	}
	if len(r.open) > maxThriftDepth || t == thrift.MAP || t == thrift.SET {
		return errDamaged
	}
	return nil
}

func (r *boundedThrift) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	if err != nil {
		return field, err
	}
	if last := len(r.open) - 1; field.Type == thrift.STOP {
		r.open[last]--
		if r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, r.enter(field.Type, 1)
}

func (r *boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err != nil || int64(list.Size) > min(r.size, maxColumns+1) || list.Type == thrift.LIST {
		return list, errDamaged
	}
	return list, r.enter(list.Type, list.Size)
}

func (r *boundedThrift) ReadBytes() ([]byte, error) {
	length, err := r.ReadLength()
	if err != nil || int64(length) > r.size {
		return nil, errDamaged
	}
	data := make([]byte, length)
	_, err = io.ReadFull(r.Reader(), data)
	return data, err
}

func (r *boundedThrift) ReadString() (string, error) {
	data, err := r.ReadBytes()
	return string(data), err
}
