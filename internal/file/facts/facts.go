// Package facts says what a file is without any model: its type, hashes, packer, toolchain, signer and sections.
package facts

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"hash"
	"iter"

	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/packer"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/result"
)

const (
	// maxSections bounds the list of a hostile file's sections. Real programs have under a hundred.
	maxSections = 1024
	// checkEvery is how many bytes are read between looks at the context.
	checkEvery = 1 << 20
)

// The data types are declared in package result.
type (
	// Facts is result.Facts.
	Facts = result.Facts
	// Section is result.Section.
	Section = result.Section
)

// Brief returns the facts that are cheap: all but the whole file's hashes, its entropy and its sections.
func Brief(data []byte) result.Facts {
	facts := result.Facts{Type: filetype.Of(data)}
	facts.Signature, facts.Certificate = Verify(data)
	if facts.Certificate == nil {
		facts.Certificate = claimedSigner(data)
	}
	if facts.Certificate != nil {
		facts.Signer = facts.Certificate.Name
	}
	if f := pe.Parse(data); f != nil {
		view := f.View()
		facts.Packer, _ = packer.Of(f, data)
		facts.Imphash = imphash(view)
		facts.Toolchain = toolchain(f, view)
	}
	return facts
}

// Of returns the facts of a file, in time linear in its size. If ctx ends first, they mean nothing.
func Of(ctx context.Context, data []byte) result.Facts {
	f := pe.Parse(data)
	facts := Brief(data)
	facts.MD5, facts.SHA1 = digest(ctx, md5.New(), data), digest(ctx, sha1.New(), data)
	facts.TLSH, facts.SSDeep = tlsh(ctx, data), ssdeep(ctx, data)
	var spans []entropy.Span
	if f != nil {
		for i := range f.Sections[:min(len(f.Sections), maxSections)] {
			s := &f.Sections[i]
			size := int64(len(f.Data(s)))
			facts.Sections = append(facts.Sections, result.Section{Name: f.SectionName(s), Offset: s.Start, Size: size, Kind: string(s.Kind())})
			spans = append(spans, entropy.Span{Start: s.Start, End: s.Start + size})
		}
	}
	entropies, histogram := entropy.OfSpans(ctx, data, spans)
	for i, bits := range entropies {
		facts.Sections[i].Entropy = bits
	}
	facts.Entropy = histogram.Entropy()
	return facts
}

// pieces gives data in pieces, each with its offset, until ctx ends.
func pieces(ctx context.Context, data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for at := 0; at < len(data) && ctx.Err() == nil; at += checkEvery {
			if !yield(at, data[at:][:min(checkEvery, len(data)-at)]) {
				return
			}
		}
	}
}

func digest(ctx context.Context, h hash.Hash, data []byte) string {
	for _, piece := range pieces(ctx, data) {
		h.Write(piece)
	}
	return hex.EncodeToString(h.Sum(nil))
}
