package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"time"
)

func TestEveryKindOfItemGivesTheSameSample(t *testing.T) {
	all := program(1, 2*maxPooled+5)
	for _, size := range []int{0, 100, 4096, firstGuess, 200_000, maxPooled, len(all), -200_000, -len(all) + 1} {
		data, isProgram := all[:max(size, 0)], size > 0
		if size < 0 { // the end, which is no program
			data, size = all[len(all)+size:], -size
		}
		dir := writeFiles(t.TempDir(), file{"x", data})
		open, root := must(os.Open(filepath.Join(dir, "x"))), must(os.OpenRoot(dir))
		sum := sha256.Sum256(data)
		for _, r := range []Reader{{}, {Hash: true, Archives: true}, {Keep: 100}, {Keep: 100, Hash: true}, {Keep: 100, Archives: true}} {
			want := Sample{Data: data}
			if r.Keep > 0 && !isProgram {
				want.Data = data[:min(size, 100)]
			}
			if r.Hash {
				want.SHA256 = sum
			}
			for kind, item := range map[string]Item{
				"path": {Path: open.Name()}, "root": {Path: "x", Root: root}, "file": {File: open},
				"data": {Data: data}, "stream": {Stream: iotest.DataErrReader(bytes.NewReader(data))},
			} {
				s := readAll(t, r, item)[0]
				if s.Err != nil || s.Size != int64(size) || !bytes.Equal(s.Data, want.Data) || s.SHA256 != want.SHA256 {
					t.Errorf("%d bytes by %s with %+v: size %d, kept %d, error %v", size, kind, r, s.Size, len(s.Data), s.Err)
				}
			}
		}
		check(errors.Join(open.Close(), root.Close()))
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestUnreadableItems(t *testing.T) {
	dir := writeFiles(t.TempDir(), file{"huge", nil}, file{"in/x", nil})
	check(os.Truncate(filepath.Join(dir, "huge"), MaxFileSize+1))
	read := func(item Item) Sample { return readAll(t, Reader{Keep: 10}, item)[0] }
	expectError(t, read(Item{Path: filepath.Join(dir, "huge")}), ErrTooLarge)
	expectError(t, read(Item{Stream: endless{}}), ErrTooLarge)
	expectError(t, read(Item{Path: filepath.Join(dir, "absent")}), fs.ErrNotExist)
	expectError(t, read(Item{Err: fs.ErrPermission}), fs.ErrPermission)
	cutOff := io.MultiReader(bytes.NewReader(one.data), iotest.ErrReader(io.ErrUnexpectedEOF))
	expectError(t, read(Item{Stream: cutOff}), io.ErrUnexpectedEOF)

	root := must(os.OpenRoot(filepath.Join(dir, "in")))
	defer root.Close()
	if s := read(Item{Path: "../huge", Root: root}); s.Err == nil || s.Size != 0 {
		t.Error("a path left its root")
	}
}

func TestFileChangedWhileRead(t *testing.T) {
	data := tarOf(one, file{"large", make([]byte, maxPooled)})
	for name, size := range map[string]int{"cut": 100_000, "rewritten": len(data), "grown": len(data) + 1} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(writeFiles(t.TempDir(), file{"a", data}), "a")
			check(os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))) // a file system's clock may be coarse
			var last Sample
			(&Reader{Archives: true, Keep: 10}).Read(t.Context(), Item{Path: path}, func(s *Sample) {
				if last = *s; s.Depth > 0 {
					check(os.WriteFile(path, append(data, 0)[:size], 0o600))
				}
				s.Release()
			})
			expectError(t, last, errChanged)
		})
	}
}

func TestCancelEndsAnIdlePipe(t *testing.T) {
	out, in, err := os.Pipe()
	check(err)
	defer out.Close()
	defer in.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		must(in.Write(make([]byte, 1<<20))) // returns only once Read is under way
		cancel()
	}()
	new(Reader).Read(ctx, Item{Stream: out}, func(s *Sample) { expectError(t, *s, context.Canceled) })
}

func BenchmarkRead(b *testing.B) {
	var files []file
	for i := range uint64(20) {
		files = append(files, file{"x", program(i, 200_000)})
	}
	for name, data := range map[string][]byte{
		"4KB": program(1, 4000), "200KB": files[0].data, "zip": zipOf(files...), "tgz": gzipOf(tarOf(files...)),
	} {
		b.Run(name, func(b *testing.B) {
			item := Item{Path: filepath.Join(writeFiles(b.TempDir(), file{"a", data}), "a")}
			r := Reader{Budget: NewBudget(1 << 30), Hash: true, Archives: true}
			b.ReportAllocs()
			for b.Loop() {
				r.Read(b.Context(), item, (*Sample).Release)
			}
		})
	}
}
