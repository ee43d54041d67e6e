package describe

// Mask zeroes the values that an author can change without touching the program: the DOS stub with the Rich header,
// the timestamp, the checksum and the sections' names. A classifier that leant on them would be turned by such an edit.
// Whole files and plots keep them, as the paper's method does.
func (f Features) Mask(values []float32, m Method) {
	// Offsets among the values of the descriptor header, which has the DOS header, the PE header and the section table.
	const stubAt, peAt, timestampAt, checksumAt, tableAt, entrySize, nameSize = 64, 128, 128 + 8, 128 + 88, 128 + 248, 40, 8
	of := func(name string) []float32 {
		if at := f.index(name); at >= 0 {
			return values[f[at].Start:f[at].End]
		}
		return nil
	}
	header := of("header")
	if m.WholeFiles || header == nil || header[0] == 0 { // all zero but for a PE file
		return
	}
	clear(header[stubAt:peAt])
	clear(header[timestampAt:][:4])
	clear(header[checksumAt:][:4])
	for at := tableAt; at < len(header); at += entrySize {
		clear(header[at:][:nameSize])
	}
	if lead := of("lead"); lead != nil {
		clear(lead[stubAt:]) // the same fields, wherever the linker put them
	}
}
