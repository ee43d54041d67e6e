package ember

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// The vector holds a machine or a subsystem as its place here, or 0. The second zero stands for a second name of 0x284.
var (
	machines = []uint16{
		0, 0x14c, 0x162, 0x166, 0x168, 0x169, 0x184, 0x1a2, 0x1a3, 0x1a4, 0x1a6, 0x1a8, 0x1c0, 0x1c2, 0x1c4, 0x1d3, 0x1f0, 0x1f1,
		0x200, 0x266, 0, 0x284, 0x366, 0x466, 0x520, 0xcef, 0xebc, 0x5032, 0x5064, 0x5128, 0x6232, 0x6264, 0x8664, 0x9041, 0xaa64, 0xc0ee,
	}
	subsystems = []uint16{0, 1, 2, 3, 5, 7, 8, 9, 10, 11, 12, 13, 14, 16}
)

const (
	flagsAt    = headerAt + 30
	dllFlagsAt = flagsAt + 16
	dosAt      = dllFlagsAt + 11

	firstDLLFlag = 5
	richBuckets  = 32
)

// dosFields are the offsets of the DOS header's 16-bit fields, without its reserved ones.
var dosFields = [...]int{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 36, 38}

func (x *vector) describeHeader(f *pe.File, data []byte) {
	o := &f.Optional
	for i, field := range [flagsAt - headerAt]uint64{
		uint64(f.TimeDateStamp), uint64(f.NumberOfSections), uint64(f.NumberOfSymbols), uint64(f.SizeOfOptionalHeader),
		uint64(f.PointerToSymbolTable), uint64(max(slices.Index(machines, f.Machine), 0)), uint64(max(slices.Index(subsystems, o.Subsystem), 0)),
		uint64(o.MajorImageVersion), uint64(o.MinorImageVersion), uint64(o.MajorLinkerVersion), uint64(o.MinorLinkerVersion),
		uint64(o.MajorOperatingSystemVersion), uint64(o.MinorOperatingSystemVersion), uint64(o.MajorSubsystemVersion), uint64(o.MinorSubsystemVersion),
		uint64(o.SizeOfCode), uint64(o.SizeOfHeaders), uint64(o.SizeOfImage), uint64(o.SizeOfInitializedData), uint64(o.SizeOfUninitializedData),
		o.SizeOfStackReserve, o.SizeOfStackCommit, o.SizeOfHeapReserve, o.SizeOfHeapCommit,
		uint64(o.AddressOfEntryPoint), uint64(o.BaseOfCode), o.ImageBase, uint64(o.SectionAlignment), uint64(o.CheckSum), uint64(o.NumberOfRvaAndSizes),
	} {
		x[headerAt+i] = float64(field)
	}
	setBits(x[flagsAt:dllFlagsAt], f.Characteristics)
	setBits(x[dllFlagsAt:dosAt], o.DllCharacteristics>>firstDLLFlag)
	for i, at := range dosFields {
		x[dosAt+i] = float64(binary.LittleEndian.Uint16(data[at:]))
	}
	x[dosAt+len(dosFields)] = float64(f.HeaderAt)
}

func setBits(dst []float64, flags uint16) {
	for i := range dst {
		dst[i] = float64(flags >> i & 1)
	}
}

func (x *vector) describeDirectories(view *pe.View, details pe.Details) {
	for i, d := range view.Directories[:max(len(view.Directories)-1, 0)] { // thrember drops the last
		x.set(directoriesAt+2*i, float64(d.Size), float64(d.VirtualAddress))
	}
	x.set(richAt-2, indicator(details.HasRelocations), indicator(details.DynamicRelocations))
}

func (x *vector) describeSignatures(f *pe.File) {
	signatures, err := f.Signatures()
	var selfIssued, unnamed, unstamped bool
	var mostCertificates, latest, delay float64
	for _, s := range signatures {
		for _, c := range s.Certificates[:max(len(s.Certificates)-1, 0)] {
			selfIssued = selfIssued || bytes.Equal(c.Subject, c.Issuer)
		}
		unnamed = unnamed || !s.HasProgramName
		unstamped = unstamped || s.Timestamp.IsZero()
		mostCertificates = max(mostCertificates, float64(len(s.Certificates)))
		if !s.Timestamp.IsZero() {
			seconds := float64(s.Timestamp.UnixMicro()) / 1e6
			latest = max(latest, seconds)
			delay = seconds - float64(f.TimeDateStamp)
		}
	}
	x.set(signaturesAt, float64(len(signatures)), indicator(selfIssued), indicator(unnamed), indicator(unstamped),
		indicator(err != nil), mostCertificates, latest, delay)
}
