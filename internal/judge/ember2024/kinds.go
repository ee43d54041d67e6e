package ember2024

import (
	stdpe "debug/pe"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// A Kind is a set of files whose harmless members score alike, and which so share their thresholds.
type Kind string

// The kinds. A small unsigned program is mostly its language's runtime, which malware uses too, so it scores far above a library.
const (
	Unsigned Kind = "unsigned program"
	Go       Kind = "unsigned Go program"
	Signed   Kind = "signed program"
	Library  Kind = "library"
	Packed   Kind = "packer or installer"
	ELF      Kind = "ELF program"
	PDF      Kind = "PDF"
)

// Kinds lists those of each model, the most usual first.
var Kinds = map[result.FileType][]Kind{
	result.PE:  {Unsigned, Go, Signed, Library, Packed},
	result.ELF: {ELF},
	result.PDF: {PDF},
}

func kindOf(file *judge.File, form describe.Form) Kind {
	switch {
	case file.Type == result.PDF:
		return PDF
	case file.Type == result.ELF:
		return ELF
	case form.Wrapper != "":
		return Packed
	case file.Signature == result.Trusted:
		return Signed
	case hasGoRuntime(form.Program()):
		return Go
	case form.Program().Characteristics&stdpe.IMAGE_FILE_DLL != 0:
		return Library
	}
	return Unsigned
}

// hasGoRuntime asks for more than the version that Go's linker writes, which anyone could copy to get its higher thresholds.
func hasGoRuntime(program *pe.File) bool {
	const leastCode = 256 << 10
	isGoLinker := program.Optional.MajorLinkerVersion == 3 && program.Optional.MinorLinkerVersion == 0
	return isGoLinker && len(program.Sections) > 0 && len(program.Data(&program.Sections[0])) >= leastCode
}

func (k Kind) thresholds() result.Thresholds {
	limit := limits[k]
	return result.Thresholds{Kind: string(k), BenignBelow: limit.benign, SuspiciousAbove: limit.suspicious, MaliciousAbove: limit.malicious, FamilyAbove: 1}
}

// thresholdsFor returns those of the file's kind. Harmless packed programs score very high. Where what a wrapper holds
// was not all judged, that must not let it pass, so it is suspicious as soon as a plain program would be.
func thresholdsFor(file *judge.File, form describe.Form) result.Thresholds {
	kind := kindOf(file, form)
	t := kind.thresholds()
	wasOpened := file.Packer && file.Archive && file.Unopened == "" && file.Err == nil
	if kind == Packed && !wasOpened {
		t.SuspiciousAbove = Unsigned.thresholds().SuspiciousAbove
	}
	return t
}
