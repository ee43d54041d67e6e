package testenv

import (
	"os"
	"testing"
)

// Benign returns the folder that MALGRAIN_BENIGN names, which ../shared/tools/get-benign filled with a folder for each package.
func Benign(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("MALGRAIN_BENIGN")
	if dir == "" {
		absent(t, "the programs of ../shared/tools/get-benign in MALGRAIN_BENIGN")
	}
	return dir
}
