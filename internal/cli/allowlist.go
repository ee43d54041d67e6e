package cli

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/source"
)

var (
	nameOrComment = regexp.MustCompile(`^#[^\s,;]*\.\w+[,;\t].*[[:xdigit:]]{64}`)
	likeASum      = regexp.MustCompile(`[[:xdigit:]]{32}`) // no heading holds one
)

// parseAllowList reads one SHA-256 sum a line, as sha256sum, Get-FileHash and spreadsheets write them.
// Comments, and headings above the first sum, are passed over.
func parseAllowList(r io.Reader) (sums [][sha256.Size]byte, err error) {
	heading := ""
	for line, err := range source.Lines(r) {
		if err != nil {
			return nil, err
		}
		switch found, worded := sumsIn(line); {
		case nameOrComment.MatchString(line):
			return nil, fmt.Errorf("the line %q may be a comment or a file's row: put a space after the #, or quotes around the name", line)
		case len(found) == 1:
			sums = append(sums, found[0])
		case len(found) > 1:
			return nil, fmt.Errorf("the line %q holds several sums: keep only the file's", line)
		case worded && (len(sums) > 0 || likeASum.MatchString(line)):
			return nil, errNoSum(line)
		case worded:
			heading = line
		}
	}
	if len(sums) == 0 && heading != "" {
		return nil, errNoSum(heading)
	}
	return sums, nil
}

func errNoSum(line string) error {
	return fmt.Errorf("the line %q holds no SHA-256 sum of 64 hexadecimal digits", line)
}

// sumsIn returns the different sums on a line, and whether it holds anything but a comment.
// Only a whole field counts: analysts name folders after hashes, and a sum within a path is another file's.
func sumsIn(line string) (sums [][sha256.Size]byte, worded bool) {
	line = strings.TrimPrefix(line, `\`) // sha256sum's mark of an escaped name
	start := strings.TrimLeft(line, " \t")
	if strings.HasPrefix(start, "#") || strings.HasPrefix(start, `"# `) {
		return nil, false
	}
	for i, field := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,;|\"'\u00a0", r) }) {
		if field == "#" || field[0] == '#' && len(sums) > 0 { // before the sum, it is part of a name such as "build #4.exe"
			break
		}
		worded = true
		sum, err := hex.DecodeString(field)
		if err != nil || len(sum) != sha256.Size || slices.Contains(sums, [sha256.Size]byte(sum)) {
			continue
		}
		sums = append(sums, [sha256.Size]byte(sum))
		if rest := line[len(field):]; i == 0 && (strings.HasPrefix(rest, "  ") || strings.HasPrefix(rest, " *")) {
			break // sha256sum's form, in which the rest is a name
		}
	}
	return sums, worded
}

func readSums(paths []string) (all [][sha256.Size]byte, _ error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		sums, err := parseAllowList(file)
		if file.Close(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, sums...)
	}
	return all, nil
}
