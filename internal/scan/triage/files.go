package triage

import (
	"context"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/result"
)

// A tree is an item and the files inside it.
type tree = source.Tree[scan.Visited[*File]]

// newFile takes from a sample's bytes all but its Result.
func newFile(ctx context.Context, d *describe.Describer, s *source.Sample) (f *File) {
	f = new(File)
	if !s.HasBytesToJudge() {
		return f
	}
	defer func() { // one hostile file must not end a run
		if problem := recover(); problem != nil {
			d.Notef("%s: internal error, please report it: %v", s.Path, problem)
		}
	}()
	var r describe.Record
	if s.Err == nil && d.Describe(ctx, &r, s) == nil { // otherwise, the Result says why
		f.signature, f.Thumbnail, f.IsImage = &r.Signature, r.Thumbnail, r.Image
	}
	if d.Input == input.Bytes {
		f.Facts = facts.Brief(s.Data)
	}
	if s.Packer && f.Facts.Packer == "" {
		f.Facts.Packer = s.Format
	}
	return f
}

// appendFiles appends the files worth a look. A package, such as an APK, stands for its parts unless they are malicious or unreadable.
func appendFiles(files []*File, t *tree, isPart bool) []*File {
	r := t.Value.Result
	isGrave := r.Verdict.Gravity() > result.Unknown.Gravity()
	if (t.HasBytesToJudge() || len(t.Members) == 0) && (!isPart || isGrave) {
		t.Value.Made.Result = r
		files = append(files, t.Value.Made)
	}
	for _, member := range t.Members {
		files = appendFiles(files, member, isPart || t.Package)
	}
	return files
}

// learntFrom returns the sample that an update would take from an item, or nil if there is none.
func learntFrom(item *tree, unwraps bool) *File {
	if !item.IsWrapper() {
		return item.Value.Made
	}
	if sole := item.Sole(); sole != nil && unwraps {
		return sole.Value.Made
	}
	return nil
}
