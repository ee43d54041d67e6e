package structure

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/malgrain/malgrain/result"
)

// A reach is how far away an address leads.
type reach int

const (
	local    reach = iota
	intranet       // a share on a machine that has only a short name
	remote
)

// splitScheme returns an address's scheme, which may be empty, and the rest. Both are in lower case, with forward slashes.
func splitScheme(address string) (scheme, rest string) {
	if unescaped, err := url.PathUnescape(address); err == nil {
		address = unescaped
	}
	address = strings.ToLower(strings.ReplaceAll(strings.Trim(address, "\"' \t\r\n"), `\`, "/"))
	scheme, rest, found := strings.Cut(address, ":")
	isDrive := len(scheme) == 1
	hasMacFolders := strings.Count(rest, ":") >= 2 && !strings.ContainsAny(rest, "/=") && !slices.Contains(browsedSchemes, scheme)
	isOldMacPath := strings.Contains(scheme, " ") || hasMacFolders
	if !found || isDrive || isOldMacPath || strings.ContainsAny(scheme, "/#?") {
		return "", address
	}
	return scheme, rest
}

func reachOf(address string) reach {
	scheme, rest := splitScheme(address)
	if scheme != "" && scheme != "file" {
		return remote
	}
	trimmed := strings.TrimLeft(rest, "/")
	slashes := len(rest) - len(trimmed)
	host, _, _ := strings.Cut(trimmed, "/")
	isDrive := len(host) == 2 && host[1] == ':'
	switch {
	case slashes < 2, slashes == 3 && scheme == "file", isDrive, host == "localhost", host == "":
		return local
	case strings.ContainsAny(host, ".@:?") || !unicode.IsLetter(rune(host[0])):
		return remote
	}
	return intranet
}

// findLink gives a link the grave name only if it leads out of the user's network.
func (e *examination) findLink(ifRemote result.FindingName, address string) {
	if reachOf(address) == remote {
		e.find(ifRemote, address)
	} else {
		e.find(result.ExternalLink, address)
	}
}

// findTemplate passes a template on its author's disk, which most documents name.
func (e *examination) findTemplate(address string) {
	if reachOf(address) != local {
		e.findLink(result.RemoteTemplate, address)
	}
}

// browsedSchemes lead to a browser, a mail program, a calendar or a telephone.
var browsedSchemes = strings.Fields("http https ftp mailto cid news doi webcal tel sms sip callto")

// findHyperlink passes a link that only shows a page or a nearby document when it is clicked.
func (e *examination) findHyperlink(address string) {
	scheme, rest := splitScheme(address)
	if slices.Contains(browsedSchemes, scheme) {
		return
	}
	file, _, _ := strings.Cut(rest, "#")
	name := nameOf(file)
	isDomain := name.suffix == "com"
	if reachOf(address) == remote || name.runs() && !isDomain {
		e.find(result.ExternalLink, address)
	}
}

// isLocalDocument reports a command that only names a file to be shown.
func isLocalDocument(command string) bool {
	name := nameOf(command)
	isShown := name.looksHarmless() || name.hasSuffixIn(pageSuffixes) || name.suffix == "tex"
	return isShown && reachOf(command) == local && !strings.ContainsAny(command, " \t\r\n\x00")
}

// officePrograms are those whose DDE links only fetch cells or text.
var officePrograms = strings.Fields("excel winword soffice")

func (e *examination) findDDE(command string) {
	program, topic, _ := strings.Cut(strings.ToLower(command), " ")
	if slices.Contains(officePrograms, program) && reachOf(topic) != remote {
		e.find(result.ExternalLink, "DDE: "+command)
	} else {
		e.find(result.DDE, command)
	}
}
