package modelfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/malgrain/malgrain/internal/base/wire"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/result"
)

// rowsBlock holds all that the other blocks lack for fitting the model again. It comes last.
const rowsBlock = "rows"

// maxRowText bounds a row beyond its values, so that a damaged length costs no memory.
const maxRowText = 1 << 20

// ErrRowsTooLarge is the error for a model that would fit in a file only without its rows.
var ErrRowsTooLarge = errors.New("the feature rows do not fit")

func encodeRows(w io.Writer, c *corpus.Corpus, seed uint64) error {
	if err := binary.Write(w, binary.LittleEndian, seed); err != nil {
		return err
	}
	out, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	if err != nil {
		return err
	}
	var values []float32
	var encoded []byte
	read := c.Rows(c.Features)
	for _, i := range c.ByClass(c.All()) {
		values, err = read(values, i)
		if err != nil {
			return err
		}
		e := &c.Entries[i]
		date, _ := e.Date.UTC().MarshalBinary() // fails only for an odd time zone
		var row wire.Writer
		for _, text := range []string{string(e.Type), string(e.Caveat), e.Wrapper, e.Group} {
			row.Text(text)
		}
		row.Blob(date)
		wire.Put(&row, []uint64{uint64(e.Size)})
		wire.Put(&row, values)
		encoded = wire.AppendRow(encoded[:0], &row)
		_, _ = out.Write(encoded) // Close reports any error
	}
	return out.Close()
}

// HasRows reports whether the model's file has the rows that an update needs. It does not read them.
func (m *Model) HasRows() bool {
	_, _, ok := m.locateRows()
	return ok
}

// locateRows returns where the rows lie in the model's file. Only the current format has any.
func (m *Model) locateRows() (start, size int64, ok bool) {
	file, err := openBlocks(m.file)
	if err != nil {
		return 0, 0, false
	}
	b, start := file.find(rowsBlock)
	return start, b.Size, start > 0
}

// Rows returns the samples that the model was fitted to, and the seed.
func (m *Model) Rows() (_ *corpus.Corpus, seed uint64, _ error) {
	const cannot = "the model cannot be updated"
	const seedSize = 8
	if m.Trained == nil {
		return nil, 0, errors.New(cannot + ": it is pretrained, and comes without its samples")
	}
	data, err := m.read(rowsBlock)
	switch {
	case err != nil:
		return nil, 0, err
	case m.Trained.Format == 1:
		return nil, 0, errors.New(cannot + ": an earlier release made it, which kept no feature rows; train it again")
	case len(data) < seedSize:
		return nil, 0, errors.New(cannot + ": it is compact, and so has no feature rows; update the whole model, or train again")
	}
	c := &corpus.Corpus{Method: describe.MethodOf(m.Info()), Features: m.Trained.Descriptors, HeldOut: m.Trained.HeldOut, Benign: m.Trained.Benign}
	for _, class := range m.Trained.Classes {
		c.Labels = append(c.Labels, class.Label)
	}
	c.Entries, err = m.decodeRows(data[seedSize:])
	if err != nil {
		return nil, 0, fmt.Errorf("the model's rows are damaged: %w", err)
	}
	return c, binary.LittleEndian.Uint64(data), nil
}

func (m *Model) decodeRows(data []byte) ([]corpus.Entry, error) {
	thumbnails, err := m.Thumbnails()
	if err != nil {
		return nil, err
	}
	in, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderMaxWindow(32<<20))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	entries := make([]corpus.Entry, len(m.Index.Samples))
	var encoded []byte
	for i, s := range m.Index.Samples {
		encoded, err = wire.ReadRow(in, encoded, maxRowText+4*m.Trained.Descriptors.Len())
		if err != nil {
			return nil, err
		}
		row := wire.NewReader(encoded)
		e := &entries[i]
		e.Sample = corpus.Sample{Item: source.Item{Path: s.Path}, Name: s.Path, Label: s.Label}
		e.SHA256 = s.SHA256
		e.Signature = m.Index.Signatures[i]
		if thumbnails != nil {
			e.Thumbnail = thumbnails[i]
		}
		e.Type = result.FileType(row.Text())
		e.Caveat = result.Caveat(row.Text())
		e.Wrapper = row.Text()
		e.Group = row.Text()
		row.Require(e.Date.UnmarshalBinary(row.Blob()) == nil, "a date is malformed")
		if size := wire.GetN[uint64](row, 1); size != nil {
			e.Size = int64(size[0])
		}
		e.Values = wire.GetN[float32](row, m.Trained.Descriptors.Len())
		if err := row.Close(); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
