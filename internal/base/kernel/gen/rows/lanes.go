package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// masks is 32 set bytes, then 32 clear ones. A window on it selects leading lanes.
var masks Mem

func declareMasks() {
	masks = GLOBL("leadingLanes", RODATA|NOPTR)
	const set = 1<<64 - 1
	for i, word := range []U64{set, set, set, set, 0, 0, 0, 0} {
		DATA(8*i, word)
	}
}

// lanes is four consecutive elements of each slice in a loop, or the last one to three.
type lanes struct {
	index          reg.Register
	offset         int
	mask64, mask32 reg.VecVirtual // nil when all four are there
}

func (l lanes) at(base reg.Register, size int) Mem {
	return Mem{Base: base, Index: l.index, Scale: uint8(size), Disp: size * l.offset}
}

// load returns float64 elements; absent ones are zero.
func (l lanes) load(base reg.Register) reg.VecVirtual {
	v := YMM()
	if l.mask64 == nil {
		VMOVUPD(l.at(base, 8), v)
	} else {
		VMASKMOVPD(l.at(base, 8), l.mask64, v)
	}
	return v
}

// widen is load for float32 elements.
func (l lanes) widen(base reg.Register) reg.VecVirtual {
	v := YMM()
	if l.mask32 == nil {
		VCVTPS2PD(l.at(base, 4), v)
	} else {
		VMASKMOVPS(l.at(base, 4), l.mask32, v.AsX())
		VCVTPS2PD(v.AsX(), v)
	}
	return v
}

func (l lanes) store(v reg.VecVirtual, base reg.Register) {
	if l.mask64 == nil {
		VMOVUPD(v, l.at(base, 8))
	} else {
		VMASKMOVPD(v, l.mask64, l.at(base, 8))
	}
}

// sweep emits body over n elements. turn, below unroll, lets it keep independent sums.
func sweep(name string, n reg.Register, unroll int, body func(l lanes, turn int)) {
	index, left := GP64(), GP64()
	XORQ(index, index)
	MOVQ(n, left)
	loop := func(label string, copies int) {
		JMP(LabelRef(label + "Test"))
		Label(label)
		for c := range copies {
			body(lanes{index: index, offset: 4 * c}, c)
		}
		ADDQ(U8(4*copies), index)
		SUBQ(U8(4*copies), left)
		Label(label + "Test")
		CMPQ(left, U8(4*copies))
		JGE(LabelRef(label))
	}
	if unroll > 1 {
		loop(name+"Unrolled", unroll)
	}
	loop(name, 1)

	NEGQ(left)
	JZ(LabelRef(name + "Done"))
	tail, table := lanes{index: index, mask64: YMM(), mask32: XMM()}, GP64()
	LEAQ(masks, table)
	VMOVUPD(Mem{Base: table, Index: left, Scale: 8, Disp: 32}, tail.mask64)
	VMOVUPS(Mem{Base: table, Index: left, Scale: 4, Disp: 32}, tail.mask32)
	body(tail, 0)
	Label(name + "Done")
}
