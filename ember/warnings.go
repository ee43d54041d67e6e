package ember

import "github.com/malgrain/malgrain/internal/file/pe"

const (
	warningCountAt = Len - 1
	// dominantByte is the one warning that comes from the bytes, not the structure.
	dominantByte = 2
	writableCode = 67
)

// warnings has a place for each of pefile's warnings that EMBER2024's authors list. Those left empty are always 0 here.
var warnings = [warningCountAt - warningsAt]struct {
	anomaly pe.Anomalies
	about   string
}{
	0:            {pe.EntryOutsideSections, "the entry point is in no section"},
	dominantByte: {0, "one byte value makes up much of the file"},
	3:            {pe.CutStructure, "a structure is cut short"},
	4:            {pe.NoImportTable, "a DLL has no import table"},
	7:            {pe.UnmappedResource, "a resource has a bad address"},
	8:            {pe.UnmappedExports, "the exports have a bad address"},
	9:            {pe.UnmappedStringResource, "a string resource has a bad address"},
	11:           {pe.BadDelayImports, "the delayed imports are damaged"},
	13:           {pe.UnmappedImports, "the imports have a bad address"},
	14:           {pe.UnmappedImportName, "an imported name has a bad address"},
	15:           {pe.EndlessImportTable, "an import table has no end"},
	16:           {pe.ImportNameInTable, "an import table points into itself"},
	17:           {pe.UnmappedImportTable, "an import table has a bad address"},
	19:           {pe.HugeResourceDirectory, "a resource directory is absurdly large"},
	22:           {pe.OverlappingResourceNames, "names of resources overlap"},
	24:           {pe.UnmappedVersion, "the version information has a bad address"},
	31:           {pe.TooManyImports, "there are very many imports"},
	33:           {pe.SharedUnwindChain, "functions share chained unwind data"},
	36:           {pe.UnmappedUnwindInfo, "unwind data has a bad address"},
	37:           {pe.BrokenUnwindChain, "unwind data is chained to no function"},
	38:           {pe.UnequalAlignments, "a small section alignment is not the file's"},
	39:           {pe.OddFileAlignment, "the file alignment is not a power of two"},
	40:           {pe.PackerImports, "the imports are typical of a packer"},
	43:           {pe.UnmappedDebug, "the debug directory has a bad address"},
	47:           {pe.UnmappedLoadConfig, "the load configuration has a bad address"},
	48:           {pe.UnmappedRelocations, "the relocations have a bad address"},
	49:           {pe.HugeRelocationBlock, "a block of relocations is absurdly large"},
	50:           {pe.RelocationOutsideImage, "a relocation lies outside the image"},
	51:           {pe.UnmappedResourceDirectory, "a resource directory has a bad address"},
	52:           {pe.CutResourceDirectory, "a resource directory is cut short"},
	53:           {pe.UnmappedTLS, "the TLS directory has a bad address"},
	54:           {pe.UnknownMagic, "the optional header is of no known type"},
	55:           {pe.BadVersion, "the version information is damaged"},
	57:           {pe.RepeatedRelocation, "a relocation is repeated"},
	58:           {pe.EntryOutsideFile, "the entry point is past the file's end"},
	60:           {pe.OverlappingResources, "the resources add up to more than the file"},
	62:           {pe.OddRichHeader, "the Rich header is malformed"},
	63:           {pe.CutExportTable, "the export table is cut short"},
	64:           {pe.BadExportName, "an exported name is damaged"},
	65:           {pe.BadBoundImports, "the bound imports have a bad address"},
	66:           {pe.EntryInHeaders, "the entry point is in the headers, or absent"},
	writableCode: {pe.WritableCode, "a section is both writable and executable"},
	68:           {pe.TooManyDirectories, "the header claims too many directories"},
	69:           {pe.HugeSection, "a section is absurdly large or high in memory"},
	71:           {pe.SectionTableAbandoned, "a section's entry has several faults"},
	72:           {pe.DelayImportsAbandoned, "many delayed imports are damaged"},
	73:           {pe.ImportsAbandoned, "many imports are damaged"},
	74:           {pe.TooManySections, "there are very many sections"},
	75:           {pe.UnknownUnwindCode, "unwind data has an unknown operation"},
	76:           {pe.UnknownUnwindVersion, "unwind data has an unknown version"},
	77:           {pe.BlankSectionEntry, "a section's entry is blank"},
	78:           {pe.MissingSectionEntry, "the section table is cut short"},
	79:           {pe.SectionStartsOutsideFile, "a section starts past the file's end"},
	80:           {pe.MisalignedSection, "a section is misaligned"},
	81:           {pe.SectionEndsOutsideFile, "a section runs past the file's end"},
	84:           {pe.TooManyExportNames, "there are very many exported names"},
	85:           {pe.TooManyExportOrdinals, "there are very many exported ordinals"},
	86:           {pe.RepeatedExports, "an export is repeated many times"},
}

// describeWarnings needs the byte histogram to be in place.
func (x *vector) describeWarnings(found pe.Anomalies) {
	const usualZeros, usualOthers = 0.5, 0.15 // pefile's greatest shares
	for i, w := range warnings {
		x[warningsAt+i] = indicator(found&w.anomaly != 0)
	}
	for b, share := range x[histogramAt:windowsAt] {
		if share > usualZeros || b != 0 && share > usualOthers {
			x[warningsAt+dominantByte] = 1
		}
	}
	for _, set := range x[warningsAt:warningCountAt] {
		x[warningCountAt] += set
	}
}
