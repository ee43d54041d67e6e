//go:build !windows

package cli

// expandWildcards leaves the arguments alone, since the shell has expanded them.
func expandWildcards(args []string) []string { return args }
