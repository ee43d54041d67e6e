package testenv

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // registers the flag
)

// Importing this package seeds the property tests, so that a run can be repeated.
// RAPID_SEED or -rapid.seed chooses another seed, and 0 a random one.
func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1")
	}
}
