package ember2024

import (
	stdpe "debug/pe"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// A Kind is a set of files whose harmless members score alike, and which so share their thresholds.
type Kind string

// The kinds. An unsigned program is mostly its language's runtime, which malware uses too, so it scores far above a library.
const (
	Unsigned  Kind = "unsigned program"
	Signed    Kind = "signed program"
	Library   Kind = "library"
	Packed    Kind = "packed program"
	ELF       Kind = "ELF program"
	PackedELF Kind = "packed ELF program"
	PDF       Kind = "PDF"
)

// Kinds lists those of each model, the most usual first.
var Kinds = map[result.FileType][]Kind{
	result.PE:  {Unsigned, Signed, Library, Packed},
	result.ELF: {ELF, PackedELF},
	result.PDF: {PDF},
}

func kindOf(file *judge.File, form describe.Form) Kind {
	switch {
	case file.Type == result.PDF:
		return PDF
	case file.Type == result.ELF && form.Wrapper != "":
		return PackedELF
	case file.Type == result.ELF:
		return ELF
	case form.Wrapper != "":
		return Packed
	case file.Signature == result.Trusted:
		return Signed
	case form.Program().Characteristics&stdpe.IMAGE_FILE_DLL != 0:
		return Library
	}
	return Unsigned
}

func (k Kind) thresholds() result.Thresholds {
	return result.Thresholds{Kind: string(k), MaliciousAbove: 0.99, SuspiciousAbove: 0.99, BenignBelow: 0.02, FamilyAbove: 1}
}
