package modelfile

import (
	"bufio"
	"encoding"
	"encoding/hex"
	"encoding/json"
	"io"

	"github.com/malgrain/malgrain/internal/base/wire"
	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/likeness"
)

// New makes a file of a model that was fitted to all of c under seed, with the rows that an update needs.
func New(c *corpus.Corpus, fitted *trained.Model, seed uint64) (*Model, error) {
	return encode(c, fitted, block{Name: rowsBlock, write: func(w io.Writer) error { return encodeRows(w, c, seed) }})
}

// NewCompact is New for a model that is to be shared. It has no rows, and first takes the names and thumbnails from c.
// The start of a sample's hash stands for its name.
func NewCompact(c *corpus.Corpus, fitted *trained.Model) (*Model, error) {
	for i := range c.Entries {
		e := &c.Entries[i]
		e.Name = hex.EncodeToString(e.SHA256[:6])
		e.Thumbnail = nil
	}
	return encode(c, fitted)
}

// encode decodes the file again, so that a model is the same before and after it is saved.
func encode(c *corpus.Corpus, fitted *trained.Model, further ...block) (*Model, error) {
	head, err := json.Marshal(header{fitted.ModelInfo, fitted.Rules})
	if err != nil {
		return nil, err
	}
	classifier, err := fitted.Scorer.(encoding.BinaryMarshaler).MarshalBinary()
	if err != nil {
		return nil, err
	}
	order := c.ByClass(c.All())
	signatures := make([]byte, 0, len(c.Entries)*likeness.Size)
	var samples wire.Writer
	for _, i := range order {
		e := &c.Entries[i]
		signatures = append(signatures, e.Signature[:]...)
		samples.Text(e.Name) // not Path, which would tell whoever gets the model where its maker keeps malware
		samples.Blob(e.SHA256[:])
	}
	thumbnails := func(w io.Writer) error {
		out := bufio.NewWriter(w)
		for _, i := range order {
			var blob wire.Writer
			blob.Blob(c.Entries[i].Thumbnail)
			_, _ = out.Write(blob.Bytes()) // Flush reports any error
		}
		return out.Flush()
	}
	blocks := []block{
		blockOf(headerBlock, head),
		blockOf(classifierBlock, classifier),
		blockOf(signaturesBlock, signatures),
		blockOf(cellsBlock, fitted.Index.Cells()),
		blockOf(samplesBlock, samples.Bytes()),
		{Name: thumbnailsBlock, write: thumbnails},
	}
	file, err := writeBlocks(append(blocks, further...))
	if err != nil {
		return nil, err
	}
	return Open(file, file.Size())
}
