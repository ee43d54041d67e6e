package pe

import "hash/maphash"

// pefile's limits on exports.
const (
	viewMaxExports        = 8192 // with names, and again without
	viewMaxSameName       = 10
	viewMaxSameAddress    = 120
	viewMaxBadExportNames = 5
	viewMaxCutExports     = 10
)

// An exportDirectory holds the three tables of exports, as far as they are there.
type exportDirectory struct {
	start, end                 int64 // an address in this range is that of a forwarder's text
	base                       int64 // the first ordinal
	names, ordinals, addresses []byte
	named                      bitSet16 // the places in addresses that have a name
	symbols                    []Symbol
}

// A bitSet16 is a set of 16-bit numbers.
type bitSet16 [1 << 16 / 64]uint64

func (b *bitSet16) add(n uint16)      { b[n/64] |= 1 << (n % 64) }
func (b *bitSet16) has(n uint16) bool { return b[n/64]&(1<<(n%64)) != 0 }

func (v *View) exports(address, size int64) []Symbol {
	header := v.structure(address, exportHeaderSize, UnmappedExports)
	if header == nil {
		return nil
	}
	functions, names := dword(header, 5), dword(header, 6)
	addressesAt := dword(header, 7)
	namesAt := dword(header, 8)
	ordinalsAt := dword(header, 9)
	d := exportDirectory{start: address, end: address + size, base: dword(header, 4)}
	var ok [3]bool
	d.names, ok[0] = v.read(namesAt, 4*names)
	d.ordinals, ok[1] = v.read(ordinalsAt, 4*names)
	d.addresses, ok[2] = v.read(addressesAt, 4*functions)
	if v.noteIf(ok != [3]bool{true, true, true}, UnmappedExports) {
		return nil
	}
	d.symbols = make([]Symbol, 0, min(len(d.addresses)/4, viewMaxExports))
	if !v.addNamedExports(&d, min(names, v.tableRoom(namesAt))) || !v.addOtherExports(&d, min(functions, v.tableRoom(addressesAt))) {
		return nil
	}
	return d.symbols
}

// tableRoom returns how many 32-bit entries fit between an address and the end of its section.
func (v *View) tableRoom(address int64) int64 {
	room := int64(len(v.data))
	if s := v.section(address); s != nil {
		room = int64(s.VirtualAddress) + s.End - s.Start - address
	}
	return min(room/4, viewMaxEntries)
}

var exportSeed = maphash.MakeSeed()

// addNamedExports reports false if the whole directory is to be dropped.
func (v *View) addNamedExports(d *exportDirectory, count int64) bool {
	seen := make(map[uint64]uint8, max(0, min(count, viewMaxExports))) // by a hash of name and address
	bad := 0
	for i := range count {
		if 2*i+2 > int64(len(d.ordinals)) {
			return false
		}
		place := le.Uint16(d.ordinals[2*i:])
		room := len(d.addresses) - 4*int(place)
		if room <= 0 {
			return false
		}
		if room < 4 {
			continue
		}
		address := dword(d.addresses, int64(place))
		isForwarder := d.start <= address && address < d.end
		if address == 0 || isForwarder && !v.isMapped(address) {
			continue
		}
		if v.noteIf(4*i+4 > int64(len(d.names)), BadExportName) {
			break
		}
		name := v.name(dword(d.names, i))
		if v.noteIf(!exportAlphabet.spells(name), BadExportName) {
			break
		}
		if !v.isMapped(dword(d.names, i)) {
			bad++
			if v.noteIf(bad == viewMaxBadExportNames, BadExportName) {
				break
			}
			continue
		}
		key := maphash.Bytes(exportSeed, name) ^ uint64(address)
		seen[key]++
		if v.noteIf(seen[key] > viewMaxSameName, RepeatedExports) || v.noteIf(len(seen) > viewMaxExports, TooManyExportNames) {
			break
		}
		d.named.add(place)
		d.symbols = append(d.symbols, Symbol{name, d.base + int64(place)})
	}
	return true
}

// addOtherExports adds those without a name. It reports false if the whole directory is to be dropped.
func (v *View) addOtherExports(d *exportDirectory, count int64) bool {
	seen := map[int64]uint8{}
	missing := 0
	for i := range count {
		if i < 1<<16 && d.named.has(uint16(i)) {
			continue
		}
		address := int64(-1)
		if 4*i+4 <= int64(len(d.addresses)) {
			address = dword(d.addresses, i)
		} else {
			missing++
		}
		if v.noteIf(missing == viewMaxCutExports, CutExportTable) {
			return false
		}
		if address == 0 {
			continue
		}
		seen[address]++
		if v.noteIf(seen[address] > viewMaxSameAddress, RepeatedExports) || v.noteIf(len(seen) > viewMaxExports, TooManyExportOrdinals) {
			break
		}
		d.symbols = append(d.symbols, Symbol{Ordinal: d.base + i})
	}
	return true
}
