package nsis

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// NSIS's bzip2 has no stream header, checksums or randomised blocks, and marks of one byte. Its blocks are not aligned,
// so they cannot be found and wrapped for compress/bzip2 without being decoded.
const (
	bzip2Block, bzip2End = 0x31, 0x17
	bzip2BlockSize       = 900_000
	maxCodeLength        = 20
	maxCodes             = 6
	symbolsPerSelector   = 50
)

var errBzip2 = errors.New("corrupt bzip2 stream")

type bzip2Reader struct {
	source *bufio.Reader
	bits   uint32
	count  uint // of bits, at the low end
	err    error

	links      []uint32 // a block's bytes, each under the index of the next
	next, left uint32
	last       byte
	run        int // how often last came in a row; after four comes a count of further copies
	copies     int
}

func (r *bzip2Reader) reset(source *bufio.Reader) { *r = bzip2Reader{source: source, links: r.links} }

// take returns up to 24 bits, or zeros after a failure.
func (r *bzip2Reader) take(n uint) uint32 {
	for ; r.count < n; r.count += 8 {
		b, err := r.source.ReadByte()
		if err != nil {
			r.err = archive.Unexpected(err)
		}
		r.bits = r.bits<<8 | uint32(b)
	}
	r.count -= n
	return r.bits >> r.count & (1<<n - 1)
}

func (r *bzip2Reader) Read(p []byte) (n int, err error) {
	for n < len(p) && r.err == nil {
		switch {
		case r.copies > 0:
			p[n] = r.last
			n++
			r.copies--
		case r.left == 0:
			err := r.readBlock()
			r.err = cmp.Or(r.err, err)
		default:
			link := r.links[r.next]
			r.next = link >> 8
			r.left--
			r.expand(byte(link))
		}
	}
	return n, r.err
}

// expand undoes the coding of runs, for the next byte of a block.
func (r *bzip2Reader) expand(b byte) {
	if r.run == 4 {
		r.run = 0
		r.copies = int(b)
		return
	}
	if b != r.last {
		r.run = 0
	}
	r.last = b
	r.copies = 1
	r.run++
}

func (r *bzip2Reader) readBlock() error {
	if mark := r.take(8); mark == bzip2End {
		return io.EOF
	} else if mark != bzip2Block {
		return errBzip2
	}
	origin := r.take(24)
	var recent []byte // the bytes in use, the last used first
	for row, rows := 0, r.take(16); row < 16; row++ {
		for column := 0; column < 16 && rows>>(15-row)&1 == 1; column++ {
			if r.take(1) == 1 {
				recent = append(recent, byte(16*row+column))
			}
		}
	}
	codes, selectors := r.readCodes(len(recent) + 2)
	if codes == nil || len(recent) == 0 || !r.readSymbols(recent, codes, selectors) || int(origin) >= len(r.links) {
		return errBzip2
	}
	// Undo the Burrows-Wheeler transform.
	var starts [257]uint32
	for _, b := range r.links {
		starts[b+1]++
	}
	for b := range 256 {
		starts[b+1] += starts[b]
	}
	for i, link := range r.links {
		r.links[starts[byte(link)]] |= uint32(i) << 8
		starts[byte(link)]++
	}
	r.next = r.links[origin] >> 8
	r.left = uint32(len(r.links))
	r.run = 0
	return nil
}

// A code is a canonical Huffman code: its symbols by the length of their words.
type code [maxCodeLength + 1][]uint16

// readCodes returns a block's codes, and which of them each group of symbols uses.
func (r *bzip2Reader) readCodes(symbols int) (codes []code, selectors []byte) {
	codes, selectors = make([]code, r.take(3)), make([]byte, r.take(15))
	if len(codes) == 0 || len(codes) > maxCodes {
		return nil, nil
	}
	recent := []byte{0, 1, 2, 3, 4, 5}
	for i := range selectors {
		rank := 0
		for r.take(1) == 1 {
			rank++
			if rank == len(codes) {
				return nil, nil
			}
		}
		selectors[i] = moveToFront(recent, rank)
	}
	for i := range codes {
		length := int(r.take(5))
		for symbol := range symbols {
			for r.take(1) == 1 {
				length += 1 - 2*int(r.take(1))
			}
			if length < 1 || length > maxCodeLength {
				return nil, nil
			}
			codes[i][length] = append(codes[i][length], uint16(symbol))
		}
	}
	return codes, selectors
}

// symbol returns -1 for bits that are no word.
func (r *bzip2Reader) symbol(c *code) int {
	rank := 0
	for length := 1; length <= maxCodeLength; length++ {
		rank = 2*rank + int(r.take(1))
		if rank < len(c[length]) {
			return int(c[length][rank])
		}
		rank -= len(c[length])
	}
	return -1
}

// readSymbols fills links with a block's bytes. Symbols 0 and 1 are digits of the length of a run.
func (r *bzip2Reader) readSymbols(recent []byte, codes []code, selectors []byte) (ok bool) {
	r.links = r.links[:0]
	weight := 1
	for i := 0; i < len(selectors)*symbolsPerSelector && r.err == nil; i++ {
		count := 1
		switch symbol := r.symbol(&codes[selectors[i/symbolsPerSelector]]); {
		case symbol < 0 || symbol > len(recent):
			return symbol > 0
		case symbol < 2:
			count, weight = weight<<symbol, 2*weight
		default:
			moveToFront(recent, symbol-1)
			weight = 1
		}
		if len(r.links)+count > bzip2BlockSize {
			break
		}
		for range count {
			r.links = append(r.links, uint32(recent[0]))
		}
	}
	return false
}

func moveToFront(list []byte, index int) byte {
	b := list[index]
	copy(list[1:], list[:index])
	list[0] = b
	return b
}
