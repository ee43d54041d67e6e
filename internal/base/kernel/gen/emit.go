package gen

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Begin starts a kernel.
func Begin(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

// End returns from a kernel.
func End() {
	VZEROUPPER()
	RET()
}

// Base loads the address of a slice parameter's first element.
func Base(slice string) reg.Register { return Load(Param(slice).Base(), GP64()) }

// Length loads the length of a slice parameter.
func Length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }

// Pointee is the memory that a pointer parameter points to.
func Pointee(pointer string) Mem { return Mem{Base: Load(Param(pointer), GP64())} }

// Int loads an integer parameter, or the address that a pointer parameter holds.
func Int(name string) reg.Register { return Load(Param(name), GP64()) }

// Holding returns a new register that holds n, which is not negative.
func Holding(n int) reg.GPVirtual {
	r := GP64()
	MOVL(U32(n), r.As32())
	return r
}

// Copy returns a new register that holds what r does.
func Copy(r reg.Register) reg.GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}

// Repeat runs body until it has counted count, which must be positive, down to zero.
func Repeat(label string, count reg.Register, body func()) {
	Label(label)
	body()
	CountDown(label, count)
}

// CountDown takes one from count, and jumps back to label unless that leaves zero.
func CountDown(label string, count reg.Register) {
	DECQ(count)
	JNZ(LabelRef(label))
}

// At is the memory offset bytes after p.
func At(p reg.Register, offset int) Mem { return Mem{Base: p, Disp: offset} }

// Cleared sets v to zero, and returns it.
func Cleared(v reg.VecVirtual) reg.VecVirtual {
	VPXOR(v, v, v)
	return v
}

// Repeated returns a vector of eight copies of pattern.
func Repeated(pattern uint32) reg.VecVirtual {
	r, y := GP32(), YMM()
	MOVL(U32(pattern), r)
	VMOVD(r, y.AsX())
	VPBROADCASTD(y.AsX(), y)
	return y
}

// Splat declares a vector of four copies of v.
func Splat(name string, v float64) Mem {
	table := GLOBL(name, RODATA|NOPTR)
	for lane := range 4 {
		DATA(8*lane, U64(math.Float64bits(v)))
	}
	return table
}
