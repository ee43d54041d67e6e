package list

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/result"
)

// columns says where a table, such as the CSV of scan, triage or inspect, has what a list needs. A missing column is -1.
type columns struct {
	delimiter             rune
	heading               string // of the hashes
	hash, family, verdict int
}

// parseHeader recognises a line of several headings, one of which names a hash.
func parseHeader(line string) (columns, bool) {
	if isComment(line) || likeAHash.MatchString(line) {
		return columns{}, false
	}
	for _, delimiter := range ",;\t|" {
		headings := strings.Split(strings.ToLower(line), string(delimiter))
		for i := range headings {
			headings[i] = strings.ReplaceAll(trimCell(headings[i]), "-", "")
		}
		hash := firstHeading(headings, "sha256", "sha1", "md5", "hash")
		if len(headings) < 2 || hash < 0 {
			continue
		}
		c := columns{delimiter: delimiter, heading: headings[hash], hash: hash}
		c.verdict = firstHeading(headings, "verdict")
		c.family = firstHeading(headings, "family")
		if name := firstHeading(headings, "name"); c.family < 0 && name > hash { // before the hash, it is the file's
			c.family = name
		}
		return c, true
	}
	return columns{}, false
}

func firstHeading(headings []string, names ...string) int {
	for _, name := range names {
		if at := slices.Index(headings, name); at >= 0 {
			return at
		}
	}
	return -1
}

func trimCell(cell string) string { return strings.Trim(cell, " \t\"'\u00a0") }

func cellAt(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return trimCell(row[column])
}

// parseRows reads the lines under the header. If a scan flagged some of the rows, a deny list takes only the gravest,
// or the whole output of a scan would convict every harmless file in it.
func (c columns) parseRows(lines []string, deny bool) (List, error) {
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.Comma = c.delimiter
	reader.LazyQuotes = true
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	if err != nil {
		return List{}, err
	}
	verdictOf := func(row []string) result.Verdict { return result.Verdict(strings.ToLower(cellAt(row, c.verdict))) }
	var gravest result.Verdict
	for _, row := range rows {
		if verdictOf(row).Gravity() > gravest.Gravity() {
			gravest = verdictOf(row)
		}
	}

	var list List
	for _, row := range rows {
		hash := decodeHash(cellAt(row, c.hash))
		verdict := verdictOf(row)
		isCleared := verdict == result.Benign || gravest.IsFlagged() && verdict != gravest
		switch {
		case hash == nil && c.mayLackHash(row):
		case hash == nil:
			return List{}, errNoHash(strings.Join(row, string(c.delimiter)))
		case deny && isCleared:
			list.PassedOver++
		default:
			list.Entries = append(list.Entries, input.ListEntry{Deny: deny, Hash: hash, Family: cellAt(row, c.family)})
		}
	}
	return list, nil
}

// mayLackHash reports a comment, a repeated header, an empty row, or that of a file which could not be read.
func (c columns) mayLackHash(row []string) bool {
	cell := cellAt(row, c.hash)
	isEmpty := cell == "" && !likeAHash.MatchString(cellAt(row, 0))
	return isComment(row[0]) || strings.EqualFold(cell, c.heading) || isEmpty && (len(row) > c.hash || trimCell(row[0]) == "")
}
