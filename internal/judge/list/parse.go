package list

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/source"
)

var (
	publisherLine = regexp.MustCompile(`(?i)^\s*"?publisher\s*:\s*"?(.*?[^"\s,;])["\s,;]*$`)
	// ClamAV's .hdb and .hsb have HASH:SIZE:NAME, and perhaps the versions of ClamAV that take the line.
	clamAVLine = regexp.MustCompile(`^\s*([[:xdigit:]]+):(?:\d+|\*):([^:]+?)(?::\d+)*\s*$`)
	// A name such as #4.exe, at the start of a row, looks like a comment.
	nameOrComment = regexp.MustCompile(`^#[^\s,;]*\.\w+[,;\t].*[[:xdigit:]]{32}`)
	likeAHash     = regexp.MustCompile(`[[:xdigit:]]{32}`) // no heading holds one
)

// A List is what one file lists.
type List struct {
	Entries []input.ListEntry
	// PassedOver counts the rows of a scan's CSV that a deny list leaves out, as their verdict is too mild.
	PassedOver int
}

// Parse reads a list that denies or allows files. Each line has one file's hash, as sha256sum, Get-FileHash,
// ClamAV and spreadsheets write it, or is "publisher: NAME". Comments, and titles above the first entry, are passed over.
func Parse(r io.Reader, deny bool) (List, error) {
	var lines []string
	for line, err := range source.Lines(r) {
		if err != nil {
			return List{}, err
		}
		lines = append(lines, line)
	}
	var list List
	title := ""
	for i, line := range lines {
		if columns, isHeader := parseHeader(line); isHeader && len(list.Entries) == 0 {
			return columns.parseRows(lines[i+1:], deny)
		}
		entry, hasWords, err := parseLine(line)
		switch {
		case err != nil:
			return List{}, err
		case entry.Hash != nil || entry.Publisher != "":
			entry.Deny = deny
			list.Entries = append(list.Entries, entry)
		case hasWords && (len(list.Entries) > 0 || likeAHash.MatchString(line)):
			return List{}, errNoHash(line)
		case hasWords:
			title = line
		}
	}
	if len(list.Entries) == 0 && title != "" {
		return List{}, errNoHash(title)
	}
	return list, nil
}

func errNoHash(line string) error {
	return fmt.Errorf("the line %q holds no MD5, SHA-1 or SHA-256 of a file", line)
}

// parseLine returns the line's entry, if it has one, and whether it holds anything but a comment.
func parseLine(line string) (entry input.ListEntry, hasWords bool, err error) {
	if match := publisherLine.FindStringSubmatch(line); match != nil {
		return input.ListEntry{Publisher: match[1]}, true, nil
	}
	if match := clamAVLine.FindStringSubmatch(line); match != nil {
		return input.ListEntry{Hash: decodeHash(match[1]), Family: match[2]}, true, nil
	}
	if nameOrComment.MatchString(line) {
		return entry, true, fmt.Errorf("the line %q may be a comment or a file's row: put a space after the #, or quotes around the name", line)
	}
	fields := fieldsBeforeComment(line)
	isAmbiguous := false
	for _, field := range fields {
		// Only a whole field counts: analysts name folders after hashes, and a hash within a path is another file's.
		hash := decodeHash(field)
		if len(hash) > len(entry.Hash) { // the longest is the hardest to forge
			entry.Hash = hash
			isAmbiguous = false
		} else if len(hash) == len(entry.Hash) && !slices.Equal(hash, entry.Hash) {
			isAmbiguous = true
		}
	}
	if isAmbiguous {
		return entry, true, fmt.Errorf("the line %q holds several hashes of one kind: keep only the file's", line)
	}
	return entry, len(fields) > 0, nil
}

// sumToolLine is the form of sha256sum and md5sum, in which all after the hash is a name.
var sumToolLine = regexp.MustCompile(`^\\?([[:xdigit:]]{32,64}) [ *]`)

func fieldsBeforeComment(line string) []string {
	if match := sumToolLine.FindStringSubmatch(line); match != nil {
		return match[1:]
	}
	if isComment(line) {
		return nil
	}
	fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,;|\"'\u00a0", r) })
	hasHash := false
	for i, field := range fields {
		if field == "#" || hasHash && field[0] == '#' { // before the hash, it is part of a name such as "build #4.exe"
			return fields[:i]
		}
		hasHash = hasHash || decodeHash(field) != nil
	}
	return fields
}

func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, `"# `)
}

// decodeHash returns nil unless text is an MD5, a SHA-1 or a SHA-256.
func decodeHash(text string) []byte {
	hash, err := hex.DecodeString(text)
	if err != nil || !slices.Contains([]int{md5.Size, sha1.Size, sha256.Size}, len(hash)) {
		return nil
	}
	return hash
}
