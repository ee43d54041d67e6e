// Package shortcut reads what a Windows shortcut starts. The format is [MS-SHLLINK].
package shortcut

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

const (
	magic      = "L\x00\x00\x00\x01\x14\x02\x00"
	headerSize = 0x4c
	maxPath    = 260 // characters
)

// The flags of the header.
const (
	hasIDList = 1 << iota
	hasLinkInfo
	hasName
	hasRelativePath
	hasWorkingFolder
	hasArguments
	hasIcon
	isUnicode
)

var errDamaged = errors.New("the shortcut is damaged or cut short")

var le = binary.LittleEndian

// A Shortcut is what a .lnk file says.
type Shortcut struct {
	// Targets has each path by which the file names its target, in the order in which Windows prefers them.
	// They need not agree.
	Targets   []string
	Arguments string
}

// Command returns the command line that the shortcut runs.
func (s Shortcut) Command() string {
	return strings.TrimSpace(cmp.Or(s.Targets...) + " " + strings.TrimSpace(s.Arguments))
}

// Read reads a shortcut. With an error, the Shortcut has what came before the damage.
func Read(data []byte) (Shortcut, error) {
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(magic)) {
		return Shortcut{}, errDamaged
	}
	r := reader{rest: data[headerSize:], flags: le.Uint32(data[20:])}
	var listed, located string
	if r.flags&hasIDList != 0 {
		listed = pathOfIDList(r.take(r.u16()))
	}
	if r.flags&hasLinkInfo != 0 {
		located = pathOfLinkInfo(r.block())
	}
	var s Shortcut
	r.text(hasName)
	relative := r.text(hasRelativePath)
	r.text(hasWorkingFolder)
	s.Arguments = r.text(hasArguments)
	r.text(hasIcon)
	err := r.err // many shortcuts end without the last, empty block
	for _, target := range []string{r.environmentTarget(), listed, located, relative} {
		if target != "" {
			s.Targets = append(s.Targets, target)
		}
	}
	return s, err
}

type reader struct {
	rest  []byte
	flags uint32
	err   error
}

func (r *reader) take(size int) []byte {
	if size < 0 || size > len(r.rest) {
		size = len(r.rest)
		r.err = errDamaged
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *reader) u16() int {
	field := r.take(2)
	if len(field) < 2 {
		return 0
	}
	return int(le.Uint16(field))
}

// block takes a structure that starts with its own size.
func (r *reader) block() []byte {
	if len(r.rest) < 4 {
		return r.take(4)
	}
	return r.take(int(le.Uint32(r.rest)))
}

// text takes the string that a flag announces.
func (r *reader) text(flag uint32) string {
	if r.flags&flag == 0 {
		return ""
	}
	length := r.u16()
	if flag != hasArguments {
		length = min(length, maxPath) // Windows takes no more, whatever the count says
	}
	if r.flags&isUnicode == 0 {
		return strings.TrimRight(strings.ToValidUTF8(string(r.take(length)), "?"), "\x00")
	}
	return strings.TrimRight(utf16le.String(r.take(2*length)), "\x00")
}

// environmentTarget finds the target that is given with variables, such as %windir%.
func (r *reader) environmentTarget() string {
	const signature, narrowAt, wideAt = 0xa0000001, 8, 8 + maxPath
	for block := r.block(); len(block) >= narrowAt; block = r.block() {
		if le.Uint32(block[4:]) == signature {
			return cmp.Or(wideAtOffset(block, wideAt), narrowAtOffset(block, narrowAt))
		}
	}
	return ""
}

// pathOfIDList joins the drive, the share and the files among the shell's items.
func pathOfIDList(list []byte) string {
	const volume, file, network, hasWideName = 0x20, 0x30, 0x40, 0x04
	var names []string
	r := reader{rest: list}
	for size := r.u16(); size > 2; size = r.u16() {
		item := r.take(size - 2)
		if len(item) == 0 {
			break
		}
		name := ""
		kind := item[0] & 0x70
		switch {
		case kind == volume && bytes.HasPrefix(item[min(2, len(item)):], []byte(`:\`)):
			name = string(item[1:3])
		case kind == network:
			names = nil // a share starts the path anew
			name = narrowAtOffset(item, 3)
		case kind == file && item[0]&hasWideName != 0:
			name = cmp.Or(longName(item), wideAtOffset(item, 12))
		case kind == file:
			name = cmp.Or(longName(item), narrowAtOffset(item, 12))
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, `\`)
}

// longName reads the extension in which Windows keeps a file's name beside the short one.
func longName(item []byte) string {
	const signatureAt, nameOffsetAt = 4, 16
	start := bytes.Index(item, []byte("\x04\x00\xef\xbe")) - signatureAt
	if start < 0 || start+nameOffsetAt+2 > len(item) {
		return ""
	}
	return wideAtOffset(item[start:], int(le.Uint16(item[start+nameOffsetAt:])))
}

func pathOfLinkInfo(info []byte) string {
	const smallestHeader, isLocal, isOnShare = 28, 1, 2
	if len(info) < smallestHeader {
		return ""
	}
	suffix := narrowAtOffset(info, int(le.Uint32(info[24:])))
	flags := le.Uint32(info[8:])
	if flags&isLocal != 0 {
		return narrowAtOffset(info, int(le.Uint32(info[16:]))) + suffix
	}
	shareAt := int64(le.Uint32(info[20:]))
	if flags&isOnShare == 0 || shareAt+12 > int64(len(info)) {
		return ""
	}
	share := info[shareAt:]
	return narrowAtOffset(share, int(le.Uint32(share[8:]))) + `\` + suffix
}

func narrowAtOffset(data []byte, offset int) string {
	if offset <= 0 || offset > len(data) {
		return ""
	}
	text, _, _ := bytes.Cut(data[offset:], []byte{0})
	return strings.ToValidUTF8(string(text), "?")
}

func wideAtOffset(data []byte, offset int) string {
	if offset <= 0 || offset > len(data) {
		return ""
	}
	text, _ := utf16le.UpToNUL(data[offset:min(len(data), offset+2*maxPath)])
	return text
}
