package lzma

import (
	"bufio"
	"io"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// BCJ2 joins the four streams into which 7-Zip splits x86 code: the code without the targets of most calls and jumps,
// those two kinds of targets, and a range-coded bit for each opcode that says whether its target was moved.
// It must not be read past its size.
func BCJ2(code, calls, jumps, moved *bufio.Reader) io.Reader {
	r := &bcj2Reader{code: code, calls: calls, jumps: jumps, moved: moved}
	kernel.ResetProbs(r.probs[:])
	r.err = startRange(&r.decoder, moved)
	return r
}

type bcj2Reader struct {
	code, calls, jumps, moved *bufio.Reader
	decoder                   kernel.RangeDecoder
	probs                     [256 + 2]kernel.Prob // for a call by the byte before it, for a jump, and for a conditional one
	err                       error

	position     uint32
	before, last byte // the last two bytes of output
	isAtTarget   bool // whether they end in an opcode
	target       [4]byte
	unread       []byte // of target
}

func (r *bcj2Reader) Read(p []byte) (n int, err error) {
	for n < len(p) && r.err == nil {
		switch {
		case len(r.unread) > 0:
			copied := copy(p[n:], r.unread)
			r.unread = r.unread[copied:]
			n += copied
		case r.isAtTarget:
			r.isAtTarget = false
			r.err = r.readTarget()
		default:
			n += r.copyCode(p[n:])
		}
	}
	return n, r.err
}

// copyCode copies up to the next opcode, and that too.
func (r *bcj2Reader) copyCode(p []byte) int {
	_, r.err = r.code.Peek(1)
	if r.err != nil {
		return 0
	}
	code, _ := r.code.Peek(min(len(p), r.code.Buffered())) // it cannot fail, nor can Read
	before, last := r.before, r.last
	n, isOpcode := 0, false
	for n < len(code) && !isOpcode {
		before, last = last, code[n]
		isOpcode = last&0xfe == 0xe8 || before == 0x0f && last&0xf0 == 0x80
		n++
	}
	r.before, r.last = before, last
	r.isAtTarget = isOpcode
	r.position += uint32(n)
	_, _ = r.code.Read(p[:n])
	return n
}

// readTarget fetches the target of the last opcode, if it was moved.
func (r *bcj2Reader) readTarget() error {
	prob, targets := &r.probs[257], r.jumps
	switch r.last {
	case 0xe8:
		prob, targets = &r.probs[r.before], r.calls
	case 0xe9:
		prob = &r.probs[256]
	}
	r.decoder.In, _ = r.moved.Peek(1) // if it is needed, take meets the failure again
	r.decoder.Next = 0
	wasMoved := r.decoder.Bit(prob) == 1
	if _, err := take(r.moved, r.decoder.Next); err != nil || !wasMoved {
		return err
	}
	absolute, err := take(targets, len(r.target))
	if err != nil {
		return err
	}
	r.position += uint32(len(r.target))
	le.PutUint32(r.target[:], be.Uint32(absolute)-r.position)
	r.unread = r.target[:]
	r.last = r.target[3]
	return nil
}
