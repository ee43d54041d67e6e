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

// Vectors returns n new registers.
func (w Width) Vectors(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = w.New()
	}
	return vectors
}

// Zeros returns n vectors of zeros.
func (w Width) Zeros(n int) []reg.VecVirtual {
	vectors := w.Vectors(n)
	for _, v := range vectors {
		VXORPS(v, v, v)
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

// SumOfQuadwords returns the sum of the four in y, which it spoils.
func SumOfQuadwords(y reg.VecVirtual) reg.Register {
	x, sum := XMM(), GP64()
	VEXTRACTI128(U8(1), y, x)
	VPADDQ(x, y.AsX(), y.AsX())
	VPSHUFD(U8(0x4e), y.AsX(), x)
	VPADDQ(x, y.AsX(), x)
	VMOVQ(x, sum)
	return sum
}
