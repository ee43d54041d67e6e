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
