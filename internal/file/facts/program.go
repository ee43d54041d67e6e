package facts

import (
	debugpe "debug/pe"
	"fmt"
	"time"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/result"
)

// maxSections bounds the list of a hostile file's sections. Real programs have under a hundred.
const maxSections = 1024

// machine names the processor, or gives the header's number for a rare one.
func machine(f *pe.File) string {
	switch f.Machine {
	case debugpe.IMAGE_FILE_MACHINE_I386:
		return "x86"
	case debugpe.IMAGE_FILE_MACHINE_AMD64:
		return "x64"
	case debugpe.IMAGE_FILE_MACHINE_ARM64:
		return "ARM64"
	case debugpe.IMAGE_FILE_MACHINE_ARM, debugpe.IMAGE_FILE_MACHINE_ARMNT, debugpe.IMAGE_FILE_MACHINE_THUMB:
		return "ARM"
	case debugpe.IMAGE_FILE_MACHINE_IA64:
		return "Itanium"
	}
	return fmt.Sprintf("%#04x", f.Machine)
}

func compiled(f *pe.File) time.Time {
	if f.TimeDateStamp == 0 {
		return time.Time{}
	}
	return time.Unix(int64(f.TimeDateStamp), 0).UTC()
}

func imports(view *pe.View) (list []result.Import) {
	if view == nil {
		return nil
	}
	for _, dll := range view.Imports {
		functions := make([]string, len(dll.Functions))
		for i, function := range dll.Functions {
			functions[i] = string(function.Name)
			if functions[i] == "" {
				functions[i] = fmt.Sprint("#", function.Ordinal)
			}
		}
		list = append(list, result.Import{DLL: string(dll.Name), Functions: functions})
	}
	return list
}

// sections leaves their entropy to the caller.
func sections(f *pe.File) (list []result.Section) {
	for _, s := range f.Sections[:min(len(f.Sections), maxSections)] {
		list = append(list, result.Section{
			Name:   f.SectionName(&s),
			Offset: s.Start,
			Size:   int64(len(f.Data(&s))),
			Kind:   string(s.Kind()),
		})
	}
	return list
}
