package gen

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Width is a size of vector, so that one generator can write a kernel for each.
type Width struct {
	Name  string // ends the kernel's name
	Lanes int    // of 32 bits
	New   func() reg.VecVirtual
}

// The widths that kernels come in.
var (
	AVX2   = Width{"AVX2", 8, YMM}
	AVX512 = Width{"AVX512", 16, ZMM}
)

// Bytes returns the size of a vector.
func (w Width) Bytes() int { return 4 * w.Lanes }

// Zeros returns n vectors of zeros.
func (w Width) Zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = w.New()
		VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

// Load returns the vector at m.
func (w Width) Load(m Mem) reg.VecVirtual {
	v := w.New()
	VMOVUPS(m, v)
	return v
}

// Broadcast returns a vector of copies of the float32 at m.
func (w Width) Broadcast(m Mem) reg.VecVirtual {
	v := w.New()
	VBROADCASTSS(m, v)
	return v
}

// Int loads an integer parameter.
func Int(name string) reg.Register { return Load(Param(name), GP64()) }

// Copy returns a new register that holds what r does.
func Copy(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// Repeat runs body until it has counted count, which must be positive, down to zero.
func Repeat(label string, count reg.Register, body func()) {
	Label(label)
	body()
	DECQ(count)
	JNZ(LabelRef(label))
}
