package pe

import (
	"debug/pe"
	"slices"
)

const (
	runtimeFunctionSize = 12
	unwindHeaderSize    = 4
	unwindChainFlag     = 4
)

// unwindSlots is how many 16-bit slots each operation of x64 unwinding takes, or 0 if there is no such operation.
var unwindSlots = [16]int{0: 1, 1: 2, 2: 1, 3: 1, 4: 2, 5: 3, 6: 1, 8: 2, 9: 3, 10: 1}

// checkUnwinding walks the exception directory of a 64-bit file.
func (v *View) checkUnwinding(address, size int64) {
	if v.File.Machine != pe.IMAGE_FILE_MACHINE_AMD64 && v.File.Machine != pe.IMAGE_FILE_MACHINE_IA64 {
		return
	}
	count := min(size/runtimeFunctionSize, viewMaxEntries)
	starts := make([]uint32, 0, min(count, int64(len(v.data)/runtimeFunctionSize)))
	var chained, parents []uint32 // the unwind data that continues another function's, and where that function starts
	for i := range count {
		function := v.structure(address+i*runtimeFunctionSize, runtimeFunctionSize, UnmappedUnwindInfo)
		if function == nil {
			break
		}
		if at := dword(function, 2); at&1 == 0 {
			header, _ := v.read(at, unwindHeaderSize)
			if v.noteIf(len(header) < unwindHeaderSize, UnmappedUnwindInfo) {
				return
			}
			parent, ok := v.checkUnwindInfo(at, header)
			if !ok {
				break
			}
			if parent != nil {
				chained = append(chained, uint32(at))
				parents = append(parents, le.Uint32(parent))
			}
		}
		starts = append(starts, le.Uint32(function))
	}
	if len(chained) == 0 {
		return
	}
	slices.Sort(starts)
	linked := chained[:0]
	for i, parent := range parents {
		if _, found := slices.BinarySearch(starts, parent); !v.noteIf(!found, BrokenUnwindChain) {
			linked = append(linked, chained[i])
		}
	}
	slices.Sort(linked)
	v.noteIf(len(slices.Compact(linked)) < len(linked), SharedUnwindChain)
}

// checkUnwindInfo returns the entry that an UNWIND_INFO is chained to, if any, and whether it is sound.
func (v *View) checkUnwindInfo(address int64, header []byte) (parent []byte, ok bool) {
	const allocateLarge, epilogue = 1, 6
	version := header[0] & 7
	flags := header[0] >> 3
	slots := int(header[2])
	tail := unwindHeaderSize + 2*((slots+1)&^1)
	size := tail
	if flags != 0 {
		size += 4
	}
	info, _ := v.read(address, int64(size))
	if len(info) < size {
		return nil, true
	}
	if v.noteIf(version != 1 && version != 2, UnknownUnwindVersion) {
		return nil, false
	}
	for slot, firstEpilogue := 0, true; slot < slots; {
		code := info[unwindHeaderSize+2*slot+1]
		operation, argument := code&15, code>>4
		if v.noteIf(unwindSlots[operation] == 0, UnknownUnwindCode) {
			return nil, false
		}
		slot += unwindSlots[operation]
		if operation == allocateLarge && argument != 0 || operation == epilogue && firstEpilogue && argument&1 == 0 {
			slot++
		}
		firstEpilogue = firstEpilogue && operation != epilogue
	}
	if flags&unwindChainFlag != 0 {
		return info[tail:], true
	}
	return nil, true
}
