package scan

import (
	"context"

	"github.com/malgrain/malgrain/internal/file/source"
)

// A Visited is the Result that a scan gives a sample, and what else was made of its bytes.
type Visited[T any] struct {
	Result Result
	// Judged says that the sample has a verdict of its own, and not only its members'.
	Judged bool
	Made   T
}

// Visit is Scan that also calls use on the item and on each file inside it, while all of its bytes are there.
func Visit[T any](ctx context.Context, s *Scanner, item source.Item, use func(*source.Sample) T) *source.Tree[Visited[T]] {
	reader := *s.reader
	reader.Keep = 0
	tree := source.ReadTree(ctx, &reader, item, &s.cores, func(sample *source.Sample) Visited[T] {
		own, _ := s.judge(ctx, sample)
		return Visited[T]{own, own.Verdict != "", use(sample)}
	})
	spread(tree, resultOf(tree, func(v Visited[T]) Result { return v.Result }))
	return tree
}

// spread gives each file its part of the item's result. The members of an allowed archive have none, and are dropped.
func spread[T any](t *source.Tree[Visited[T]], r Result) {
	t.Value.Result, t.Members = r, t.Members[:len(r.Members)]
	for i, member := range t.Members {
		spread(member, r.Members[i])
	}
}
