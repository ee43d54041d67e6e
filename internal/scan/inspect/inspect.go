// Package inspect gives the facts of a file, and of every file inside it. It needs no model.
package inspect

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/shortcut"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/internal/file/urls"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/result"
)

// An Inspector scans without a model, so that its findings are those of any scan. It is safe for concurrent use.
type Inspector struct {
	scanner *scan.Scanner
	// OnFile, if set, hears each file's own facts as soon as they are read.
	OnFile func(result.Inspection)
}

// New returns an Inspector that uses so many cores.
func New(threads int, unpacking describe.Unpacking) Inspector {
	options := scan.Options{Options: describe.Options{Threads: threads}, Unpacking: unpacking}
	scanner, _ := scan.New(nil, options) // only a model, a layout or a list can be at fault
	return Inspector{scanner: scanner}
}

type tree = source.Tree[scan.Visited[result.Inspection]]

// Inspect returns each member's inspection before that of the file that holds it.
func (i Inspector) Inspect(ctx context.Context, item source.Item) []result.Inspection {
	inspectOwnBytes := func(file *judge.File) result.Inspection {
		in := inspectFile(ctx, file)
		if i.OnFile != nil {
			i.OnFile(in)
		}
		return in
	}
	return appendTree(nil, scan.Visit(ctx, i.scanner, item, inspectOwnBytes))
}

func appendTree(list []result.Inspection, t *tree) []result.Inspection {
	in := t.Value.Made
	in.SHA256 = t.Value.Result.SHA256
	in.Findings = t.Value.Result.Findings
	isMail := in.Envelope != result.Envelope{}
	for _, member := range t.Members {
		list = appendTree(list, member)
		if t.Package || isMail {
			in.URLs = appendNew(in.URLs, list[len(list)-1].URLs)
		}
	}
	return append(list, in)
}

func appendNew(known, more []string) []string {
	for _, url := range more {
		if len(known) < urls.MaxCount && !slices.Contains(known, url) {
			known = append(known, url)
		}
	}
	return known
}

func inspectFile(ctx context.Context, file *judge.File) (in result.Inspection) {
	defer func() { // one hostile file must not end a run
		if problem := recover(); problem != nil {
			in.Error = describe.PanicError(problem).Error()
		}
	}()
	in = result.Inspection{Path: file.Path, Size: file.Size, Unopened: file.Unopened}
	if file.Err != nil {
		in.Error = file.Err.Error()
	}
	if !file.HasHash() {
		return in
	}
	in.Facts = new(facts.Of(ctx, file.Data))
	if file.Packer && in.Packer == "" {
		in.Packer = file.Format
	}
	in.Envelope, _ = mail.EnvelopeOf(file.Data) // empty for any other file
	if file.Type == result.LNK {
		link, _ := shortcut.Read(file.Data) // what comes before any damage is worth showing
		in.Command = link.Command()
	}
	// A container's bytes are its members, encoded. An address may be cut or broken in them.
	if file.HasBytesToJudge() {
		in.URLs = urls.Of(ctx, file.Data, file.Password)
	}
	return in
}
