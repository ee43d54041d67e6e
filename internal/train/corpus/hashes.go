package corpus

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/train/dataset"
)

var hashByDigits = map[int]func() hash.Hash{2 * md5.Size: md5.New, 2 * sha1.Size: sha1.New, 2 * sha256.Size: sha256.New}

// hasher hashes every layer of a wrapped sample, since a label file may know it by any: a zip, the packed program in that, or the program itself.
func hasher(o describe.Options) dataset.Hasher {
	whole := describe.Describer{Options: describe.Options{Input: input.Bytes, Layout: describe.DefaultLayout()}, ValuesOnly: true}
	reader := whole.Reader(describe.Unpacking{})
	reader.WrappersOnly = true
	return func(ctx context.Context, paths []string, digits []int) (all [][]string, _ error) {
		hashLayer := func(s *source.Sample) []string {
			if len(s.Data) == 0 {
				return nil
			}
			return slice.Map(digits, func(n int) string {
				h := hashByDigits[n]()
				h.Write(s.Data)
				return hex.EncodeToString(h.Sum(nil))
			})
		}
		step := o.Counter("hashing", len(paths))
		for hashes := range parallel.Ordered(ctx, o.Threads, slices.Values(paths), func(ctx context.Context, path string) (hashes []string) {
			layers := []*source.Tree[[]string]{source.ReadTree(ctx, reader, source.Item{Path: path}, nil, hashLayer)}
			for len(layers) == 1 {
				hashes = append(hashes, layers[0].Value...)
				layers = slices.DeleteFunc(layers[0].Members, func(m *source.Tree[[]string]) bool { return source.IsStrayMember(path, m.Path) })
			}
			return hashes
		}) {
			all = append(all, hashes)
			step()
		}
		return all, ctx.Err()
	}
}
