package structure

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/malgrain/malgrain/result"
)

// The suffixes, by what a double click does with them.
var (
	programSuffixes  = strings.Fields("exe scr com pif cpl msi msp msix msixbundle appx appxbundle jar apk xll wll")
	scriptSuffixes   = strings.Fields("bat cmd vbs vbe js jse wsf wsh wsc hta ps1 psm1 sct msc chm reg sh command py pyw")
	shortcutSuffixes = strings.Fields("lnk url scf iqy slk rdp jnlp desktop settingcontent-ms library-ms search-ms searchconnector-ms appref-ms")

	zippedSuffixes   = strings.Fields("docx docm dotx dotm xlsx xlsm xlsb xltx xltm pptx pptm ppsx potx odt ott ods ots odp otp odg otg")
	officeSuffixes   = append(strings.Fields("doc dot wbk wiz xls xlt xla ppt pps rtf"), zippedSuffixes...)
	documentSuffixes = append(strings.Fields("pdf doc xls ppt rtf"), zippedSuffixes...)
	pageSuffixes     = strings.Fields("html htm xhtml shtml svg")
	mediaSuffixes    = strings.Fields("jpg jpeg png gif bmp webp tif tiff heic svg mp3 wav ogg m4a mp4 avi mov mkv txt csv")
)

// minHidingSpaces is how many spaces before a suffix are taken as meant to push it out of sight.
const minHidingSpaces = 5

// A fileName is the last part of a path.
type fileName struct {
	whole string
	stem  string
	// suffix is in lower case, and has no dot.
	suffix string
}

// nameOf drops the dots and spaces at a name's end, as Windows does.
func nameOf(filePath string) fileName {
	whole := path.Base(filepath.ToSlash(filePath))
	trimmed := strings.TrimRight(whole, ". ")
	suffix := path.Ext(trimmed)
	return fileName{whole, strings.TrimSuffix(trimmed, suffix), strings.ToLower(strings.TrimPrefix(suffix, "."))}
}

func (n fileName) hasSuffixIn(suffixes []string) bool { return slices.Contains(suffixes, n.suffix) }

func (n fileName) runs() bool {
	return n.hasSuffixIn(programSuffixes) || n.hasSuffixIn(scriptSuffixes) || n.hasSuffixIn(shortcutSuffixes)
}

func (n fileName) looksHarmless() bool {
	return n.hasSuffixIn(documentSuffixes) || n.hasSuffixIn(mediaSuffixes)
}

// isBlank takes in the characters that only look like spaces.
func isBlank(r rune) bool {
	const brailleBlank, hangulFiller = '\u2800', '\u3164'
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == brailleBlank || r == hangulFiller || r == '_'
}

func (e *examination) examineName() {
	if e.place == inProgram { // it is not a person who opens an installer's files
		return
	}
	if isProgram(e.Type) && e.name.looksHarmless() {
		e.find(result.DisguisedProgram, "a "+string(e.Type)+" file is named ."+e.name.suffix)
	}
	if !e.runsByName() {
		return
	}
	const rightToLeftOverride = '\u202e'
	shown := strings.TrimRightFunc(e.name.stem, isBlank)
	decoy := nameOf(shown)
	switch {
	case strings.ContainsRune(e.name.whole, rightToLeftOverride):
		e.find(result.DisguisedName, "a character reverses the name, to hide ."+e.name.suffix)
	case len([]rune(e.name.stem[len(shown):])) >= minHidingSpaces:
		e.find(result.DisguisedName, "spaces hide ."+e.name.suffix)
	case e.isDecoy(decoy):
		e.find(result.DisguisedName, "."+decoy.suffix+" comes before ."+e.name.suffix)
	}
}

// isDecoy reports whether the name that shows without its last suffix is meant to mislead.
func (e *examination) isDecoy(shown fileName) bool {
	switch e.name.suffix {
	case "js": // programmers turn pictures and text into modules, and keep the old suffix
		return shown.hasSuffixIn(documentSuffixes)
	case "py", "sh", "jar", "desktop": // these are often named for the format that they handle
		return false
	case "lnk":
		return shown.looksHarmless() && !e.isShortcutTo(shown.suffix)
	}
	return shown.looksHarmless()
}

// runsByName leaves out text whose name only ends in a domain.
func (e *examination) runsByName() bool {
	if e.name.suffix == "com" {
		return isProgram(e.Type) || e.Type == result.Data
	}
	return e.name.runs()
}
