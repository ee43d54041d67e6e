// Package structure judges a file by how it is built: what in it runs, what it loads, and what it hides.
// It needs no model. It looks for neither exploits nor phishing.
//
// Each part of a document or a mail is judged by itself, and the container takes the gravest verdict among them.
package structure

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

const (
	maxFindingsOfName = 3
	maxDetailLength   = 200 // characters
)

// graveFindings make a file suspicious, and mildFindings only rule out benign. Each has its gravest first.
var (
	graveFindings = []result.FindingName{
		result.DisguisedName, result.DisguisedProgram, result.ShellShortcut, result.ProgramInDocument, result.AutoMacro,
		result.DDE, result.LaunchAction, result.RemoteTemplate, result.RemoteObject, result.AutoObject, result.AutoScript,
		result.ProgramInMail, result.PasswordInMail, result.Padding, result.BrokenSignature,
	}
	mildFindings = []result.FindingName{result.Macro, result.Script, result.EmbeddedObject, result.ExternalLink}
	allFindings  = slices.Concat(graveFindings, mildFindings)
)

// Rank orders findings, from 0 for the gravest.
func Rank(name result.FindingName) int { return slices.Index(allFindings, name) }

// Judge is the judge of structure.
type Judge struct{}

// Name implements [judge.Judge].
func (Judge) Name() string { return "structure" }

// Covers implements [judge.Judge]. A name or a place can be a finding, whatever the type.
func (Judge) Covers(result.FileType) bool { return true }

// Judge implements [judge.Judge].
func (Judge) Judge(ctx context.Context, file *judge.File) (judge.Opinion, error) {
	e := examination{File: file, name: nameOf(file.Path), place: placeOf(file.Sample)}
	e.examineName()
	e.examinePlace()
	e.examineContent(ctx)
	return e.opinion(), ctx.Err()
}

// An examination is what has been learnt of one sample.
type examination struct {
	*judge.File
	name  fileName
	place place

	findings []result.Finding
	// isPassive says that it is of a kind that holds no code, unless a finding says so.
	isPassive bool
	// unread is the first reason why not all of it is understood.
	unread error
}

func (e *examination) find(name result.FindingName, detail string) {
	count := slice.Count(e.findings, func(earlier result.Finding) bool { return earlier.Name == name })
	if count == maxFindingsOfName {
		return
	}
	finding := result.Finding{Name: name, Detail: shorten(detail)}
	if !slices.Contains(e.findings, finding) {
		e.findings = append(e.findings, finding)
	}
}

// shorten puts a file's text on one short line.
func shorten(text string) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		for _, r := range word + " " {
			if len(line) > maxDetailLength {
				return string(line[:maxDetailLength-3]) + "..."
			}
			line = append(line, r)
		}
	}
	return strings.TrimSpace(string(line))
}

func (e *examination) noteUnread(why error) { e.unread = cmp.Or(e.unread, why) }

func (e *examination) opinion() judge.Opinion {
	slices.SortStableFunc(e.findings, func(a, b result.Finding) int { return Rank(a.Name) - Rank(b.Name) })
	switch {
	case len(e.findings) > 0 && slices.Contains(graveFindings, e.findings[0].Name):
		return judge.Opinion{Verdict: result.Suspicious, Reason: judge.Found, Findings: e.findings}
	case len(e.findings) > 0:
		return judge.Opinion{Verdict: result.Unknown, Reason: judge.Found, Findings: e.findings}
	case e.unread != nil:
		return judge.Opinion{Verdict: result.Unknown, Reason: judge.NotFullyRead, Detail: shorten(e.unread.Error())}
	case e.isPassive && !e.runsByName():
		return judge.Opinion{Verdict: result.Benign, Reason: judge.HoldsNoCode}
	}
	return judge.Abstain(judge.NothingFound)
}
