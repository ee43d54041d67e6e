package nsis

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

const (
	instructionSize = 28 // an opcode and six operands
	opCreateFolder  = 11 // a path, and whether it becomes $OUTDIR
	opExtract       = 20 // flags, a name and a block's offset
	opAssign        = 25 // a variable and a string

	savedOutDir = 31 // the variable in which File /r keeps $OUTDIR
	maxString   = 1024

	// maxNames bounds the text of all names and folders together, each of which counts nameOverhead more.
	maxNames     = 32 << 20
	nameOverhead = 64
	// namesPerScriptByte is the most of that which a byte of script can give.
	namesPerScriptByte = 1024
)

// fileNames returns the first name under which the script extracts each block, by the block's offset.
// It reads the instructions in order and follows no jump, so a name's folder is a good guess and no more.
func fileNames(script []byte) (map[int64]string, error) {
	instructions, table, ok := tables(script)
	if !ok {
		return nil, archive.ErrNotOpened
	}
	text := newStrings(table)
	names, budget := map[int64]string{}, maxNames
	var outDir, saved string
	resolve := func(offset uint32, relative bool) string {
		path := strings.ReplaceAll(text.at(offset), `\`, "/")
		if rest, ok := strings.CutPrefix(path, "$OUTDIR"); ok {
			path = outDir + rest
		} else if rest, ok := strings.CutPrefix(path, "$_OUTDIR"); ok {
			path = saved + rest
		} else if relative && !strings.HasPrefix(path, "$") && !strings.Contains(path, ":") {
			path = outDir + "/" + path
		}
		budget -= len(path) + nameOverhead
		return path
	}
	for ; len(instructions) > 0; instructions = instructions[instructionSize:] {
		operand := func(i int) uint32 { return le.Uint32(instructions[4+4*i:]) }
		switch op := le.Uint32(instructions); {
		case op == opCreateFolder && operand(1) != 0:
			outDir = resolve(operand(0), false)
		case op == opAssign && operand(0) == savedOutDir:
			saved = resolve(operand(1), false)
		case op == opExtract:
			if _, known := names[int64(operand(2))]; !known {
				names[int64(operand(2))] = strings.TrimLeft(strings.TrimPrefix(resolve(operand(1), true), "$INSTDIR/"), "/")
			}
		}
		if budget < 0 {
			return nil, archive.ErrNotOpened
		}
	}
	return names, nil
}

// tables finds the instructions and the strings. After the script's flags come each table's offset,
// which is as wide as a pointer, and count.
func tables(script []byte) (instructions, text []byte, ok bool) {
	const instructionTable, stringTable, languageTable, count = 2, 3, 4, 8
	if len(script) < 4+12*count {
		return nil, nil, false
	}
	pointer := 4
	if le.Uint32(script[4+8*instructionTable:]) == 0 { // the upper half of the second offset
		pointer = 8
	}
	field := func(table, at int) int64 { return int64(le.Uint32(script[4+(pointer+4)*table+at:])) }
	start := field(instructionTable, 0)
	end := start + instructionSize*field(instructionTable, pointer)
	textStart, textEnd := field(stringTable, 0), field(languageTable, 0)
	if max(end, textEnd) > int64(len(script)) || textStart+2 > textEnd {
		return nil, nil, false
	}
	return script[start:end], script[textStart:textEnd], true
}

// escapes are the characters that start a language string, a shell folder, a variable or a literal character.
type escapes struct{ language, shell, variable, literal uint16 }

var (
	escapes3       = escapes{1, 2, 3, 4}
	escapes2       = escapes{255, 254, 253, 252}
	escapesUnicode = escapes{0xe003, 0xe002, 0xe001, 0xe000} // the Unicode fork of NSIS 2
)

type stringTable struct {
	escapes
	data []byte
	wide bool
}

// newStrings tells the kind of table by its first string, which is empty, and by a string that starts with a variable.
func newStrings(data []byte) stringTable {
	t := stringTable{escapes3, data, data[1] == 0}
	if t.wide && bytes.Contains(data, []byte("\x00\x00\x01\xe0")) && !bytes.Contains(data, []byte("\x00\x00\x03\x00")) {
		t.escapes = escapesUnicode
	} else if !t.wide && !bytes.Contains(data, []byte("\x00\x03")) {
		t.escapes = escapes2
	}
	return t
}

// at returns the string at an offset in characters, with variables by their names. ANSI is read as Windows-1252.
func (t stringTable) at(offset uint32) string {
	if int32(offset) < 0 {
		return fmt.Sprintf("$(%d)", ^offset)
	}
	at := int64(offset)
	next := func() (unit uint16) {
		if t.wide && 2*at+1 < int64(len(t.data)) {
			unit = le.Uint16(t.data[2*at:])
		} else if !t.wide && at < int64(len(t.data)) {
			unit = uint16(t.data[at])
		}
		at++
		return unit
	}
	var text []uint16
	for unit := next(); unit != 0 && len(text) < maxString; unit = next() {
		if unit == t.variable || unit == t.shell || unit == t.language {
			operand := next()
			if !t.wide {
				operand |= next() << 8
			}
			text = append(text, utf16.Encode([]rune(t.reference(unit, operand)))...)
			continue
		}
		if unit == t.literal {
			unit = next()
		}
		if !t.wide {
			unit = uint16(charmap.Windows1252.DecodeByte(byte(unit)))
		}
		text = append(text, unit)
	}
	return string(utf16.Decode(text))
}

var (
	// builtIn names the variables after $0 to $9 and $R0 to $R9.
	builtIn = [...]string{
		"CMDLINE", "INSTDIR", "OUTDIR", "EXEDIR", "LANGUAGE", "TEMP", "PLUGINSDIR", "EXEPATH", "EXEFILE", "HWNDPARENT", "_CLICK", "_OUTDIR",
	}
	// shellFolders names the usual ones by their CSIDL.
	shellFolders = map[byte]string{
		0x02: "SMPROGRAMS", 0x05: "DOCUMENTS", 0x07: "SMSTARTUP", 0x0b: "STARTMENU", 0x10: "DESKTOP", 0x14: "FONTS",
		0x15: "TEMPLATES", 0x1a: "APPDATA", 0x1c: "LOCALAPPDATA", 0x24: "WINDIR", 0x25: "SYSDIR", 0x28: "PROFILE",
	}
)

func (t stringTable) reference(escape, operand uint16) string {
	const fromRegistry, registryKey, programFilesKey = 0x80, 0x3f, 1 // that key is the first string after the empty one
	number := int(operand&0x7f | operand>>8&0x7f<<7)
	if t.escapes == escapesUnicode {
		number = int(operand & 0x7fff)
	}
	switch folder := byte(operand); {
	case escape == t.language:
		return fmt.Sprintf("$(%d)", number)
	case escape == t.shell && folder&fromRegistry != 0 && folder&registryKey == programFilesKey:
		return "$PROGRAMFILES"
	case escape == t.shell && folder&fromRegistry != 0:
		return "$COMMONFILES"
	case escape == t.shell && shellFolders[folder] != "":
		return "$" + shellFolders[folder]
	case escape == t.shell:
		return fmt.Sprintf("$SHELL%d", folder)
	case number < 10:
		return fmt.Sprintf("$%d", number)
	case number < 20:
		return fmt.Sprintf("$R%d", number-10)
	case number < 20+len(builtIn):
		return "$" + builtIn[number-20]
	}
	return fmt.Sprintf("$VAR%d", number-20-len(builtIn))
}
