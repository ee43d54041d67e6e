package testenv

import (
	"os/exec"
	"testing"
)

// Python returns a Python that has a module. Debian's packages serve only its own, which need not be the first on PATH.
func Python(t testing.TB, module string) string {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", "import "+module).Run() == nil {
			return python
		}
	}
	absent(t, "Python with the module "+module)
	return ""
}
