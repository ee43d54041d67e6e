package ember

import (
	"cmp"
	debugpe "debug/pe"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/result"
)

// A Reason is what one feature, or one group of them, did to a score.
type Reason = result.FeatureWeight

// Reasons returns the contributions, the weightiest of either sign first. Those of each histogram and hash are merged,
// and so are all that only say that a file is unsigned.
func (m *Model) Reasons(x []float32) []Reason {
	shares, _ := m.contributions(x)
	isUnsigned := x[signaturesAt] == 0 && x[certificateSizeAt] == 0
	byColumn := make([]Reason, Len)
	for i, c := range columns() {
		group := c.group
		feature := c.about
		if isUnsigned && isOfSignature(i) {
			group = signaturesAt
			feature = "signature"
		}
		reason := &byColumn[group]
		reason.Feature = feature
		reason.Column = group
		reason.Weight += shares[i]
		reason.Value = nil
		if i == group {
			reason.Value = new(x[i])
		}
	}
	reasons := slices.DeleteFunc(byColumn, func(r Reason) bool { return r.Weight == 0 })
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(math.Abs(b.Weight), math.Abs(a.Weight)) })
	return reasons
}

// The columns whose values take words of their own.
const (
	linkedAt          = headerAt
	machineAt         = headerAt + 5
	subsystemAt       = headerAt + 6
	certificateSizeAt = directoriesAt + 2*debugpe.IMAGE_DIRECTORY_ENTRY_SECURITY
	signedAt          = signaturesAt + 6
	signingDelayAt    = signaturesAt + 7
)

func isOfSignature(column int) bool {
	isOfCertificate := column == certificateSizeAt || column == certificateSizeAt+1
	return isOfCertificate || column >= signaturesAt && column < warningsAt
}

// Words gives the value of a reason for the file with these bytes, as a person would say it. It is empty for a group.
func Words(r Reason, data []byte) string {
	program := pe.Parse(data)
	if program != nil {
		if words := programWords(r, program, data); words != "" {
			return words
		}
	}
	if r.Value == nil {
		return ""
	}
	return columns()[r.Column].words(float64(*r.Value), false)
}

// programWords is empty if the file has nothing to add to the reason's Value.
func programWords(r Reason, program *pe.File, data []byte) string {
	const executable, writable = debugpe.IMAGE_SCN_MEM_EXECUTE, debugpe.IMAGE_SCN_MEM_WRITE
	if r.Column == signaturesAt && r.Value == nil {
		if program.CertificateSpan() == (pe.Span{}) {
			return "unsigned"
		}
		return "judged as unsigned"
	}
	if r.Value == nil {
		return ""
	}
	value := float64(*r.Value)
	withSections := func(flags uint32) string {
		return columns()[r.Column].words(value, false) + sectionsWith(program, flags)
	}
	switch r.Column {
	case linkedAt:
		return dateWords(int64(program.TimeDateStamp), time.DateTime+" UTC")
	case machineAt: // the vector has only its place in a list, as for the next
		return fmt.Sprintf("0x%X", program.Machine)
	case subsystemAt:
		return strconv.Itoa(int(program.Optional.Subsystem))
	case signedAt:
		return dateWords(int64(value), time.DateOnly)
	case signingDelayAt:
		return fmt.Sprintf("%.1f days", value/(24*time.Hour).Seconds())
	case codeSectionsAt:
		return withSections(executable | debugpe.IMAGE_SCN_MEM_READ)
	case writableSectionsAt:
		return withSections(writable)
	case warningsAt + writableCode:
		return withSections(executable | writable)
	}
	if r.Column >= headerAt && r.Column < sectionsAt {
		var exact vector
		exact.describeHeader(program, data)
		return columns()[r.Column].words(exact[r.Column], true)
	}
	return ""
}

func dateWords(seconds int64, layout string) string {
	if seconds == 0 {
		return "none"
	}
	return time.Unix(seconds, 0).UTC().Format(layout)
}

// sectionsWith names in brackets the first few sections that have all these flags.
func sectionsWith(program *pe.File, flags uint32) string {
	const mostNamed = 5
	var names []string
	for i := range program.Sections {
		section := &program.Sections[i]
		if section.Characteristics&flags == flags {
			names = append(names, cmp.Or(program.SectionName(section), "no name"))
		}
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "and more")
	}
	return " (" + strings.Join(names, ", ") + ")"
}

// words writes a value of the column. Unless it is exact, it has been through a float32.
func (c column) words(value float64, isExact bool) string {
	const largestExact = 1 << 24
	switch {
	case c.isYesOrNo() && value == 0:
		return "no"
	case c.isYesOrNo():
		return "yes"
	case value != math.Trunc(value):
		return strconv.FormatFloat(value, 'g', 4, 64)
	case value > largestExact && !isExact:
		return fmt.Sprintf("about %.0f", value)
	case c.isHexadecimal():
		return fmt.Sprintf("0x%X", uint64(value))
	}
	return fmt.Sprintf("%.0f", value)
}

func (c column) isYesOrNo() bool {
	return strings.HasPrefix(c.about, "whether ") || strings.HasPrefix(c.name, "ember_flag_")
}

func (c column) isHexadecimal() bool {
	hasWord := func(word string) bool { return strings.Contains(c.about, word) }
	return slices.ContainsFunc([]string{"address of", "Address", "Base", "Pointer", "Alignment", "CheckSum", "DOS header"}, hasWord)
}
