package structure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/office"
	"github.com/malgrain/malgrain/internal/file/pdf"
	"github.com/malgrain/malgrain/result"
)

func (e *examination) examineCompound() {
	content, isDocument := office.ReadCompound(e.Data, []string{e.Password})
	if !isDocument {
		content.Unread = nil // nothing clears it anyway
	}
	e.isPassive = isDocument
	e.examineOffice(content)
}

func (e *examination) examineOffice(content *office.Content) {
	e.noteUnread(content.Unread)
	for _, feature := range content.Features {
		text := feature.Text
		switch feature.Kind {
		case office.Macro:
			e.find(result.Macro, text)
		case office.AutoMacro:
			e.find(result.AutoMacro, text)
		case office.DDE:
			e.findDDE(text)
		case office.Launch:
			e.find(result.LaunchAction, text)
		case office.Template:
			e.findTemplate(text)
		case office.LinkedObject:
			e.findLink(result.RemoteObject, cmp.Or(text, "a linked object"))
		case office.LinkedData:
			e.find(result.ExternalLink, text)
		case office.Hyperlink:
			e.findHyperlink(text)
		case office.Object:
			e.find(result.EmbeddedObject, text)
		case office.AutoObject:
			e.find(result.AutoObject, text)
		}
	}
}

func (e *examination) examinePDF(ctx context.Context) {
	document, err := pdf.Open(ctx, e.Data, []string{e.Password})
	if document.IsEmpty() && e.Type != result.PDF {
		return
	}
	e.isPassive = e.Type == result.PDF && !document.IsEmpty()
	e.noteUnread(err)
	for _, action := range document.Actions() {
		e.examineAction(action)
	}
	for _, name := range slices.Sorted(maps.Values(document.Attachments())) {
		e.find(result.EmbeddedObject, "the attachment "+name)
	}
	e.noteUnread(document.Unread)
}

func (e *examination) examineAction(action pdf.Action) {
	switch action.Kind {
	case pdf.Script:
		name := result.Script
		if action.IsAutomatic && !onlyPrints(action.Target) {
			name = result.AutoScript
		}
		e.find(name, cmp.Or(action.Target, "JavaScript"))
	case pdf.Launch:
		if isLocalDocument(action.Target) && !action.IsAutomatic {
			e.find(result.ExternalLink, action.Target)
		} else {
			e.find(result.LaunchAction, cmp.Or(action.Target, "a program"))
		}
	case pdf.OpenFile, pdf.OpenURL:
		switch {
		case action.IsAutomatic && action.Kind == pdf.OpenFile:
			e.findLink(result.RemoteObject, action.Target)
		case action.IsAutomatic:
			e.find(result.ExternalLink, action.Target)
		default:
			e.findHyperlink(action.Target)
		}
	case pdf.SendOrLoad:
		e.find(result.ExternalLink, cmp.Or(action.Target, "a form's data"))
	case pdf.Media:
		e.find(result.EmbeddedObject, "a film, a sound or a model")
	case pdf.XFAForm:
		e.find(result.Script, "an XFA form")
	}
}

// onlyPrints recognises the script by which tickets and invoices ask to be printed.
func onlyPrints(script string) bool {
	arguments, isPrint := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(script), "this."), "print(")
	return isPrint && !strings.ContainsAny(arguments, "(=`")
}
