package cli

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/plot"
)

// settings describes a scan for its journal, so that --resume continues only the same run.
func (f *scanFlags) settings(scanner *malgrain.Scanner, paths []string) resume.Settings {
	o := scanner.Options()
	settings := resume.Settings{
		"command": "scan", "model": scanner.Hash(), "format": string(f.format()),
		"--input": string(o.Input), "layout": layoutJSON(o.Layout), "--unknown": string(f.unknown),
		"set of passwords": digest([]byte(strings.Join(o.Passwords, "\x00"))), "allow list": sumsDigest(o.Allow),
		"list of paths": pathsDigest(append([]string{f.filesFrom}, paths...)),
	}
	// Format 1 has neither of these settings.
	if f.infected {
		settings["--infected"] = "on"
	}
	if len(o.Deny) > 0 {
		settings["deny list"] = sumsDigest(o.Deny)
	}
	return settings
}

func sumsDigest(sums [][sha256.Size]byte) string {
	sorted := make([][]byte, len(sums))
	for i := range sums {
		sorted[i] = sums[i][:]
	}
	slices.SortFunc(sorted, bytes.Compare)
	return digest(slices.Concat(sorted...))
}

// digest is short on purpose: it shows that something changed, and is of little use for guessing a password.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:4])
}

func pathsDigest(paths []string) string { return digest([]byte(strings.Join(paths, "\x00"))) }

// layoutJSON is empty for a layout that is not known.
func layoutJSON(layout *plot.Layout) string {
	if layout == nil {
		return ""
	}
	encoded, _ := json.Marshal(layout) // a struct of numbers cannot fail
	return string(encoded)
}
