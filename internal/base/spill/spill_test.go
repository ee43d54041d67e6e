package spill

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWhatIsWrittenIsRead(t *testing.T) {
	for _, size := range []int{0, 10, inMemory, inMemory + 3_000_000} {
		var b Buffer
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		for piece := range slices.Chunk(want, 1_000_003) {
			if _, err := b.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(io.NewSectionReader(&b, 0, b.Size()+1)); err != nil || !bytes.Equal(got, want) || b.Size() != int64(size) {
			t.Errorf("%d bytes: read %d, %v", size, len(got), err)
		}
	}
}
