package modelfile

import (
	"bytes"
	"crypto/sha256"
	"io"

	"github.com/malgrain/malgrain/internal/base/wire"
	"github.com/malgrain/malgrain/likeness"
)

// migrateFormat1 returns the blocks that a file of format 1 holds, by name, and the file's hash.
func migrateFormat1(file *io.SectionReader) (blocks map[string][]byte, hash []byte, err error) {
	whole, err := readAt(file, 0, file.Size())
	if err != nil {
		return nil, nil, err
	}
	end := max(len(whole)-sha256.Size, headSize)
	sum := sha256.New()
	sum.Write(whole[:end])
	if !bytes.Equal(sum.Sum(nil), whole[end:]) {
		return nil, nil, errChecksum
	}
	sum.Write(whole[end:])

	r := wire.NewReader(whole[headSize:end])
	blocks = map[string][]byte{headerBlock: r.Blob(), classifierBlock: r.Blob()}
	var samples, thumbnails wire.Writer
	var signatures []byte
	for count := r.Count(); count > 0 && r.Err() == nil; count-- {
		samples.Blob(r.Blob()) // its name
		samples.Blob(r.Blob()) // its SHA-256
		signature := r.Blob()
		r.Require(len(signature) == likeness.Size, "a training sample is malformed")
		signatures = append(signatures, signature...)
		thumbnails.Blob(r.Blob())
	}
	blocks[samplesBlock] = samples.Bytes()
	blocks[signaturesBlock] = signatures
	blocks[thumbnailsBlock] = thumbnails.Bytes()
	return blocks, sum.Sum(nil), r.Close()
}
