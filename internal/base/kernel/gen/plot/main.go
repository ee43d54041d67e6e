// Command plot generates the kernels that draw, resize and decode pictures.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/malgrain/malgrain/internal/base/kernel/gen"
)

func main() {
	ConstraintExpr("!noasm")
	pixelKernels()
	resampleKernels()
	pngKernels()
	Generate()
}

func function(name, signature, doc string) {
	gen.Begin(name, signature)
	Doc(name + " " + doc)
}

// cursor returns a memory operand at the start of a slice parameter.
func cursor(name string) Mem { return Mem{Base: gen.Base(name)} }

func advance(m Mem, bytes int) { ADDQ(U32(bytes), m.Base) }

// countDown runs body, and takes step from left, for as long as left is at least least.
func countDown(label string, left reg.Register, least int, step Op, body func()) {
	JMP(LabelRef(label + "Test"))
	Label(label)
	body()
	SUBQ(step, left)
	Label(label + "Test")
	CMPQ(left, U32(least))
	JGE(LabelRef(label))
}

// table returns 32 constant bytes.
func table(name string, at func(i int) int) Mem {
	m := GLOBL(name, RODATA|NOPTR)
	var bytes [32]byte
	for i := range bytes {
		bytes[i] = byte(at(i))
	}
	DATA(0, String(bytes[:]))
	return m
}

// zeroByte makes VPSHUFB write a zero.
const zeroByte = 0x80

func loaded(m Mem, into reg.VecVirtual) reg.VecVirtual {
	VMOVDQU(m, into)
	return into
}

// rounding returns what to add, and then to shift by, to drop the fraction that the parameter "bits" gives.
func rounding() (half, shift reg.VecVirtual) {
	half, shift = gen.Repeated(1), YMM()
	VMOVQ(gen.Int("bits"), shift.AsX())
	VPBROADCASTD(shift.AsX(), shift)
	VPSLLVD(shift, half, half)
	VPSRLD(U8(1), half, half)
	return half, shift
}
