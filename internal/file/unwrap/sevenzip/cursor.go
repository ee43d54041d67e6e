package sevenzip

import (
	"fmt"
	"math/bits"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var errBadHeader = fmt.Errorf("%w: bad 7z header", archive.ErrDamaged)

// cursor reads the basic types of a 7z header. After its first failure, every read gives zero.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail(err error) {
	c.rest = nil
	if c.err == nil {
		c.err = err
	}
}

// bytes returns the next n bytes, or nil.
func (c *cursor) bytes(n int64) []byte {
	if n > int64(len(c.rest)) {
		c.fail(errBadHeader)
		return nil
	}
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}

func (c *cursor) littleEndian(n int) uint64 {
	var b [8]byte
	copy(b[:], c.bytes(int64(n)))
	return le.Uint64(b[:])
}

func (c *cursor) byte() byte { return byte(c.littleEndian(1)) }

func (c *cursor) uint32() uint32 { return uint32(c.littleEndian(4)) }

func (c *cursor) size() int64 { return archive.Claimed(c.number()) }

func (c *cursor) sized() []byte { return c.bytes(c.size()) }

func (c *cursor) name() string {
	name, size := utf16le.UpToNUL(c.rest)
	c.bytes(int64(size))
	return name
}

// number reads an integer: the first byte's leading ones count the low bytes that follow, and its rest is the top.
func (c *cursor) number() uint64 {
	first := c.byte()
	extra := bits.LeadingZeros8(^first)
	return uint64(first&(0xff>>extra))<<(8*extra) | c.littleEndian(extra)
}

// count reads how many things follow. Each takes a bit at least, so a short header cannot claim many.
func (c *cursor) count(limit int) int {
	switch n := c.number(); {
	case n > uint64(limit):
		c.fail(archive.ErrEntries)
	case n > 8*uint64(len(c.rest)):
		c.fail(errBadHeader)
	default:
		return int(n)
	}
	return 0
}

func (c *cursor) accept(id byte) bool {
	if len(c.rest) == 0 || c.rest[0] != id {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

func (c *cursor) expect(id byte) {
	if !c.accept(id) {
		c.fail(errBadHeader)
	}
}

// expectInline reads the flag by which a list could be kept in another stream, which 7-Zip never does.
func (c *cursor) expectInline() {
	if c.byte() != 0 {
		c.fail(fmt.Errorf("%w: a 7z header with external parts", archive.ErrUnsupported))
	}
}

// bits reads n flags, the highest bit first.
func (c *cursor) bits(n int) []bool {
	flags := make([]bool, n)
	if packed := c.bytes(int64(n+7) / 8); packed != nil {
		for i := range flags {
			flags[i] = packed[i/8]&(0x80>>(i%8)) != 0
		}
	}
	return flags
}

// defined reads n flags, or one byte that sets them all.
func (c *cursor) defined(n int) []bool {
	if c.byte() == 0 {
		return c.bits(n)
	}
	flags := make([]bool, n)
	for i := range flags {
		flags[i] = true
	}
	return flags
}
