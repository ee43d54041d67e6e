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

// checkEvery is how many bytes are read between looks at the context.
const checkEvery = 1 << 20

// Brief returns the facts that are quick to get and small to keep: no hashes of the whole file, entropies or lists.
func Brief(data []byte) result.Facts {
	facts, _ := brief(data)
	return facts
}

// brief also returns a program's view, or nil.
func brief(data []byte) (result.Facts, *pe.View) {
	facts := result.Facts{Type: filetype.Of(data)}
	facts.Signature, facts.Certificate = Verify(data)
	if facts.Certificate == nil {
		facts.Certificate = claimedSigner(data)
	}
	if facts.Certificate != nil {
		facts.Signer = facts.Certificate.Name
	}
	f := pe.Parse(data)
	if f == nil {
		return facts, nil
	}
	view := f.View()
	facts.Packer, _ = packer.Of(f, data)
	facts.Imphash = imphash(view)
	facts.Toolchain = toolchain(f, view)
	facts.Machine = machine(f)
	facts.Compiled = compiled(f)
	return facts, view
}

// Of returns the facts of a file, in time linear in its size. If ctx ends first, they mean nothing.
func Of(ctx context.Context, data []byte) result.Facts {
	facts, view := brief(data)
	facts.MD5 = digest(ctx, md5.New(), data)
	facts.SHA1 = digest(ctx, sha1.New(), data)
	facts.TLSH = tlsh(ctx, data)
	facts.SSDeep = ssdeep(ctx, data)
	if f := pe.Parse(data); f != nil {
		facts.Sections = sections(f)
		facts.VersionInfo = f.VersionStrings()
		facts.Imports = imports(view)
	}
	var spans []entropy.Span
	for _, s := range facts.Sections {
		spans = append(spans, entropy.Span{Start: s.Offset, End: s.Offset + s.Size})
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
