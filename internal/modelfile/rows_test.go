package modelfile

import (
	"bytes"
	"context"
	"io"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
)

// withRows returns a model of two samples that has rows, and its corpus.
var withRows = sync.OnceValues(func() (*Model, *corpus.Corpus) {
	ctx, recipe := context.Background(), must(fit.ParseRecipe("gabor-nb"))
	load := corpus.LoadOptions{Features: recipe.Features, Thumbnails: true, Samples: []corpus.Sample{
		{Item: source.Item{Path: "a", Data: specimen.New("Alpha", 1)}, Label: "Alpha", Group: "g", Date: time.Unix(1e9, 5).UTC()},
		{Item: source.Item{Path: "b", Data: []byte("tiny")}, Label: "benign"},
	}}
	c, o := must(corpus.Load(ctx, "", load)), fit.Options{MaxFPR: 0.01}
	return must(New(c, must(recipe.NewFitter(c, o, "", 0).FitModel(ctx, c.All())), 1<<60)), c
})

// TestRowsKeepEachRecord fails if a record gains a field that the rows do not keep.
func TestRowsKeepEachRecord(t *testing.T) {
	m, c := withRows()
	got, seed, err := m.Rows()
	want := slices.Clone(c.Entries)
	for i, e := range want {
		sample := corpus.Sample{Item: source.Item{Path: e.Name}, Name: e.Name, Label: e.Label, Group: e.Group, Date: e.Date}
		e.Warnings, e.ShowsProgram, e.Values = nil, false, must(c.Rows(c.Features)(nil, i)) // fitting uses neither of the first two
		want[i] = corpus.Entry{Sample: sample, Record: e.Record}
	}
	if err != nil || seed != 1<<60 || !reflect.DeepEqual(got.Entries, want) {
		t.Errorf("got %+v, %d, %v", got, seed, err)
	}
}

func TestAScanCopyKeepsTheHashOnlyIfItIsWhole(t *testing.T) {
	m, _ := withRows()
	sent := must(m.ScanCopy())
	copied := must(Parse(sent))
	if _, _, err := copied.Rows(); err == nil || copied.Info().Hash != m.Info().Hash {
		t.Errorf("got %s, %v", copied.Info().Hash, err)
	}
	if _, err := copied.WriteTo(io.Discard); err == nil {
		t.Error("it was saved without its rows")
	}
	rapid.Check(t, func(t *rapid.T) {
		changed := slices.Clone(sent)
		changed[rapid.IntRange(0, len(sent)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "flip")
		if other, err := Parse(changed); err == nil {
			if thumbnails, err := other.Thumbnails(); err == nil && !reflect.DeepEqual([]any{other.Info(), other.Trained.Scorer, other.Trained.Rules, other.Trained.Index, thumbnails}, []any{m.Info(), m.Trained.Scorer, m.Trained.Rules, m.Trained.Index, must(m.Thumbnails())}) {
				t.Fatal("a damaged block was read")
			}
		}
	})
}

// FuzzRows tries its input as the rows, before and after they are compressed, and as a scan copy.
func FuzzRows(f *testing.F) {
	m, _ := withRows()
	rows, encoder := must(m.read(rowsBlock))[8:], must(zstd.NewWriter(nil))
	f.Add(rows)
	f.Add(must(io.ReadAll(must(zstd.NewReader(bytes.NewReader(rows))))))
	f.Add(must(m.ScanCopy()))
	f.Fuzz(func(_ *testing.T, data []byte) {
		_, _ = m.decodeRows(data)
		_, _ = m.decodeRows(encoder.EncodeAll(data, nil))
		_, _ = Parse(data)
	})
}
