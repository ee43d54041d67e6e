package gen

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// MatchSlack is how far past a match's end CopyMatch may read and write.
const MatchSlack = 32

// Patterns declares the table that CopyMatch needs. For each distance below 16 it has 32 bytes:
// a shuffle that repeats that many bytes, and the largest multiple of the distance that fits in 16.
func Patterns() Mem {
	table := GLOBL("patterns", RODATA|NOPTR)
	for distance := 1; distance < 16; distance++ {
		shuffle := make([]byte, 16)
		for i := range shuffle {
			shuffle[i] = byte(i % distance)
		}
		DATA(32*distance, String(shuffle))
		DATA(32*distance+16, U64(16-16%distance))
	}
	return table
}

// CopyMatch copies length bytes to out from distance bytes before it, advances out, and jumps to done.
// It overwrites length and distance. Its labels start with name.
func CopyMatch(name string, patterns Mem, out, length, distance reg.GPVirtual, done LabelRef) {
	to, v := length, XMM()
	end := GP64()
	LEAQ(Mem{Base: out, Index: length, Scale: 1}, end)
	MOVQ(out, to)
	MOVQ(end, out)
	from := end
	MOVQ(to, from)
	SUBQ(distance, from)
	CMPQ(distance, U8(16))
	JB(LabelRef(name + "Near"))

	Label(name + "Far")
	for offset := 0; offset < MatchSlack; offset += 16 {
		VMOVDQU(At(from, offset), v)
		VMOVDQU(v, At(to, offset))
	}
	ADDQ(U8(MatchSlack), to)
	CMPQ(to, out)
	JAE(done)
	ADDQ(U8(MatchSlack), from)
	JMP(LabelRef(name + "Far"))

	Label(name + "Near")
	VMOVDQU(At(from, 0), v)
	pattern, step := from, distance
	LEAQ(patterns, pattern)
	SHLQ(U8(5), distance)
	VPSHUFB(Mem{Base: pattern, Index: distance, Scale: 1}, v, v)
	MOVQ(Mem{Base: pattern, Index: distance, Scale: 1, Disp: 16}, step)
	Label(name + "Repeat")
	for range 2 {
		VMOVDQU(v, At(to, 0))
		ADDQ(step, to)
	}
	CMPQ(to, out)
	JB(LabelRef(name + "Repeat"))
	JMP(done)
}
