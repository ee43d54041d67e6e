package rule

import (
	stdpe "debug/pe"

	"github.com/malgrain/malgrain/internal/file/packer"
	"github.com/malgrain/malgrain/internal/file/pe"
)

const (
	// maxSearched is how many of a member's bytes strings are taken from.
	maxSearched = 2 << 20
	// A packer's stub lies around the entry point. UPX's also ends the packed section, even if the entry point was moved.
	stubBeforeEntry = 256
	stubAfterEntry  = 4 << 10
	stubAtEnd       = 2 << 10
)

// searchedSpans returns the parts of a member from which strings may come, in order.
func searchedSpans(data []byte) []pe.Span {
	var spans []pe.Span
	left := int64(maxSearched)
	for _, span := range ownSpans(data) {
		span.End = min(span.End, span.Start+left)
		if span.Start < span.End {
			spans = append(spans, span)
			left -= span.End - span.Start
		}
	}
	return spans
}

// ownSpans leaves out what a program owes to its tools, or can change for free: its headers, its certificate,
// resources such as icons and manifests, and the stub of a packer or an installer.
func ownSpans(data []byte) []pe.Span {
	size := int64(len(data))
	f := pe.Parse(data)
	if f == nil {
		return []pe.Span{{Start: 0, End: size}}
	}
	_, wrapper := packer.Of(f, data)
	resources := offsetOf(f, f.Optional.DataDirectory[stdpe.IMAGE_DIRECTORY_ENTRY_RESOURCE].VirtualAddress)
	var spans []pe.Span
	for _, part := range f.Parts(size) {
		isCertificate := part.Start == f.CertificateSpan().Start
		isResources := part.Kind != pe.Code && part.Start <= resources && resources < part.End
		isCosmetic := isResources && !packer.LooksCompressed(data[part.Start:part.End])
		isInstallersStub := wrapper == packer.Installer && part.Kind != pe.Overlay && !isResources
		if part.Kind == pe.Headers || isCertificate || isCosmetic || isInstallersStub {
			continue
		}
		if wrapper != packer.None && part.Kind == pe.Code {
			spans = append(spans, withoutStub(f, part)...)
		} else {
			spans = append(spans, pe.Span{Start: part.Start, End: part.End})
		}
	}
	return spans
}

// withoutStub returns what is left of a packed program's code. A span may end before it starts.
func withoutStub(f *pe.File, code pe.Part) []pe.Span {
	end := code.End - stubAtEnd
	entry := offsetOf(f, f.Optional.AddressOfEntryPoint)
	if entry < code.Start || entry >= code.End {
		return []pe.Span{{Start: code.Start, End: end}}
	}
	return []pe.Span{{Start: code.Start, End: min(entry-stubBeforeEntry, end)}, {Start: entry + stubAfterEntry, End: end}}
}

// offsetOf returns where in the file an address lies, or -1 if it is in no section.
func offsetOf(f *pe.File, address uint32) int64 {
	for _, s := range f.Sections {
		offset := s.Start + int64(address) - int64(s.VirtualAddress)
		if s.Start <= offset && offset < s.End {
			return offset
		}
	}
	return -1
}
