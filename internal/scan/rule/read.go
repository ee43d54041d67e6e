package rule

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/file/source"
)

// The members are held in memory, and compared with each other.
const (
	maxMembers     = 2000
	maxMemberBytes = 1 << 30
)

var errTooMany = fmt.Errorf("the members are more than %d files or %d GiB: give a sample of them", maxMembers, maxMemberBytes>>30)

// readMembers returns the different files among the items, in an order that does not depend on their names.
func (k *Maker) readMembers(ctx context.Context, items iter.Seq[source.Item]) ([]*member, error) {
	reader := k.Reader
	reader.Hash = true
	reader.WrappersOnly = true
	var count, size atomic.Int64
	isOverLimit := func() bool { return count.Load() > maxMembers || size.Load() > maxMemberBytes }
	keep := func(s *source.Sample) []byte {
		if !s.HasBytesToJudge() {
			return nil
		}
		count.Add(1)
		size.Add(s.Size)
		if isOverLimit() {
			return nil
		}
		return bytes.Clone(s.Data)
	}
	read := func(ctx context.Context, item source.Item) *source.Tree[[]byte] {
		return source.ReadTree(ctx, &reader, item, nil, keep)
	}
	var members []*member
	for tree := range parallel.Ordered(ctx, k.Threads, items, read) {
		if isOverLimit() {
			return nil, errTooMany
		}
		for _, file := range filesOf(tree) {
			if file.Err != nil {
				if err := k.unread(file.Sample); err != nil {
					return nil, err
				}
			} else if len(file.Value) > 0 && !file.IsAside && !source.IsStrayMember(tree.Path, file.Path) {
				members = append(members, &member{data: file.Value, sha256: file.SHA256})
			}
		}
	}
	slices.SortFunc(members, func(a, b *member) int { return bytes.Compare(a.sha256[:], b.sha256[:]) })
	return slices.CompactFunc(members, func(a, b *member) bool { return a.sha256 == b.sha256 }), ctx.Err()
}

// filesOf lists a file and, if it is only a container, those inside it.
func filesOf(tree *source.Tree[[]byte]) []*source.Tree[[]byte] {
	files := []*source.Tree[[]byte]{tree}
	if tree.IsContainer() {
		for _, inner := range tree.Members {
			files = append(files, filesOf(inner)...)
		}
	}
	return files
}

// readHarmless calls use on several files at once, and returns how many it could read.
func (k *Maker) readHarmless(ctx context.Context, items iter.Seq[source.Item], use func(data []byte)) (count int, err error) {
	reader := source.Reader{Budget: k.Reader.Budget}
	read := func(ctx context.Context, item source.Item) (sample *source.Sample) {
		reader.Read(ctx, item, func(s *source.Sample) {
			defer s.Release()
			use(s.Data)
			sample = s
		})
		return sample
	}
	for s := range parallel.Ordered(ctx, k.Threads, items, read) {
		if s.Err == nil {
			count++
		} else if err := k.unread(s); err != nil {
			return 0, err
		}
	}
	return count, ctx.Err()
}

func (k *Maker) unread(s *source.Sample) error {
	if k.OnUnread == nil {
		return fmt.Errorf("%s: %w", s.Path, s.Err)
	}
	k.OnUnread(s.Path, s.Err)
	return nil
}
