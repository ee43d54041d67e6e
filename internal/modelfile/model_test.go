package modelfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/specimen"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// small returns the file of a model of four samples.
var small = sync.OnceValue(func() []byte {
	ctx, recipe := context.Background(), must(fit.ParseRecipe("gabor-nb"))
	load := corpus.LoadOptions{Features: recipe.Features, Thumbnails: true}
	for i, label := range []string{"Alpha", "Alpha", "benign", "benign"} {
		item := source.Item{Path: fmt.Sprint("/secret/", i), Data: specimen.New(label, uint64(i))}
		load.Samples = append(load.Samples, corpus.Sample{Item: item, Label: label})
	}
	c, o := must(corpus.Load(ctx, "", load)), fit.Options{MaxFPR: 0.01}
	var file bytes.Buffer
	must(must(encode(c, must(recipe.NewFitter(c, o, "", 0).FitModel(ctx, c.All())))).WriteTo(&file))
	return file.Bytes()
})

var released = filepath.Join("..", "..", "cmd", "malgrain", "testdata", "stored", "1", "glcm-nb.mg")

func open(file []byte) (*Model, error) { return Open(bytes.NewReader(file), int64(len(file))) }

// edited returns the small model with one block changed, and checksums to match.
func edited(name string, edit func([]byte) []byte) []byte {
	file := must(openBlocks(io.NewSectionReader(bytes.NewReader(small()), 0, int64(len(small())))))
	blocks := slices.Clone(file.blocks)
	for i, b := range blocks {
		content := must(file.read(b.Name))
		if b.Name == name {
			content = edit(content)
		}
		blocks[i] = blockOf(b.Name, content)
	}
	written := must(writeBlocks(blocks))
	return must(io.ReadAll(io.NewSectionReader(written, 0, written.Size())))
}

func TestAModelsHashIsThatOfItsFile(t *testing.T) {
	for _, file := range [][]byte{small(), must(os.ReadFile(released))} {
		if got, want := must(open(file)).Info().Hash, fmt.Sprintf("%x", sha256.Sum256(file)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAModelDoesNotTellWhereItsSamplesLay(t *testing.T) {
	if bytes.Contains(small(), []byte("secret")) {
		t.Error("the model holds its samples' folder")
	}
}

func TestAnyDamageIsNoticed(t *testing.T) {
	files := [][]byte{small(), must(os.ReadFile(released))}
	rapid.Check(t, func(t *rapid.T) {
		whole := files[rapid.IntRange(0, 1).Draw(t, "file")]
		at := rapid.IntRange(0, len(whole)-1).Draw(t, "at")
		if rapid.Bool().Draw(t, "from the end") {
			at = len(whole) - 1 - at
		}
		changed := slices.Clone(whole)
		changed[at] ^= rapid.ByteMin(1).Draw(t, "flip")
		for _, damaged := range [][]byte{changed, whole[:at], whole[at+1:]} {
			m, err := open(damaged)
			if err != nil {
				continue
			}
			if _, err := m.Thumbnails(); err == nil {
				t.Fatal("a damaged block was read")
			}
			if _, err := m.WriteTo(io.Discard); err == nil {
				t.Fatal("a damaged model was copied")
			}
		}
	})
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.bytes += len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestOpenReadsOnlyWhatAScanNeeds(t *testing.T) {
	file := edited(thumbnailsBlock, func([]byte) []byte { return make([]byte, 1<<20) })
	counted := &countingReader{ReaderAt: bytes.NewReader(file)}
	if must(Open(counted, int64(len(file)))); counted.bytes > len(small()) {
		t.Errorf("it read %d bytes", counted.bytes)
	}
}

func TestALoadedModelOutlivesItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	must(0, os.WriteFile(path, small(), 0o666))
	m := must(Load(path))
	must(0, os.Remove(path))
	if thumbnails, err := m.Thumbnails(); err != nil || len(thumbnails) != 4 {
		t.Errorf("%d thumbnails, %v", len(thumbnails), err)
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	newer := slices.Clone(small())
	newer[len(magic)]++
	for wanted, content := range map[string][]byte{
		"not a malgrain model": []byte("path,label\n"),
		"checksum":             small()[:len(small())/2],
		"upgrade malgrain":     newer,
		"version 9 of signature": edited(headerBlock, func(header []byte) []byte {
			return bytes.Replace(header, []byte(`"signature":1`), []byte(`"signature":9`), 1)
		}),
		"do not add up": edited(signaturesBlock, func(all []byte) []byte { return all[1:] }),
	} {
		path := filepath.Join(t.TempDir(), "model")
		must(0, os.WriteFile(path, content, 0o666))
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("got %v, want %q", err, wanted)
		}
	}
	if _, err := Load(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a malgrain model") {
		t.Errorf("a folder gives %v", err)
	}
}

// FuzzOpen tries its input as each block, as a whole file, and as the body of a file of format 1.
func FuzzOpen(f *testing.F) {
	names := []string{headerBlock, classifierBlock, signaturesBlock, samplesBlock, thumbnailsBlock}
	for i, name := range names {
		f.Add(uint8(i), must(must(open(small())).read(name)))
	}
	old := must(os.ReadFile(released))
	f.Add(uint8(len(names)), small())
	f.Add(uint8(len(names)+1), old[:len(old)-sha256.Size])
	f.Fuzz(func(_ *testing.T, part uint8, data []byte) {
		if sum := sha256.Sum256(data); int(part) > len(names) {
			data = slices.Concat(data, sum[:])
		} else if int(part) < len(names) {
			data = edited(names[part], func([]byte) []byte { return data })
		}
		if m, err := open(data); err == nil {
			m.Trained.Assess(make([]float32, m.Trained.Descriptors.Len()), new(describe.Record))
			_, _ = m.Thumbnails()
		}
	})
}

func TestCellsThatDoNotFitTheSignaturesAreRefused(t *testing.T) {
	_, err := open(edited(cellsBlock, func([]byte) []byte { return []byte{1, 0, 0, 0, 7, 0, 0, 0, 0} }))
	if err == nil || !strings.Contains(err.Error(), "cannot be used") {
		t.Errorf("got %v", err)
	}
}
