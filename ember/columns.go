package ember

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"unicode"
)

// A column is one value of the vector. The columns of a group, such as the buckets of one hash, mean something only together.
type column struct {
	name, about string
	group       int // the first column of its group
}

// Columns returns the names of the vector's values.
func Columns() []string {
	names := make([]string, Len)
	for i, c := range columns() {
		names[i] = c.name
	}
	return names
}

var columns = sync.OnceValue(func() []column {
	l := make(columnList, 0, Len)
	l.add("size", "size of the file")
	l.add("entropy", "entropy of the file")
	l.add("is_pe", "whether it parses as PE")
	l.group("start_byte", "first four bytes", 4)
	l.group("byte_share", "byte histogram", 256)
	l.group("byte_entropy", "bytes by the entropy around them", nibbles*nibbles)
	l.addStrings()
	l.addHeaders()
	l.addSections()
	l.add("imports", "number of imported functions")
	l.add("import_dlls", "number of imported DLLs")
	l.group("import_dll_hash", "imported DLLs (hashed)", functionsAt-dllsAt)
	l.group("import_hash", "imported functions (hashed)", exportsAt-functionsAt)
	l.add("exports", "whether anything is exported")
	l.group("export_hash", "exported functions (hashed)", directoriesAt-exportNamesAt)
	for _, name := range []string{
		"export", "import", "resource", "exception", "certificate", "relocation", "debug", "architecture",
		"global pointer", "TLS", "load configuration", "bound import", "import address", "delayed import", ".NET", "reserved",
	} {
		l.add("directory_"+name+"_size", "size of the "+name+" directory")
		l.add("directory_"+name+"_address", "address of the "+name+" directory")
	}
	l.add("has_relocations", "whether it has relocations")
	l.add("has_dynamic_relocations", "whether it has dynamic relocations")
	l.add("rich_entries", "number of entries in the Rich header")
	l.group("rich_hash", "build tools in the Rich header (hashed)", richBuckets)
	l.addSignatures()
	for i, w := range warnings {
		l.add(fmt.Sprint("warning_", i), "whether "+cmp.Or(w.about, "pefile would give a rare warning"))
	}
	l.add("warnings", "number of anomalies in the structure")
	return l
})

type columnList []column

// add makes the name lower-case words joined by underscores.
func (l *columnList) add(name, about string) {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	*l = append(*l, column{"ember_" + strings.Join(words, "_"), about, len(*l)})
}

func (l *columnList) group(name, about string, n int) {
	first := len(*l)
	for i := range n {
		*l = append(*l, column{fmt.Sprintf("ember_%s_%d", name, i), about, first})
	}
}

// fields adds a column for each of some fields, under their names in Microsoft's documents.
func (l *columnList) fields(prefix, format, names string) {
	for name := range strings.FieldsSeq(names) {
		l.add(prefix+name, fmt.Sprintf(format, name))
	}
}

func (l *columnList) addStrings() {
	l.add("strings", "number of strings")
	l.add("string_mean_length", "mean length of strings")
	l.add("string_bytes", "total length of strings")
	l.group("string_character_share", "mix of characters in strings", printables)
	l.add("string_entropy", "entropy of strings")
	for i, p := range patterns {
		l.add(fmt.Sprint("strings_", i, "_", cmp.Or(p.name, p.about)), "strings that hold "+p.about)
	}
}

func (l *columnList) addHeaders() {
	l.fields("header_", "%s in the header", `TimeDateStamp NumberOfSections NumberOfSymbols SizeOfOptionalHeader PointerToSymbolTable
		Machine Subsystem MajorImageVersion MinorImageVersion MajorLinkerVersion MinorLinkerVersion MajorOperatingSystemVersion
		MinorOperatingSystemVersion MajorSubsystemVersion MinorSubsystemVersion SizeOfCode SizeOfHeaders SizeOfImage SizeOfInitializedData
		SizeOfUninitializedData SizeOfStackReserve SizeOfStackCommit SizeOfHeapReserve SizeOfHeapCommit AddressOfEntryPoint BaseOfCode
		ImageBase SectionAlignment CheckSum NumberOfRvaAndSizes`)
	l.fields("flag_", "the header's %s flag", `RELOCS_STRIPPED EXECUTABLE_IMAGE LINE_NUMS_STRIPPED LOCAL_SYMS_STRIPPED AGGRESSIVE_WS_TRIM
		LARGE_ADDRESS_AWARE 16BIT_MACHINE BYTES_REVERSED_LO 32BIT_MACHINE DEBUG_STRIPPED REMOVABLE_RUN_FROM_SWAP NET_RUN_FROM_SWAP SYSTEM DLL
		UP_SYSTEM_ONLY BYTES_REVERSED_HI HIGH_ENTROPY_VA DYNAMIC_BASE FORCE_INTEGRITY NX_COMPAT NO_ISOLATION NO_SEH NO_BIND APPCONTAINER
		WDM_DRIVER GUARD_CF TERMINAL_SERVER_AWARE`)
	l.fields("dos_", "%s in the DOS header", `e_magic e_cblp e_cp e_crlc e_cparhdr e_minalloc e_maxalloc e_ss e_sp e_csum e_ip e_cs
		e_lfarlc e_ovno e_oemid e_oeminfo e_lfanew`)
}

func (l *columnList) addSections() {
	l.add("sections", "number of sections")
	l.add("sections_empty", "number of sections with no data")
	l.add("sections_unnamed", "number of sections with no name")
	l.add("sections_executable", "number of executable sections")
	l.add("sections_writable", "number of writable sections")
	for _, measure := range [][2]string{
		{"entropy", "entropy of a section or the overlay"},
		{"share", "share of the file in one section or the overlay"},
		{"fill", "ratio of a section's raw size to its virtual size"},
	} {
		l.add("section_max_"+measure[0], "greatest "+measure[1])
		l.add("section_min_"+measure[0], "least "+measure[1])
	}
	l.group("section_size_hash", "sections' names and raw sizes (hashed)", sectionBuckets)
	l.group("section_virtual_size_hash", "sections' names and virtual sizes (hashed)", sectionBuckets)
	l.group("section_entropy_hash", "sections' names and entropies (hashed)", sectionBuckets)
	l.group("section_flag_hash", "sections' names and flags (hashed)", sectionBuckets)
	l.group("entry_section_hash", "name of the entry point's section (hashed)", overlayAt-entryNameAt)
	l.add("overlay_size", "size of the overlay")
	l.add("overlay_share", "share of the file in the overlay")
	l.add("overlay_entropy", "entropy of the overlay")
}

func (l *columnList) addSignatures() {
	l.add("signatures", "number of signatures")
	l.add("signature_self_issued", "whether a signature holds a self-issued certificate")
	l.add("signature_unnamed", "whether a signature names no program")
	l.add("signature_unstamped", "whether a signature has no timestamp")
	l.add("signature_malformed", "whether a signature is malformed")
	l.add("signature_certificates", "number of certificates in a signature")
	l.add("signature_time", "time of signing")
	l.add("signature_delay", "time from linking to signing")
}
