package malgrain

import (
	"context"
	"crypto/sha256"
	"iter"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/scan"
)

// ScanOptions configures a Scanner.
type ScanOptions struct {
	Options
	// Passwords are tried on encrypted archives, after "infected".
	Passwords []string
	// MaxMemberSize, if set, lowers the limit of 2 GiB on a file that is unpacked from an archive.
	MaxMemberSize int64
	// Lists holds what is known of files already: by MD5, SHA-1 or SHA-256, or by their publisher.
	Lists []input.ListEntry
	// Allow and Deny are short for entries of Lists that have only a SHA-256.
	Allow, Deny [][sha256.Size]byte
}

func (o ScanOptions) entries() []input.ListEntry {
	entries := slices.Clone(o.Lists)
	for _, sum := range o.Allow {
		entries = append(entries, input.ListEntry{Hash: sum[:]})
	}
	for _, sum := range o.Deny {
		entries = append(entries, input.ListEntry{Hash: sum[:], Deny: true})
	}
	return entries
}

// A Scanner judges files by its lists, their structure, and any number of models. It is safe for concurrent use.
// Its methods report every failure as a Result whose verdict is Error.
type Scanner struct {
	models  []*Model
	options ScanOptions
	engine  *scan.Scanner
}

// NewScanner checks the options against the model.
func NewScanner(model *Model, options ScanOptions) (*Scanner, error) {
	return NewMultiScanner([]*Model{model}, options)
}

// NewMultiScanner returns a scanner that asks any number of models. Each abstains on a file outside its competence.
// Of the other opinions, the gravest stands.
func NewMultiScanner(models []*Model, options ScanOptions) (*Scanner, error) {
	judges := slice.Map(models, func(m *Model) judge.Model { return m.file })
	options.Lists = options.entries()
	options.Allow = nil
	options.Deny = nil
	engine, err := scan.New(judges, scan.Options{
		Options:   describe.Options(options.Options),
		Unpacking: describe.Unpacking{Passwords: options.Passwords, MaxMemberSize: options.MaxMemberSize},
		Lists:     options.Lists,
	})
	if err != nil {
		return nil, err
	}
	options.Options = Options(engine.Options)
	return &Scanner{slices.Clone(models), options, engine}, nil
}

// NewScannerWithoutModel returns a scanner that goes by lists and structure alone. It calls a program Unknown, unless those tell more.
func NewScannerWithoutModel(options ScanOptions) (*Scanner, error) {
	return NewMultiScanner(nil, options)
}

// Model returns the scanner's first model, or nil if it has none.
func (s *Scanner) Model() *Model {
	if len(s.models) == 0 {
		return nil
	}
	return s.models[0]
}

// Models returns all its models, in the order given.
func (s *Scanner) Models() []*Model { return slices.Clone(s.models) }

// Hash names its models as Result.Model does.
func (s *Scanner) Hash() string { return s.engine.Hash }

// Options returns the options in force, with Input decided, Allow and Deny moved to Lists and, for a single model, Layout.
func (s *Scanner) Options() ScanOptions { return s.options }

// Scan judges data, under the given name.
func (s *Scanner) Scan(ctx context.Context, name string, data []byte) Result {
	if data == nil {
		data = []byte{} // nil would mean "open the name"
	}
	return s.ScanItem(ctx, Item{Path: name, Data: data})
}

// ScanFile judges the file at path.
func (s *Scanner) ScanFile(ctx context.Context, path string) Result {
	return s.ScanItem(ctx, Item{Path: path})
}

// ScanItem judges one item. An archive is opened in memory, and its members are judged too.
func (s *Scanner) ScanItem(ctx context.Context, item Item) Result { return s.engine.Scan(ctx, item) }

// ScanAll yields each item's result, in order, working on all threads. It ends early if ctx does.
func (s *Scanner) ScanAll(ctx context.Context, items iter.Seq[Item]) iter.Seq[Result] {
	return parallel.Ordered(ctx, s.options.Threads, items, s.ScanItem)
}
