package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/base/spill"
)

// The file's layout is in docs/models.md. Every released format must stay readable.
const (
	magic  = "MALGRAIN"
	format = 2
	// MaxSize bounds a model's file.
	MaxSize = 4 << 30

	headSize     = len(magic) + 4
	tailSize     = 4 + sha256.Size // the directory's length, and the checksum
	maxDirectory = 1 << 16
)

// Errors in reading a model.
var (
	ErrNotAModel = errors.New("not a malgrain model")
	errTooLarge  = errors.New("the model is larger than the limit of 4 GiB")
	errChecksum  = errors.New("the model is damaged or cut short: its checksum does not match")
)

// A block is a named part of a model's file.
type block struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 []byte `json:"sha256"`

	write func(io.Writer) error // makes the content, for writeBlocks
}

func blockOf(name string, content []byte) block {
	return block{Name: name, write: func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// A directory follows the blocks, and lists them in order.
type directory struct {
	Blocks []block `json:"blocks"`
	// HashState is SHA-256's state after all that comes before the directory. From it, the hash of the
	// whole file follows without a read of the blocks that a scan does not need.
	HashState []byte `json:"hash_state"`
}

// writeBlocks returns a whole file.
func writeBlocks(blocks []block) (*spill.Buffer, error) {
	file := new(spill.Buffer)
	hash := sha256.New()
	whole := io.MultiWriter(file, hash)
	if _, err := whole.Write(binary.LittleEndian.AppendUint32([]byte(magic), format)); err != nil {
		return nil, err
	}
	for i, b := range blocks {
		blockHash := sha256.New()
		start := file.Size()
		if err := b.write(io.MultiWriter(whole, blockHash)); err != nil {
			return nil, err
		}
		blocks[i].Size = file.Size() - start
		blocks[i].SHA256 = blockHash.Sum(nil)
		if file.Size() > MaxSize-maxDirectory && b.Name == rowsBlock {
			return nil, fmt.Errorf("%w: %w", ErrRowsTooLarge, errTooLarge)
		}
		if file.Size() > MaxSize-maxDirectory {
			return nil, errTooLarge
		}
	}
	state, _ := hash.(encoding.BinaryMarshaler).MarshalBinary() // cannot fail
	listing, err := json.Marshal(directory{blocks, state})
	if err != nil {
		return nil, err
	}
	listing = binary.LittleEndian.AppendUint32(listing, uint32(len(listing)))
	hash.Write(listing)
	_, err = file.Write(hash.Sum(listing))
	return file, err
}

// blockFile reads a file's blocks as they are needed.
type blockFile struct {
	*io.SectionReader
	blocks []block
	hash   []byte // of the whole file
}

// openBlocks reads and checks the directory alone.
func openBlocks(file *io.SectionReader) (*blockFile, error) {
	tail, err := readAt(file, file.Size()-tailSize, tailSize)
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	if length > maxDirectory {
		return nil, errChecksum
	}
	listing, err := readAt(file, file.Size()-tailSize-length, length)
	if err != nil {
		return nil, err
	}
	var d directory
	hash := sha256.New()
	if json.Unmarshal(listing, &d) != nil || hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(d.HashState) != nil {
		return nil, errChecksum
	}
	hash.Write(append(listing, tail[:4]...))
	left := file.Size() - int64(headSize) - length - tailSize
	for _, b := range d.Blocks {
		left -= b.Size
		if b.Size < 0 || left < 0 {
			return nil, errChecksum
		}
	}
	if left != 0 || !bytes.Equal(hash.Sum(nil), tail[4:]) {
		return nil, errChecksum
	}
	hash.Write(tail[4:])
	return &blockFile{file, d.Blocks, hash.Sum(nil)}, nil
}

// find returns a block and its offset, which is 0 if the file has no such block.
func (f *blockFile) find(name string) (block, int64) {
	offset := int64(headSize)
	for _, b := range f.blocks {
		if b.Name == name {
			return b, offset
		}
		offset += b.Size
	}
	return block{}, 0
}

// read returns a block's content, checked, or nil if the file has no such block.
func (f *blockFile) read(name string) ([]byte, error) {
	b, offset := f.find(name)
	if offset == 0 {
		return nil, nil
	}
	data, err := readAt(f.SectionReader, offset, b.Size)
	if sum := sha256.Sum256(data); err == nil && !bytes.Equal(sum[:], b.SHA256) {
		return nil, fmt.Errorf("%w, in the block %s", errChecksum, name)
	}
	return data, err
}

func readAt(file *io.SectionReader, offset, length int64) ([]byte, error) {
	if offset < 0 {
		return nil, errChecksum
	}
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, length), data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errChecksum
	}
	return data, err
}
