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

// Facts are what can be read from a file itself. Those that do not apply are empty.
// The names of signers and sections are the file's own text, and may be anything.
type Facts struct {
	Type    result.FileType `json:"type"`
	MD5     string          `json:"md5"`
	SHA1    string          `json:"sha1"`
	Imphash string          `json:"imphash,omitempty"`
	TLSH    string          `json:"tlsh,omitempty"`
	SSDeep  string          `json:"ssdeep"`
	// Entropy is Shannon's, from 0 to 8 bits a byte.
	Entropy float64 `json:"entropy"`
	// Packer names the packer or installer that a program is wrapped in.
	Packer    string    `json:"packer,omitempty"`
	Toolchain Toolchain `json:"toolchain,omitempty"`
	// Signer is the name in Certificate. Anyone can claim any name: nothing is verified.
	Signer      string       `json:"signer,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`
	Sections    []Section    `json:"sections,omitempty"`
}

// A Section is an entry of a PE file's section table. Offset and Size give the bytes that the loader would read, as far as they are there.
type Section struct {
	Name    string  `json:"name"`
	Offset  int64   `json:"offset"`
	Size    int64   `json:"size"`
	Entropy float64 `json:"entropy"`
	Kind    pe.Kind `json:"kind"`
}

// Brief returns the facts that are cheap: all but the whole file's hashes, its entropy and its sections.
func Brief(data []byte) Facts { return brief(data, pe.Parse(data)) }

// brief takes data parsed as a program, or nil if it is none.
func brief(data []byte, f *pe.File) Facts {
	facts := Facts{Type: filetype.Of(data), Certificate: SignerOf(data)}
	if facts.Certificate != nil {
		facts.Signer = facts.Certificate.Name
	}
	if f != nil {
		view := f.View()
		facts.Packer, _ = packer.Of(f, data)
		facts.Imphash, facts.Toolchain = imphash(view), toolchain(f, view)
	}
	return facts
}

// Of returns the facts of a file, in time linear in its size. If ctx ends first, they mean nothing.
func Of(ctx context.Context, data []byte) Facts {
	f := pe.Parse(data)
	facts := brief(data, f)
	facts.MD5, facts.SHA1 = digest(ctx, md5.New(), data), digest(ctx, sha1.New(), data)
	facts.TLSH, facts.SSDeep = tlsh(ctx, data), ssdeep(ctx, data)
	var spans []entropy.Span
	if f != nil {
		for i := range f.Sections[:min(len(f.Sections), maxSections)] {
			s := &f.Sections[i]
			size := int64(len(f.Data(s)))
			facts.Sections = append(facts.Sections, Section{Name: f.SectionName(s), Offset: s.Start, Size: size, Kind: s.Kind()})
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
