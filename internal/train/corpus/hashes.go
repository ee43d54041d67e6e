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

func hasher(o describe.Options) dataset.Hasher {
	return func(ctx context.Context, paths []string, digits []int) ([][]string, error) {
		var all [][]string
		step := o.Counter("hashing", len(paths))
		work := func(ctx context.Context, path string) []string { return hashLayers(ctx, path, digits) }
		for hashes := range parallel.Ordered(ctx, o.Threads, slices.Values(paths), work) {
			all = append(all, hashes)
			step()
		}
		return all, ctx.Err()
	}
}

// hashLayers hashes every layer of a wrapped sample, since a label file may know it by any: a zip, the packed program in that, or the program itself.
func hashLayers(ctx context.Context, path string, digits []int) (hashes []string) {
	reader := describe.NewReader(input.Bytes, describe.Unpacking{})
	reader.Hash = false
	reader.WrappersOnly = true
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
	layers := []*source.Tree[[]string]{source.ReadTree(ctx, reader, source.Item{Path: path}, nil, hashLayer)}
	for len(layers) == 1 {
		hashes = append(hashes, layers[0].Value...)
		layers = slices.DeleteFunc(layers[0].Members, func(m *source.Tree[[]string]) bool { return source.IsStrayMember(path, m.Path) })
	}
	return hashes
}
