package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/cli/resume"
	"github.com/malgrain/malgrain/plot"
)

// settings describes a scan for its journal, so that --resume continues only the same run.
func (f *scanFlags) settings(scanner *malgrain.Scanner, paths []string) resume.Settings {
	o := scanner.Options()
	settings := resume.Settings{
		"command":          "scan",
		"model":            scanner.Hash(),
		"format":           string(f.format()),
		"--input":          string(o.Input),
		"layout":           layoutJSON(o.Layout),
		"--unknown":        f.found.unknown,
		"set of passwords": digest([]byte(strings.Join(o.Passwords, "\x00"))),
		"allow list":       listDigest(o.Lists, false),
		"list of paths":    pathsDigest(append([]string{f.filesFrom}, paths...)),
	}
	// The rest is left out at its default, as in the journals of format 1.
	if f.infected {
		settings["--infected"] = "on"
	}
	if f.members {
		settings["--members"] = "on"
	}
	if slices.ContainsFunc(o.Lists, func(entry input.ListEntry) bool { return entry.Deny }) {
		settings["deny list"] = listDigest(o.Lists, true)
	}
	return settings
}

// listDigest stands for the entries that deny, or for those that allow, in any order.
func listDigest(entries []input.ListEntry, deny bool) string {
	var keys []string
	for _, entry := range entries {
		if entry.Deny == deny {
			keys = append(keys, string(entry.Hash)+entry.Publisher+entry.Family)
		}
	}
	slices.Sort(keys)
	return digest([]byte(strings.Join(keys, "")))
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
