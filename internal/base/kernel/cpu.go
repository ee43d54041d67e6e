//go:build (amd64 || arm64) && !noasm

package kernel

import "os"

// twinsOnly lets a test run the twins in a program that has the assembly too.
var twinsOnly = os.Getenv("MALGRAIN_NOASM") != ""
