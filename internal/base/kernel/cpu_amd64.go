//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

// hasAVX2 covers every extension that the assembly uses; they all came with Haswell and Zen.
var hasAVX2 = !twinsOnly && cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// hasAVX512 is for the network and for Gabor alone: only they do enough arithmetic for each value to gain by it.
var hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
