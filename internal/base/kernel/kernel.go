// Package kernel holds the inner loops: AVX2 and NEON routines beside their pure-Go twins.
//
// Each group has NAME.go with the exported functions and the twins,
// NAME_amd64.go, which switches to assembly where the processor allows, and the
// files that gen/NAME generates. The few NEON routines are written by hand, in NAME_arm64.s.
// The build tag noasm leaves only the twins.
package kernel

//go:generate sh gen/generate.sh
