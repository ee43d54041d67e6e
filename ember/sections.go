package ember

import (
	"bytes"
	debugpe "debug/pe"

	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/file/pe"
)

const (
	sectionBuckets = 50

	rawSizesAt     = sectionsAt + 11
	virtualSizesAt = rawSizesAt + sectionBuckets
	entropiesAt    = virtualSizesAt + sectionBuckets
	sectionFlagsAt = entropiesAt + sectionBuckets
	entryNameAt    = sectionFlagsAt + sectionBuckets
)

// sectionFlags are pefile's names. A section has each that shares a bit with its flags, even among the alignments.
var sectionFlags = []struct {
	name string
	bits uint32
}{
	{"TYPE_DSECT", 1}, {"TYPE_NOLOAD", 1 << 1}, {"TYPE_GROUP", 1 << 2}, {"TYPE_NO_PAD", 1 << 3}, {"TYPE_COPY", 1 << 4},
	{"CNT_CODE", 1 << 5}, {"CNT_INITIALIZED_DATA", 1 << 6}, {"CNT_UNINITIALIZED_DATA", 1 << 7},
	{"LNK_OTHER", 1 << 8}, {"LNK_INFO", 1 << 9}, {"LNK_OVER", 1 << 10}, {"LNK_REMOVE", 1 << 11}, {"LNK_COMDAT", 1 << 12},
	{"MEM_PROTECTED", 1 << 14}, {"NO_DEFER_SPEC_EXC", 1 << 14}, {"GPREL", 1 << 15}, {"MEM_FARDATA", 1 << 15}, {"MEM_SYSHEAP", 1 << 16},
	{"MEM_PURGEABLE", 1 << 17}, {"MEM_16BIT", 1 << 17}, {"MEM_LOCKED", 1 << 18}, {"MEM_PRELOAD", 1 << 19},
	{"ALIGN_1BYTES", 1 << 20}, {"ALIGN_2BYTES", 2 << 20}, {"ALIGN_4BYTES", 3 << 20}, {"ALIGN_8BYTES", 4 << 20}, {"ALIGN_16BYTES", 5 << 20},
	{"ALIGN_32BYTES", 6 << 20}, {"ALIGN_64BYTES", 7 << 20}, {"ALIGN_128BYTES", 8 << 20}, {"ALIGN_256BYTES", 9 << 20},
	{"ALIGN_512BYTES", 10 << 20}, {"ALIGN_1024BYTES", 11 << 20}, {"ALIGN_2048BYTES", 12 << 20}, {"ALIGN_4096BYTES", 13 << 20},
	{"ALIGN_8192BYTES", 14 << 20}, {"ALIGN_MASK", 15 << 20},
	{"LNK_NRELOC_OVFL", 1 << 24}, {"MEM_DISCARDABLE", 1 << 25}, {"MEM_NOT_CACHED", 1 << 26}, {"MEM_NOT_PAGED", 1 << 27},
	{"MEM_SHARED", 1 << 28}, {"MEM_EXECUTE", 1 << 29}, {"MEM_READ", 1 << 30}, {"MEM_WRITE", 1 << 31},
}

// The summary of the sections. Each greatest value is followed by a least, which thrember always gives as 0.
const (
	sectionCountAt = sectionsAt + iota
	emptySectionsAt
	unnamedSectionsAt
	codeSectionsAt
	writableSectionsAt
	greatestEntropyAt
	_
	greatestShareAt
	_
	greatestFillAt
)

func (x *vector) describeSections(view *pe.View, entropies []float64, fileSize int) {
	const readable, executable, writable = debugpe.IMAGE_SCN_MEM_READ, debugpe.IMAGE_SCN_MEM_EXECUTE, debugpe.IMAGE_SCN_MEM_WRITE
	var entry, firstCode []byte
	key := make([]byte, 0, 64)
	for i := range view.Sections {
		s := &view.Sections[i]
		name := bytes.ToLower(bytes.ToValidUTF8(bytes.Trim(s.Name[:], "\x00"), nil))
		raw := float64(s.SizeOfRawData)
		x[sectionCountAt]++
		x[emptySectionsAt] += indicator(raw == 0)
		x[unnamedSectionsAt] += indicator(len(name) == 0)
		x[codeSectionsAt] += indicator(s.Characteristics&(readable|executable) == readable|executable)
		x[writableSectionsAt] += indicator(s.Characteristics&writable != 0)
		x.raise(greatestEntropyAt, entropies[i])
		x.raise(greatestShareAt, raw/float64(fileSize))
		x.raise(greatestFillAt, raw/float64(max(s.VirtualSize, 1)))

		addSigned(x[rawSizesAt:virtualSizesAt], name, raw)
		addSigned(x[virtualSizesAt:entropiesAt], name, float64(s.VirtualSize))
		addSigned(x[entropiesAt:sectionFlagsAt], name, entropies[i])
		key = append(append(key[:0], name...), ':')
		for _, flag := range sectionFlags {
			if s.Characteristics&flag.bits != 0 {
				addSigned(x[sectionFlagsAt:entryNameAt], append(key, flag.name...), 1)
			}
		}
		if s.Holds(int64(view.File.Optional.AddressOfEntryPoint)) {
			entry = name
		}
		if len(firstCode) == 0 && s.Characteristics&executable != 0 {
			firstCode = name
		}
	}
	if len(entry) == 0 {
		entry = firstCode
	}
	addSigned(x[entryNameAt:overlayAt], entry, 1)
}

// describeOverlay is given a span that ends where the file does.
func (x *vector) describeOverlay(overlay entropy.Span, bits float64) {
	size := float64(overlay.End - overlay.Start)
	share := size / float64(overlay.End)
	x.set(overlayAt, size, share, bits)
	x.raise(greatestEntropyAt, bits)
	x.raise(greatestShareAt, share)
}

func (x *vector) raise(at int, value float64) { x[at] = max(x[at], value) }
