// Package urls finds the web addresses in a file.
package urls

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/office"
	"github.com/malgrain/malgrain/internal/file/pdf"
)

const (
	// MaxCount is how many addresses of one file are listed.
	MaxCount = 100
	// maxLength is in bytes. A longer address is cut.
	maxLength = 2048
)

var schemes = []string{"https", "http", "ftp"}

// namespaceHosts name the vocabularies of XML. Nothing is fetched from them.
var namespaceHosts = []string{
	"schemas.openxmlformats.org", "schemas.microsoft.com", "www.w3.org", "ns.adobe.com", "purl.org", "purl.oclc.org",
}

// Of returns the distinct addresses in a file: first those of a PDF's actions or an Office document's links, and then
// those in its bytes, in ASCII or UTF-16. A container's members are not searched. password may be empty.
func Of(ctx context.Context, data []byte, password string) []string {
	var found list
	var content *office.Content
	switch {
	case pdf.Is(data):
		document, _ := pdf.Open(ctx, data, []string{password}) // what was found is enough
		for _, action := range document.Actions() {
			found.search([]byte(action.Target), 1)
		}
	case office.IsCompound(data):
		content, _ = office.ReadCompound(data, []string{password})
	case office.IsRTF(data):
		content = office.ReadRTF(data)
	case office.IsXML(data):
		content = office.ReadXML(data)
	}
	if content != nil {
		for _, feature := range content.Features {
			found.search([]byte(feature.Text), 1)
		}
	}
	found.search(data, 1)
	found.search(data, 2)
	return found
}

type list []string

// search looks through text whose characters are width bytes wide.
func (l *list) search(text []byte, width int) {
	separator := []byte("://")
	if width == 2 {
		separator = []byte(":\x00/\x00/\x00")
	}
	for at := 0; len(*l) < MaxCount; {
		skipped := bytes.Index(text[at:], separator)
		if skipped < 0 {
			return
		}
		scheme := schemeAtEnd(text[:at+skipped], width)
		at += skipped + len(separator)
		if scheme != "" {
			rest := addressAtStart(text[at:], width)
			l.add(scheme, rest)
			at += len(rest) * width
		}
	}
}

func (l *list) add(scheme, rest string) {
	rest = strings.TrimRight(strings.ReplaceAll(rest, "&amp;", "&"), ".,;:!?")
	host, _, _ := strings.Cut(rest, "/")
	address := scheme + "://" + rest
	if host != "" && !slices.Contains(namespaceHosts, host) && !slices.Contains(*l, address) {
		*l = append(*l, address)
	}
}

func schemeAtEnd(text []byte, width int) string {
	var letters []byte
	for at := len(text) - width; at >= 0 && len(letters) < len(schemes[0]); at -= width {
		letters = append(letters, text[at]|0x20) // in lower case
	}
	slices.Reverse(letters)
	for _, scheme := range schemes {
		if bytes.HasSuffix(letters, []byte(scheme)) {
			return scheme
		}
	}
	return ""
}

// addressAtStart stops at a bracket that was not opened in the address.
func addressAtStart(text []byte, width int) string {
	var address []byte
	open := 0
	for ; len(text) >= width && len(address) < maxLength; text = text[width:] {
		c := text[0]
		switch c {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		isASCII := ' ' < c && c < 0x7f && (width == 1 || text[1] == 0)
		if !isASCII || open < 0 || strings.IndexByte("\"'<>\\^`{|}", c) >= 0 {
			break
		}
		address = append(address, c)
	}
	return string(address)
}
