package lzma

import (
	"encoding/binary"
	"io"
	"math/bits"
)

var le, be = binary.LittleEndian, binary.BigEndian

// A Filter undoes, in place, a change that made one stream easier to compress. Most turn the targets of a processor's
// calls from absolute back to relative. data starts at position in the stream. It returns how many bytes are final;
// the rest, which are less than an instruction, come again at the start of the next call.
type Filter func(data []byte, position int64) int

// Unfiltered returns a reader of what the filter makes of source.
func Unfiltered(source io.Reader, filter Filter) io.Reader {
	return &filterReader{source: source, filter: filter, buffer: make([]byte, 16<<10)}
}

type filterReader struct {
	source io.Reader
	filter Filter
	err    error

	buffer           []byte
	next, final, end int   // buffer[next:final] is ready, and buffer[final:end] waits for more
	position         int64 // of the buffer's start
}

func (r *filterReader) Read(p []byte) (int, error) {
	for r.next == r.final {
		if r.err != nil {
			return 0, r.err
		}
		r.refill()
	}
	n := copy(p, r.buffer[r.next:r.final])
	r.next += n
	return n, nil
}

func (r *filterReader) refill() {
	r.position += int64(r.final)
	kept := copy(r.buffer, r.buffer[r.final:r.end])
	n, err := r.source.Read(r.buffer[kept:])
	r.next = 0
	r.end = kept + n
	r.err = err
	r.final = r.filter(r.buffer[:r.end], r.position)
	if err != nil { // the stream's last few bytes are never changed
		r.final = r.end
	}
}

// Delta returns the filter that adds to each byte the one distance before it. distance is from 1 to 256.
func Delta(distance int) Filter {
	var history [256]byte
	return func(data []byte, position int64) int {
		for i := range data {
			at := byte(position) + byte(i)
			data[i] += history[at-byte(distance)]
			history[at] = data[i]
		}
		return len(data)
	}
}

// X86 returns the filter that 7-Zip calls BCJ. It takes any byte E8 or E9 for a call or a jump, if the operand is small.
func X86() Filter {
	const length = 5
	// The positions of the last two opcodes that were left alone. Their operands may overlap the next one's.
	last, beforeLast := int64(-length), int64(-length)
	return func(data []byte, position int64) int {
		end := len(data) - (length - 1)
		i := 0
		for i < end {
			i += skipToCall(data[i:end])
			if i == end {
				break
			}
			at := position + int64(i)
			operand := data[i+1 : i+length]
			gap := at - last
			isAmbiguous := gap < 4 && (at-beforeLast < 4 || isSignByte(operand[3-gap]))
			if isAmbiguous || !isSignByte(operand[3]) {
				last, beforeLast = at, last
				i++
				continue
			}
			le.PutUint32(operand, relativeTarget(le.Uint32(operand), uint32(at+length), gap))
			i += length
		}
		return i
	}
}

func isSignByte(b byte) bool { return b == 0 || b == 0xff }

// relativeTarget converts an operand. The encoder converted it twice if the first result would have made
// the opcode gap bytes before look like a call too.
func relativeTarget(absolute, next uint32, gap int64) uint32 {
	target := absolute - next
	if gap < 4 {
		shift := 8 * (3 - gap)
		if isSignByte(byte(target >> shift)) {
			target = (target ^ (0x100<<shift - 1)) - next
		}
	}
	return uint32(int32(target<<7) >> 7)
}

// skipToCall returns the index of the first E8 or E9, or else the length. It tests eight bytes at a time.
func skipToCall(data []byte) int {
	const ones = 0x0101010101010101
	i := 0
	for ; i+8 <= len(data); i += 8 {
		differences := le.Uint64(data[i:])&(0xfe*ones) ^ 0xe8*ones
		zeros := (differences - ones) &^ differences & (0x80 * ones)
		if zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	for i < len(data) && data[i]&0xfe != 0xe8 {
		i++
	}
	return i
}

// wordFilter returns the filter for a processor whose instructions are four bytes long.
func wordFilter(order binary.ByteOrder, convert func(word, at uint32) uint32) Filter {
	return func(data []byte, position int64) int {
		end := len(data) &^ 3
		for i := 0; i < end; i += 4 {
			order.PutUint32(data[i:], convert(order.Uint32(data[i:]), uint32(position)+uint32(i)))
		}
		return end
	}
}

// withField returns word, with the bits of mask taken from value.
func withField(word, mask, value uint32) uint32 { return word&^mask | value&mask }

// ARM returns the filter for the BL instructions of 32-bit ARM.
func ARM() Filter {
	return wordFilter(le, func(word, at uint32) uint32 {
		if word>>24 != 0xeb {
			return word
		}
		return withField(word, 1<<24-1, word-(at+8)/4)
	})
}

// ARM64 returns the filter for BL, and for an ADRP that reaches no further than 512 MiB.
func ARM64() Filter {
	return wordFilter(le, func(word, at uint32) uint32 {
		if word>>26 == 0x25 {
			return withField(word, 1<<26-1, word-at/4)
		}
		page := word>>29&3 | word>>3&0x1ffffc
		isNearADRP := word&0x9f000000 == 0x90000000 && (page+0x20000)&0x1c0000 == 0
		if !isNearADRP {
			return word
		}
		page = uint32(int32((page-at>>12)<<14) >> 14)
		return withField(withField(word, 3<<29, page<<29), 0xffffe0, page<<3)
	})
}

// PowerPC returns the filter for the bl instructions of big-endian PowerPC.
func PowerPC() Filter {
	return wordFilter(be, func(word, at uint32) uint32 {
		if word&0xfc000003 != 0x48000001 {
			return word
		}
		return withField(word, 0x03fffffc, word-at)
	})
}

// SPARC returns the filter for the call instructions that reach no further than 16 MiB.
func SPARC() Filter {
	return wordFilter(be, func(word, at uint32) uint32 {
		if word>>22 != 0x100 && word>>22 != 0x1ff {
			return word
		}
		return withField(word, 1<<30-1, uint32(int32((word-at/4)<<9)>>9))
	})
}
