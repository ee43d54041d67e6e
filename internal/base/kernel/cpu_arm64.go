//go:build !noasm

package kernel

// hasNEON needs no test of the processor: Go runs on no arm64 without it.
var hasNEON = !twinsOnly
