package modelfile

import "slices"

// HasRows reports whether the model's file has the rows that an update needs. It does not read them.
func (m *Model) HasRows() bool {
	if m.file == nil {
		return false
	}
	file, err := openBlocks(m.file)
	return err == nil && slices.ContainsFunc(file.blocks, func(b block) bool { return b.Name == rowsBlock })
}
