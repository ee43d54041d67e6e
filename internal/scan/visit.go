package scan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// A Visited is the Result that a scan gives a file, and what else was made of its bytes.
type Visited[T any] struct {
	Result result.Result
	Made   T

	hearing  *hearing
	decision judge.Decision
}

// Visit is Scan that also calls use on the item and on each file inside it, while its bytes are there.
// The calls may come on several goroutines.
func Visit[T any](ctx context.Context, s *Scanner, item source.Item, use func(*judge.File) T) *source.Tree[Visited[T]] {
	return visit(ctx, s, item, &s.cores, func(file *judge.File, _ *hearing) T { return use(file) })
}

// visit takes cores as source.ReadTree does.
func visit[T any](ctx context.Context, s *Scanner, item source.Item, cores *source.Cores, use func(*judge.File, *hearing) T) *source.Tree[Visited[T]] {
	// A container's bytes may be gone before all its members are judged. So it is hashed if any of them may yet flag it.
	var mayFlag atomic.Int64 // the members that are flagged, or not judged yet
	onMember := item.OnMember
	item.OnMember = func(path string) {
		mayFlag.Add(1)
		if onMember != nil {
			onMember(path)
		}
	}
	tree := source.ReadTree(ctx, s.reader, item, cores, func(sample *source.Sample) Visited[T] {
		file := s.newFile(sample)
		h := s.hear(ctx, file)
		isFlagged := judge.Combine(h.Case).Verdict.IsFlagged()
		if sample.Depth > 0 && !isFlagged {
			mayFlag.Add(-1)
		}
		if isFlagged || sample.Archive && mayFlag.Load() > 0 {
			h.addHashes(file)
		}
		return Visited[T]{hearing: h, Made: use(file, h)}
	})
	decide(s, tree)
	return tree
}

// decide gives each file in a tree its Result, members first.
func decide[T any](s *Scanner, t *source.Tree[Visited[T]]) {
	h := t.Value.hearing
	h.Members = slices.Grow(h.Members, len(t.Members))
	for _, member := range t.Members {
		decide(s, member)
		h.Members = append(h.Members, member.Value.Result)
	}
	t.Value.decision = judge.Combine(h.Case)
	t.Value.Result = s.resultOf(t.Sample, h, t.Value.decision)
	h.Opinions = nil
	if t.Value.Result.Allowed {
		t.Members = nil
	}
}
