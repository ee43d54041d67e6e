package structure

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/result"
)

// A program is padded if it has minPadding bytes of padding, and they are three quarters of it.
const (
	minPadding   = 16 << 20
	paddingBlock = 4096
)

func (e *examination) examineProgram() {
	if e.Type == result.LNK {
		e.examineShortcut()
	}
	isWhole := !e.StartOnly && !e.Partial
	if e.Signature == result.Broken && isWhole {
		e.find(result.BrokenSignature, "the program was changed after it was signed, or the signature is another's")
	}
	if e.Size < minPadding {
		return
	}
	padding := countPadding(e.Data)
	if e.RestIsPadding {
		padding += e.Size - int64(len(e.Data))
	}
	if padding >= minPadding && padding >= e.Size/4*3 {
		e.find(result.Padding, fmt.Sprintf("%d of its %d MiB are padding", padding>>20, e.Size>>20))
	}
}

// countPadding counts the blocks that repeat their own start, or the block before.
func countPadding(data []byte) (count int64) {
	const startSize, searched = 16, 256
	var before []byte
	for block := range slices.Chunk(data, paddingBlock) {
		if len(block) < paddingBlock {
			break
		}
		period := 1 + bytes.Index(block[1:searched], block[:startSize])
		repeatsStart := period > 0 && bytes.Equal(block[period:], block[:paddingBlock-period])
		if repeatsStart || bytes.Equal(block, before) {
			count += paddingBlock
		}
		before = block
	}
	return count
}
