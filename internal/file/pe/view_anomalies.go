package pe

// Anomalies is a set of the oddities that pefile warns of. Harmless files have some.
type Anomalies uint64

// The anomalies, first those of the headers and the section table. An unmapped address is in no section, and too great for an offset.
const (
	CutStructure Anomalies = 1 << iota
	UnknownMagic
	TooManyDirectories
	UnequalAlignments
	OddFileAlignment
	EntryInHeaders
	EntryOutsideSections
	EntryOutsideFile
	OddRichHeader
	TooManySections
	MissingSectionEntry
	BlankSectionEntry
	SectionTableAbandoned
	SectionStartsOutsideFile
	SectionEndsOutsideFile
	HugeSection
	MisalignedSection
	WritableCode

	// Those of imports and exports.

	UnmappedImports
	ImportsAbandoned
	TooManyImports
	NoImportTable
	UnmappedImportTable
	UnmappedImportName
	EndlessImportTable
	ImportNameInTable
	PackerImports
	BadDelayImports
	DelayImportsAbandoned
	BadBoundImports
	UnmappedExports
	BadExportName
	CutExportTable
	TooManyExportNames
	TooManyExportOrdinals
	RepeatedExports

	// Those of the other directories.

	UnmappedResourceDirectory
	CutResourceDirectory
	HugeResourceDirectory
	UnmappedResource
	OverlappingResources
	OverlappingResourceNames
	UnmappedStringResource
	UnmappedVersion
	BadVersion
	UnmappedRelocations
	RelocationOutsideImage
	HugeRelocationBlock
	RepeatedRelocation
	UnmappedDebug
	UnmappedTLS
	UnmappedLoadConfig
	UnmappedUnwindInfo
	UnknownUnwindVersion
	UnknownUnwindCode
	SharedUnwindChain
	BrokenUnwindChain
)

func (v *View) note(a Anomalies) { v.anomalies |= a }

func (v *View) noteIf(found bool, a Anomalies) bool {
	if found {
		v.note(a)
	}
	return found
}
