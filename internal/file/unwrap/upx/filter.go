package upx

import "encoding/binary"

// A filter made the targets of x86 calls and jumps absolute, so that they repeat and compress better.
type filter struct {
	calls, jumps bool
	branches     bool // conditional jumps
	bigEndian    bool
	// marked says that only targets inside the code were changed, and that their first byte is mark.
	marked bool
	mark   byte
}

// filters holds, by number, those for which a Windows stub has code.
var filters = map[byte]filter{
	0x00: {},
	0x11: {calls: true},
	0x12: {jumps: true},
	0x13: {calls: true, jumps: true},
	0x14: {calls: true, bigEndian: true},
	0x15: {jumps: true, bigEndian: true},
	0x16: {calls: true, jumps: true, bigEndian: true},
	0x24: {calls: true, bigEndian: true, marked: true},
	0x25: {jumps: true, bigEndian: true, marked: true},
	0x26: {calls: true, jumps: true, bigEndian: true, marked: true},
	0x36: {calls: true, jumps: true, bigEndian: true, marked: true},
	0x46: {calls: true, jumps: true, bigEndian: true, marked: true},
	0x49: {calls: true, jumps: true, branches: true, bigEndian: true, marked: true},
}

// undo makes the targets relative again, in code that lies at offset in the payload.
func (f filter) undo(code []byte, offset uint32) {
	const call, jump, escape, branch = 0xe8, 0xe9, 0x0f, 0x80
	var isOpcode [256]bool
	isOpcode[call], isOpcode[jump] = f.calls, f.jumps
	for condition := range 16 {
		isOpcode[branch+condition] = f.branches
	}
	if f.marked {
		offset += uint32(f.mark) << 24
	}
	afterTarget := 0
	for at := 0; at < len(code)-5; at++ {
		opcode := code[at]
		if !isOpcode[opcode] || f.marked && code[at+1] != f.mark {
			continue
		}
		isBranch := opcode < call
		if isBranch && (at == afterTarget || code[at-1] != escape) {
			continue
		}
		target := le.Uint32(code[at+1:])
		if f.bigEndian {
			target = binary.BigEndian.Uint32(code[at+1:])
		}
		le.PutUint32(code[at+1:], target-offset-uint32(at+1))
		at += 4
		afterTarget = at + 1
	}
}
