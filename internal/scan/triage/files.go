package triage

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// A file has a signature only if it is to be grouped by its looks.
type file struct {
	*result.BatchFile
	signature *likeness.Signature
}

// A tree is an item and the files inside it.
type tree = source.Tree[scan.Visited[*file]]

// isProgram reports the types whose looks show kinship. Unrelated documents look alike if they share a template.
func isProgram(t result.FileType) bool {
	return slices.Contains([]result.FileType{result.PE, result.ELF, result.MachO, result.APK, result.JAR}, t)
}

// newFile takes from a sample's bytes all but its Result. taught is the model that an update would teach.
func newFile(ctx context.Context, d *describe.Describer, s *source.Sample, taught result.ModelInfo) (f *file) {
	f = &file{BatchFile: new(result.BatchFile)}
	if !s.HasBytesToJudge() {
		return f
	}
	defer func() { // one hostile file must not end a run
		if problem := recover(); problem != nil {
			d.Notef("%s: %v", s.Path, describe.PanicError(problem))
		}
	}()
	if d.Input == input.Bytes {
		f.Facts = facts.Brief(s.Data)
	}
	if s.Packer && f.Facts.Packer == "" {
		f.Facts.Packer = s.Format
	}
	isOpenedStub := s.Packer && s.Archive // it looks like all others of its packer, and what it held is in the batch
	if s.Err != nil || isOpenedStub {
		return f
	}
	isComparable := d.Input == input.Plots || isProgram(s.Type)
	f.IsTeachable = isComparable
	if d.Input == input.Bytes && taught.Types != nil {
		f.IsTeachable = slices.Contains(taught.Types, s.Type)
	}
	var record describe.Record
	if isComparable && d.Describe(ctx, &record, s) == nil { // otherwise, the Result says why
		f.signature = &record.Signature
		f.Thumbnail, _ = record.Thumbnail.Picture()
	}
	return f
}

// filesIn returns the files of a tree that are worth a look, and adds every other to the Related of one.
// whole is the document, the package or the mail that t is a part of, or nil.
func filesIn(t *tree, whole *file) []*file {
	own := t.Value.Made
	own.Result = t.Value.Result
	isMerePart := whole != nil && !standsOut(own, whole)
	hasParts := slices.ContainsFunc(t.Members, func(member *tree) bool { return member.IsAside })
	isMereContainer := own.DecidedBy != "" && !t.HasBytesToJudge() && !hasParts

	var inner []*file
	for _, member := range t.Members {
		membersWhole := whole
		if !isMerePart && (t.Package || member.IsAside) {
			membersWhole = own
		}
		inner = append(inner, filesIn(member, membersWhole)...)
	}
	switch {
	case isMerePart:
		whole.Related = append(whole.Related, own.Result)
	case isMereContainer && len(inner) > 0:
		gravest := slices.MinFunc(inner, func(a, b *file) int { return graverFirst(a.BatchFile, b.BatchFile) })
		gravest.Related = append(gravest.Related, own.Result)
	default:
		return append([]*file{own}, inner...)
	}
	return inner
}

// standsOut reports a part that its whole cannot speak for. A program belongs in a program's package, and in nothing else.
func standsOut(part, whole *file) bool {
	if isProgram(part.Type) {
		return part.Verdict.IsFlagged() || part.Verdict == result.Error || !isProgram(whole.Type)
	}
	if part.DecidedBy != "" && slices.ContainsFunc(part.Members, isAlarming) {
		return false // that member is listed, and its path names this part
	}
	return isAlarming(part.Result)
}

func isAlarming(r result.Result) bool {
	isHiddenProgram := func(f result.Finding) bool { return f.Name == result.ProgramInDocument }
	return r.Verdict == result.Malicious || r.Verdict == result.Error || slices.ContainsFunc(r.Findings, isHiddenProgram)
}

// learntFrom returns the sample that an update would take from an item, or nil if there is none.
func learntFrom(item *tree, updateUnwraps bool) *file {
	if !item.IsWrapper() {
		return item.Value.Made
	}
	sole := item.Sole()
	if sole == nil || !updateUnwraps {
		return nil
	}
	return sole.Value.Made
}
