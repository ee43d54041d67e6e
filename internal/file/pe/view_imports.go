package pe

import (
	"bytes"
	"debug/pe"
	"math"
	"slices"
)

// pefile's limits on imports.
const (
	viewMaxThunks      = 8192 // in all tables together
	viewMaxBadDLLs     = 6
	viewMaxBadNames    = 1001 // at the start of a table
	viewMaxRepeats     = 15
	viewMaxNameSpread  = 128 << 20
	packerImportsBelow = 20
)

// An ImportedDLL is an entry of the import directory. Its names are ASCII.
type ImportedDLL struct {
	Name      []byte
	Functions []Symbol
}

// A Symbol is an imported or exported function. It has an Ordinal if it has no Name.
type Symbol struct {
	Name    []byte
	Ordinal int64
}

// An alphabet is the set of bytes that pefile allows in one kind of name.
type alphabet [256]bool

var (
	dllAlphabet    = alphanumericAnd("!#$%&'()-@^_`{}~+,.;=[]:\\/")
	importAlphabet = alphanumericAnd("._?@$()<>")
	exportAlphabet = alphanumericAnd("!\"#$%&'()*+,-./:<>?[\\]^_`{|}~@")
)

func alphanumericAnd(others string) (a alphabet) {
	for _, c := range "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" + others {
		a[c] = true
	}
	return a
}

func (a *alphabet) spells(name []byte) bool {
	return !slices.ContainsFunc(name, func(c byte) bool { return !a[c] })
}

// An importLayout says how one of the two import directories differs from the other.
type importLayout struct {
	size                             int64 // of an entry
	lookups, addresses, name         int64 // which of an entry's 32-bit fields these are
	unmapped, unmappedName, gaveUpOn Anomalies
}

var (
	plainImports = importLayout{
		size: importDescriptorSize, lookups: 0, addresses: 4, name: 3,
		unmapped: UnmappedImports, unmappedName: UnmappedImportName, gaveUpOn: ImportsAbandoned,
	}
	delayedImports = importLayout{
		size: 32, lookups: 4, addresses: 3, name: 1,
		unmapped: BadDelayImports, unmappedName: BadDelayImports, gaveUpOn: DelayImportsAbandoned,
	}
)

func (v *View) readImports(address int64) {
	v.Imports = v.importedDLLs(address, plainImports)
	all, loaders := 0, 0
	for _, dll := range v.Imports {
		all += len(dll.Functions)
		for _, f := range dll.Functions {
			if bytes.HasPrefix(f.Name, []byte("LoadLibrary")) || bytes.HasPrefix(f.Name, []byte("GetProcAddress")) {
				loaders++
			}
		}
	}
	v.noteIf(loaders == 2 && all < packerImportsBelow, PackerImports)
}

func (v *View) importedDLLs(address int64, layout importLayout) (dlls []ImportedDLL) {
	for bad := 0; ; {
		entry := v.structure(address, layout.size, layout.unmapped)
		if allZero(entry) {
			return dlls
		}
		offset, _ := v.offset(address)
		address += layout.size
		// The delayed imports of Visual C++ 6 hold absolute addresses.
		absolute := layout == delayedImports && dword(entry, 0) == 0 && v.File.Machine == pe.IMAGE_FILE_MACHINE_I386
		field := func(i int64) int64 { return int64(v.relative(uint64(dword(entry, i)), absolute)) }
		lookups, addresses := field(layout.lookups), field(layout.addresses)
		room := address - min(lookups, addresses)
		if room <= 0 {
			room = int64(len(v.data)) - offset
		}

		v.thunks = v.appendThunks(v.thunks[:0], lookups, room, absolute)
		n := len(v.thunks)
		v.thunks = v.appendThunks(v.thunks, addresses, room, absolute)
		if n > 0 {
			v.thunks = v.thunks[:n]
		}
		v.noteIf(len(v.thunks) == 0, NoImportTable)
		functions, ok := v.functions(v.thunks)
		v.noteIf(!ok, layout.unmappedName)
		if v.noteIf(bad == viewMaxBadDLLs, layout.gaveUpOn) {
			return dlls
		}
		if len(functions) == 0 {
			bad++
			continue
		}
		name := v.name(field(layout.name))
		if !dllAlphabet.spells(name) {
			name = []byte("*invalid*")
		}
		if len(name) > 0 {
			nameOrdinals(name, functions)
			dlls = append(dlls, ImportedDLL{name, functions})
		}
	}
}

func (v *View) relative(address uint64, absolute bool) uint64 {
	o := &v.File.Optional
	if absolute && address >= o.ImageBase && address-o.ImageBase < uint64(o.SizeOfImage) {
		return address - o.ImageBase
	}
	return address
}

// thunkFormat returns the size of an entry of an import table, and the bit that marks an ordinal.
func (v *View) thunkFormat() (size int64, byOrdinal uint64) {
	size = int64(v.File.WordSize())
	return size, 1 << (8*size - 1)
}

// appendThunks appends the entries of the import table at start, or none if they are implausible.
func (v *View) appendThunks(dst []uint64, start, room int64, absolute bool) []uint64 {
	size, byOrdinal := v.thunkFormat()
	before := len(dst)
	repeats := 0
	// The names below 4 GiB, and those above, each lie together.
	least, most := [2]uint64{math.MaxUint64, math.MaxUint64}, [2]uint64{}
	scattered := false
	for at := start; at != 0; at += size {
		if v.noteIf(at >= start+room, EndlessImportTable) || v.noteIf(v.thunksRead > viewMaxThunks, TooManyImports) {
			break
		}
		v.thunksRead++
		if repeats >= viewMaxRepeats || scattered {
			return dst[:before]
		}
		data, _ := v.read(at, size)
		if v.noteIf(int64(len(data)) < size, UnmappedImportTable) {
			return dst[:before]
		}
		var word [8]byte
		copy(word[:], data)
		thunk := v.relative(le.Uint64(word[:]), absolute)
		if v.noteIf(uint64(start) <= thunk && thunk <= uint64(at), ImportNameInTable) || thunk == 0 {
			break
		}
		if thunk&byOrdinal == 0 {
			half := min(thunk>>32, 1)
			if least[half] <= thunk && thunk <= most[half] && slices.Contains(dst[before:], thunk) {
				repeats++
			}
			least[half], most[half] = min(least[half], thunk), max(most[half], thunk)
			scattered = most[half]-least[half] > viewMaxNameSpread
		} else if thunk&math.MaxInt32 > math.MaxUint16 {
			return dst[:before]
		}
		dst = append(dst, thunk)
	}
	return dst
}

// functions fails if a name's address is bad.
func (v *View) functions(thunks []uint64) (functions []Symbol, ok bool) {
	_, byOrdinal := v.thunkFormat()
	functions = make([]Symbol, 0, len(thunks))
	bad := 0
	for i, thunk := range thunks {
		if thunk&byOrdinal != 0 {
			if ordinal := uint16(thunk); ordinal != 0 {
				functions = append(functions, Symbol{Ordinal: int64(ordinal)})
			}
			continue
		}
		if !v.isMapped(int64(thunk)) {
			return nil, false
		}
		name := v.name(int64(thunk) + hintSize)
		switch {
		case importAlphabet.spells(name):
			if len(name) > 0 {
				functions = append(functions, Symbol{Name: name})
			}
		case bad == i && bad >= viewMaxBadNames:
			return nil, false
		default:
			bad++
		}
	}
	return functions, true
}
