package structure

import (
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/shortcut"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/result"
)

// shells are the programs of Windows that run whatever command, script or library they are given.
var shells = strings.Fields(`cmd powershell pwsh powershell_ise wscript cscript mshta rundll32 regsvr32 msiexec wmic
	conhost forfiles certutil bitsadmin curl ftp ssh bash wsl pcalua schtasks msbuild installutil regasm odbcconf hh
	syncappvpublishingserver`)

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
