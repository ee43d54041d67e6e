package dataset

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
)

const (
	// maxJSONLine has room for the longest records of EMBER, which list every import and export.
	maxJSONLine = 64 << 20
	// maxJSONFields bounds the work on each line, however short.
	maxJSONFields = 256
)

func (t table) isJSON() bool {
	return strings.HasPrefix(strings.TrimLeft(t.head, "[ \t\n"), "{")
}

// jsonRows yields the fields of each line's object as the cells of a row. fields picks them, and gives their order.
func (t table) jsonRows(fields func(object map[string]json.RawMessage) []string) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		lines := bufio.NewScanner(t.text())
		lines.Buffer(nil, maxJSONLine)
		for line := 1; lines.Scan(); line++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			var object map[string]json.RawMessage
			err := json.Unmarshal(lines.Bytes(), &object)
			if !yield(row{line, fields(object)}, err) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(row{}, err)
		}
	}
}

// jsonLines reads JSON Lines as a table, whose header is the fields of the leading objects.
func (t table) jsonLines() (header row, rows iter.Seq2[row, error], err error) {
	fieldsOf := func(object map[string]json.RawMessage) []string { return slices.Collect(maps.Keys(object)) }
	for _, r := range leading(t.jsonRows(fieldsOf)) {
		header.cells = append(header.cells, r.cells...)
	}
	slices.Sort(header.cells)
	header.cells = slices.Compact(header.cells)
	if len(header.cells) == 0 {
		return row{}, nil, errors.New("JSON, but not JSON Lines: write one whole object on each line")
	}
	header.cells = header.cells[:min(len(header.cells), maxJSONFields)]
	return header, t.jsonRows(func(object map[string]json.RawMessage) []string {
		cells := make([]string, len(header.cells))
		for i, field := range header.cells {
			cells[i] = jsonCell(object[field])
		}
		return cells
	}), nil
}

// jsonCell is empty for null, a list or an object.
func jsonCell(value json.RawMessage) (text string) {
	switch {
	case len(value) == 0, value[0] == 'n', value[0] == '[', value[0] == '{':
	case value[0] == '"':
		_ = json.Unmarshal(value, &text) // it was parsed before
	default:
		text = string(value)
	}
	return strings.TrimSpace(text)
}
