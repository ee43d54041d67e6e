// Package kernel holds the inner loops: AVX2 and NEON routines beside their pure-Go twins.
//
// Each group has NAME.go with the exported functions and the twins,
// NAME_amd64.go, which switches to assembly where the processor allows, and the
// files that gen/NAME generates. The few NEON routines are written by hand, in NAME_arm64.s.
// The build tag noasm leaves only the twins.
//
// A kernel's name ends with its tier, AVX2 or AVX512, and gen/tier.go refuses code that needs more.
// To run a lower tier than the processor has, set GODEBUG=cpu.avx512f=off, or cpu.avx2=off for the twins.
package kernel

//go:generate sh gen/generate.sh
