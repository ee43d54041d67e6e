package source

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/edsrzf/mmap-go"
)

// Buffers up to maxPooled come from pools, one for each power of two. Larger ones are mapped outside Go's heap:
// they cost memory only as they are filled, and go back to the system at once, not at the next collection.
const (
	minPooledBits = 12
	maxPooledBits = 23
	maxPooled     = 1 << maxPooledBits
)

var pools [maxPooledBits + 1]sync.Pool

type buffer struct{ bytes []byte }

func poolIndex(size int64) int { return max(bits.Len64(uint64(max(size, 1)-1)), minPooledBits) }

// bufferSize is the length of the buffer that newBuffer returns for size.
func bufferSize(size int64) int64 {
	if size > maxPooled {
		return size
	}
	return 1 << poolIndex(size)
}

func newBuffer(size int64) (*buffer, error) {
	if size > maxPooled {
		mapped, err := mmap.MapRegion(nil, int(size), mmap.COPY, mmap.ANON, 0)
		if err != nil {
			return nil, fmt.Errorf("allocate %d bytes: %w", size, err)
		}
		adviseHugePages(mapped)
		return &buffer{mapped}, nil
	}
	if b, ok := pools[poolIndex(size)].Get().(*buffer); ok {
		return b, nil
	}
	return &buffer{make([]byte, bufferSize(size))}, nil
}

func (b *buffer) free() {
	switch {
	case b == nil:
	case len(b.bytes) > maxPooled:
		mapped := mmap.MMap(b.bytes)
		_ = mapped.Unmap() // fails only for memory that is not mapped
	default:
		pools[poolIndex(int64(len(b.bytes)))].Put(b)
	}
}
