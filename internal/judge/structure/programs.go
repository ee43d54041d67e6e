package structure

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/shortcut"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/result"
)

// A program is padded if it has minPadding bytes of padding, and they are three quarters of it.
const (
	minPadding   = 16 << 20
	paddingBlock = 4096
)

// shells are the programs of Windows that run whatever command, script or library they are given.
var shells = strings.Fields(`cmd powershell pwsh powershell_ise wscript cscript mshta rundll32 regsvr32 msiexec wmic
	conhost forfiles certutil bitsadmin curl ftp ssh bash wsl pcalua schtasks msbuild installutil regasm odbcconf hh
	syncappvpublishingserver`)

func (e *examination) examineProgram() {
	if e.Type == result.LNK {
		e.examineShortcut()
	}
	isWhole := !e.StartOnly && !e.Partial
	if e.Signature == result.Broken && isWhole {
		e.find(result.BrokenSignature, "the program was changed after it was signed, or the signature is another's")
	}
	if e.Size < minPadding {
		return
	}
	padding := countPadding(e.Data)
	if e.RestIsPadding {
		padding += e.Size - int64(len(e.Data))
	}
	if padding >= minPadding && padding >= e.Size/4*3 {
		e.find(result.Padding, fmt.Sprintf("%d of its %d MiB are padding", padding>>20, e.Size>>20))
	}
}

// countPadding counts the blocks that repeat their own start, or the block before.
func countPadding(data []byte) (count int64) {
	const startSize, searched = 16, 256
	var before []byte
	for block := range slices.Chunk(data, paddingBlock) {
		if len(block) < paddingBlock {
			break
		}
		period := 1 + bytes.Index(block[1:searched], block[:startSize])
		repeatsStart := period > 0 && bytes.Equal(block[period:], block[:paddingBlock-period])
		if repeatsStart || bytes.Equal(block, before) {
			count += paddingBlock
		}
		before = block
	}
	return count
}

func (e *examination) examineShortcut() {
	link, err := shortcut.Read(e.Data)
	e.noteUnread(err)
	if e.place == inProgram { // an installer's shortcuts start its own tools
		return
	}
	for _, target := range link.Targets {
		name := nameOf(archive.ForwardSlashes(target))
		isShell := slices.Contains(shells, strings.ToLower(name.stem)) || strings.EqualFold(name.whole, "%comspec%")
		command := target + " " + link.Arguments
		switch {
		case isShell && strings.TrimSpace(link.Arguments) == "": // as in the Start menu
			e.find(result.ExternalLink, target)
		case isShell, name.hasSuffixIn(scriptSuffixes) && name.suffix != "chm":
			e.find(result.ShellShortcut, command)
			return
		case name.runs() && reachOf(target) == remote:
			e.find(result.RemoteObject, command)
			return
		}
	}
}

// isShortcutTo reports a shortcut that is named for its target, as Windows names those of recent files.
func (e *examination) isShortcutTo(suffix string) bool {
	link, err := shortcut.Read(e.Data)
	isOther := func(target string) bool { return nameOf(target).suffix != suffix }
	return err == nil && len(link.Targets) > 0 && !slices.ContainsFunc(link.Targets, isOther)
}
