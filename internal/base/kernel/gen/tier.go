package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// A tier is what a processor must have to run a kernel. The end of the kernel's name declares it.
type tier struct {
	name       string
	extensions []string // as avo names them; ../cpu_amd64.go tests the processor for the same ones
}

var (
	baseTier   = tier{"x86-64", []string{"CMOV", "MMX+", "SSE", "SSE2"}}
	avx2Tier   = tier{"AVX2", slices.Concat(baseTier.extensions, []string{"AVX", "AVX2", "BMI", "BMI2", "FMA3", "POPCNT"})}
	avx512Tier = tier{"AVX512", slices.Concat(avx2Tier.extensions, []string{"AVX512F", "AVX512DQ"})}
)

// Every generator that imports this package gets the check, after avo has chosen the registers.
func init() {
	pass.Compile = pass.Concat(pass.Compile, pass.FunctionPass(checkTier))
}

func tierOf(kernel string) tier {
	for _, t := range []tier{avx2Tier, avx512Tier} {
		if strings.HasSuffix(kernel, t.name) {
			return t
		}
	}
	return baseTier
}

// checkTier refuses a kernel that would be an illegal instruction on some processor of its tier.
func checkTier(kernel *ir.Function) error {
	t := tierOf(kernel.Name)
	for _, instruction := range kernel.Instructions() {
		for _, extension := range instruction.ISA {
			if !slices.Contains(t.extensions, extension) {
				return fmt.Errorf("%s: %s needs %s, which is outside the tier %s", kernel.Name, instruction.Opcode, extension, t.name)
			}
		}
		for _, register := range instruction.Registers() {
			if needsAVX512VL(register) {
				return fmt.Errorf("%s: the register %s is outside the tier %s; keep fewer vectors live", kernel.Name, register.Asm(), t.name)
			}
		}
	}
	return nil
}

// needsAVX512VL reports whether a register is one of X16 to X31 or Y16 to Y31, which no tier has.
// avo hands them out once the first sixteen are taken, and leaves that out of the instruction's extensions.
func needsAVX512VL(register reg.Register) bool {
	isNarrowVector := register.Kind() == reg.KindVector && register.Size() < reg.S512.Size()
	return isNarrowVector && reg.ToPhysical(register).PhysicalIndex() >= 16
}
