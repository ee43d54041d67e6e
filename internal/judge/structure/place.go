package structure

import (
	"bytes"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/result"
)

// A place is the nearest thing around a file that is more than an archive.
type place int

const (
	alone place = iota
	inProgram
	inDocument
	inMail
)

var (
	programTypes  = []result.FileType{result.PE, result.ELF, result.MachO, result.MSI, result.APK, result.JAR, result.LNK}
	packageTypes  = []result.FileType{result.DOCX, result.XLSX, result.PPTX}
	documentTypes = []result.FileType{result.PDF, result.OLE, result.RTF, result.OneNote, result.HTML, result.SVG}
	mediaTypes    = []result.FileType{result.PNG, result.JPEG, result.GIF, result.Image, result.Audio, result.Font}
)

// installerFormat is the name that package unwrap gives to an MSI, which its first bytes do not always show.
const installerFormat = "MSI"

func isProgram(t result.FileType) bool { return slices.Contains(programTypes, t) }

// isPackage reports a document that is a zip.
func isPackage(t result.FileType, name fileName) bool {
	return slices.Contains(packageTypes, t) || t == result.Zip && name.hasSuffixIn(zippedSuffixes)
}

func placeOf(sample *source.Sample) place {
	outerPath := sample.Path
	for outer := sample.Within; outer != nil; outer = outer.Within {
		outerPath = outerPath[:max(strings.LastIndex(outerPath, "!/"), 0)]
		switch {
		case mail.IsFormat(outer.Format), outer.Type == result.Mail:
			return inMail
		case isProgram(outer.Type), outer.Format == installerFormat:
			return inProgram
		case isPackage(outer.Type, nameOf(outerPath)), slices.Contains(documentTypes, outer.Type), slices.Contains(mediaTypes, outer.Type):
			return inDocument
		}
	}
	return alone
}

// examinePlace finds what runs, where nothing should.
func (e *examination) examinePlace() {
	if e.PasswordFromMail {
		e.find(result.PasswordInMail, "a word of the mail's text opens "+e.name.whole)
	}
	what := e.whatRuns()
	if what == "" {
		return
	}
	switch e.place {
	case inDocument:
		e.find(result.ProgramInDocument, e.name.whole+" is "+what)
	case inMail:
		e.find(result.ProgramInMail, e.name.whole+" is "+what)
	}
}

// whatRuns returns "" for a file that does not run.
func (e *examination) whatRuns() string {
	switch {
	case e.Type == result.LNK, e.name.hasSuffixIn(shortcutSuffixes):
		return "a shortcut"
	case e.name.hasSuffixIn(scriptSuffixes), !e.IsAside && bytes.HasPrefix(e.Data, []byte("#!/")):
		return "a script"
	case isProgram(e.Type), e.Format == installerFormat, e.runsByName():
		return "a program"
	}
	return ""
}
