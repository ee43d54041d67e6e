package office

import (
	"bytes"
	"strings"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

const excel4Macro = "an Excel 4 macro sheet"

// The types of record, from [MS-XLS] 2.3.
const (
	recordExternSheet = 0x17
	recordName        = 0x18
	recordFilePass    = 0x2f
	recordBoundSheet  = 0x85
	recordDBQuery     = 0xdc
	recordSupBook     = 0x1ae
	recordHyperlink   = 0x1b8
	recordBOF         = 0x809
	recordDConn       = 0x876
)

// builtInNames has those of the names that are stored as a code which start a macro.
var builtInNames = map[int]string{1: "Auto_Open", 2: "Auto_Close", 10: "Auto_Activate", 11: "Auto_Deactivate"}

func (c *compound) readWorkbook(stream []byte) {
	const biff8, macroSheet, moduleSheet, macroSubstream = 0x600, 1, 6, 0x40
	if u16(stream, 0) != recordBOF {
		c.noteUnread(errDamaged)
	}
	isBIFF8 := u16(stream, 4) == biff8
	for len(bytes.TrimLeft(slice(stream, 0, 4), "\x00")) > 0 {
		kind, size := u16(stream, 0), u16(stream, 2)
		record := slice(stream, 4, size)
		if len(record) < size {
			c.noteUnread(errDamaged)
		}
		stream = slice(stream, 4+size, len(stream))
		switch kind {
		case recordFilePass:
			c.noteUnread(errEncrypted)
			return
		case recordBOF:
			if u16(record, 2) == macroSubstream {
				c.add(Macro, excel4Macro)
			}
		case recordBoundSheet:
			if u8(record, 5) == macroSheet || u8(record, 5) == moduleSheet {
				c.add(Macro, excel4Macro)
			}
		case recordName:
			c.readName(record, isBIFF8)
		case recordSupBook:
			c.readSupportingLink(record)
		case recordExternSheet:
			c.readOldSupportingLink(record, isBIFF8)
		case recordDBQuery, recordDConn:
			c.add(LinkedData, "a query")
		case recordHyperlink:
			c.readHyperlink(record)
		}
	}
	if len(bytes.TrimLeft(stream, "\x00")) > 0 {
		c.noteUnread(errDamaged)
	}
}

// readHyperlink reads an HLink (2.4.140), whose target is laid out by [MS-OSHARED] 2.3.7.1.
func (c *Content) readHyperlink(record []byte) {
	const flagsAt = 28
	const hasTarget, hasDisplayName, hasFrameName, targetIsPath = 0x01, 0x10, 0x80, 0x100
	flags := u32(record, flagsAt)
	target := slice(record, flagsAt+4, len(record))
	for _, hasText := range []int{hasDisplayName, hasFrameName} {
		if flags&hasText != 0 {
			target = slice(target, 4+2*u32(target, 0), len(target))
		}
	}
	switch {
	case flags&hasTarget == 0: // it leads to a cell
	case flags&targetIsPath == 0 && bytes.HasPrefix(target, []byte(urlMoniker)):
		c.add(Hyperlink, monikerAddress(target))
	default:
		c.add(LinkedData, "a link to a file")
	}
}

// excelString reads characters that follow a byte which tells their width.
func excelString(data []byte, length int) string {
	if u8(data, 0)&1 != 0 {
		return utf16le.String(slice(data, 1, 2*length))
	}
	return string(slice(data, 1, length))
}

// readName reads a Lbl (2.4.150).
func (c *Content) readName(record []byte, isBIFF8 bool) {
	const isBuiltIn, lengthAt, nameAt = 0x20, 3, 14
	length := u8(record, lengthAt)
	name := string(slice(record, nameAt, length))
	if isBIFF8 {
		name = excelString(slice(record, nameAt, len(record)), length)
	}
	if u16(record, 0)&isBuiltIn != 0 && name != "" {
		name = builtInNames[int(name[0])] + name[1:]
	}
	c.addDefinedName(name)
}

// addDefinedName goes by a name's start, as Excel does.
func (c *Content) addDefinedName(name string) {
	if strings.EqualFold(name, "_xlfn.WEBSERVICE") { // an XLS calls a newer function by a name
		c.add(LinkedData, "a web service")
	}
	for _, automatic := range builtInNames {
		if strings.HasPrefix(strings.TrimPrefix(strings.ToLower(name), "_xlnm."), strings.ToLower(automatic)) {
			c.add(AutoMacro, automatic)
		}
	}
}

// readSupportingLink reads a SupBook (2.4.271), which may only stand for this workbook or its add-ins.
func (c *Content) readSupportingLink(record []byte) {
	const longestPath = 0xff
	if length := u16(record, 2); length <= longestPath {
		c.addVirtualPath(excelString(slice(record, 4, len(record)), length))
	}
}

func (c *Content) readOldSupportingLink(record []byte, isBIFF8 bool) {
	const ownSheet = 3
	if !isBIFF8 && u8(record, 1) != ownSheet {
		c.addVirtualPath(string(slice(record, 1, u8(record, 0))))
	}
}

// addVirtualPath takes a path in Excel's encoding (2.5.277), in which a control character stands for each separator.
func (c *Content) addVirtualPath(path string) {
	const encodedFile, separator = "\x01", "\x03"
	program, topic, isDDE := strings.Cut(path, separator)
	switch {
	case len(path) <= 1:
	case isDDE && !strings.HasPrefix(path, encodedFile) && !isOLEClass(program):
		c.add(DDE, program+" "+topic)
	default:
		c.add(LinkedData, strings.Trim(strings.ReplaceAll(path, separator, `\`), "\x01\x02\x04\x05"))
	}
}

// isOLEClass tells a link to an object of Office's own from DDE, which is stored in the same way.
func isOLEClass(name string) bool {
	program, _, hasDot := strings.Cut(name, ".")
	return hasDot && (program == "Word" || program == "Excel" || program == "PowerPoint") && !strings.ContainsAny(name, `\/ `)
}
