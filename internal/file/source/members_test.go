package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var (
	one = file{"one.exe", program(1, 3000)}
	two = file{"two.exe", program(2, 9000)}
)

// drawTree draws a file that may be an archive of such files, and the paths that reading it must give.
func drawTree(t *rapid.T, path string, depth int) (data []byte, paths []string) {
	kind := rapid.IntRange(0, 4).Draw(t, "kind")
	if kind == 0 || depth == 3 {
		return program(1, rapid.SampledFrom([]int{0, 1, 4095, 4096, 4097, 70_000}).Draw(t, "size")), []string{path}
	}
	var files []file
	for i := range rapid.IntRange(1, 3).Draw(t, "members") {
		name := fmt.Sprint("m", i)
		data, inner := drawTree(t, path+"!/"+name, depth+1)
		files, paths = append(files, file{name, data}), append(paths, inner...)
	}
	data = [][]byte{zipOf(files...), zipBy(zip.Store, files...), tarOf(files...), gzipOf(tarOf(files...))}[kind-1]
	return data, append(paths, path)
}

func TestNestedArchivesComeInPostOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		data, want := drawTree(rt, "a", 0)
		var got []string
		for _, s := range readAll(t, Reader{Archives: true}, Item{Path: "a", Stream: bytes.NewReader(data)}) {
			if s.Err != nil || s.OwnBytes || s.Depth != strings.Count(s.Path, "!/") {
				rt.Fatalf("%s: depth %d, OwnBytes %v, error %v", s.Path, s.Depth, s.OwnBytes, s.Err)
			}
			if !s.Archive && !bytes.Equal(s.Data, program(1, int(s.Size))) {
				rt.Fatalf("%s has wrong content", s.Path)
			}
			got = append(got, s.Path)
		}
		if !slices.Equal(got, want) {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLookalikesArePlain(t *testing.T) {
	for name, data := range map[string][]byte{
		"zip magic":       slices.Concat([]byte("PK\x03\x04"), one.data),
		"zip end inside":  slices.Concat(one.data, []byte("PK\x05\x06"), two.data),
		"empty zip after": slices.Concat(one.data, zipOf()),
		"7z magic inside": slices.Concat(one.data, []byte("7z\xbc\xaf\x27\x1c\x00\x04"), two.data),
		"gzip magic":      slices.Concat([]byte("\x1f\x8b"), one.data),
		"tar magic":       slices.Concat(one.data[:257], []byte("ustar\x0000"), two.data),
		"zeros":           make([]byte, 10240),
	} {
		members, whole := unpack(t, data)
		if len(members) > 0 || whole.Archive || whole.Err != nil || !bytes.Equal(whole.Data, data) {
			t.Errorf("%s: %d members, Archive %v, error %v", name, len(members), whole.Archive, whole.Err)
		}
	}
}

func addRaw(w *zip.Writer, h zip.FileHeader, stored []byte) {
	must(must(w.CreateRaw(&h)).Write(stored))
}

func storedHeader(f file) zip.FileHeader {
	size := uint64(len(f.data))
	return zip.FileHeader{Name: f.name, CRC32: crc32.ChecksumIEEE(f.data), CompressedSize64: size, UncompressedSize64: size}
}

func TestOwnBytes(t *testing.T) {
	gz := gzipOf(one.data)
	deflated := gz[10 : len(gz)-8]
	for name, data := range map[string][]byte{
		"program before zip": slices.Concat(two.data, zipOf(one)),
		"byte after zip":     append(zipOf(one), 'x'),
		"program after tar":  slices.Concat(tarOf(one), two.data),
		"program after gzip": slices.Concat(gz, two.data),
		"program after tgz":  slices.Concat(gzipOf(tarOf(one)), two.data),
		"script as tar name": tarOf(file{"#!/bin/sh\necho hello\nexit\n", one.data}),
		"apk":                zipOf(file{"AndroidManifest.xml", one.data}),
		"jar":                zipOf(file{"a/Main.class", one.data}),
		"office":             zipOf(file{"[Content_Types].xml", one.data}),
		"zip comment": zipWith(func(w *zip.Writer) {
			addRaw(w, storedHeader(one), one.data)
			check(w.SetComment(string(two.data)))
		}),
		"zip extra field": zipWith(func(w *zip.Writer) {
			h := storedHeader(one)
			h.Extra = two.data
			addRaw(w, h, one.data)
		}),
		"after the deflate stream": zipWith(func(w *zip.Writer) {
			h := storedHeader(one)
			h.Method, h.CompressedSize64 = zip.Deflate, uint64(len(deflated)+len(two.data))
			addRaw(w, h, slices.Concat(deflated, two.data))
		}),
	} {
		t.Run(name, func(t *testing.T) {
			members, whole := unpack(t, data)
			expectArchive(t, whole, true, nil)
			if len(members) != 1 || !bytes.Equal(members[0].Data, one.data) || !bytes.Equal(whole.Data, data) {
				t.Errorf("got %d members, or wrong content", len(members))
			}
		})
	}
	_, whole := unpack(t, zipOf())
	expectArchive(t, whole, true, nil)
}

func TestDamagedArchiveKeepsItsBytes(t *testing.T) {
	nested := zipBy(zip.Store, two, file{"inner.zip", zipOf(one)}, two)
	for name, data := range map[string][]byte{
		"cut zip":         zipOf(one, two)[:1000],
		"cut after a zip": nested[:len(nested)-len(two.data)],
		"zip header":      slices.Concat(zipOf(one)[:37], two.data),
		"7z header":       slices.Concat([]byte("7z\xbc\xaf\x27\x1c\x00\x04"), two.data),
		"tar header":      slices.Concat(tarOf(file{"x", nil})[:512], two.data),
		"cut tar":         tarOf(one, two)[:6000],
		"cut tgz":         gzipOf(tarOf(one, two))[:3000],
	} {
		t.Run(name, func(t *testing.T) {
			_, whole := unpack(t, data)
			expectArchive(t, whole, true, unwrap.ErrDamaged)
			if !bytes.Equal(whole.Data, data) {
				t.Error("its own bytes are gone")
			}
		})
	}
	members, whole := unpack(t, slices.Concat(gzipOf(nil)[:10], two.data))
	expectArchive(t, whole, true, nil)
	expectError(t, members[0], unwrap.ErrDamaged)
}

func TestZipZstd(t *testing.T) {
	members, _ := unpack(t, zipWith(func(w *zip.Writer) {
		w.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor())
		for _, f := range []file{one, two} {
			must(must(w.CreateHeader(&zip.FileHeader{Name: f.name, Method: zstd.ZipMethodWinZip})).Write(f.data))
		}
	}))
	expectMembers(t, members, one, two)
}

func TestBadZipMemberLeavesTheOthers(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*zip.FileHeader)
		want  error
	}{
		"too large": {func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 63 }, ErrTooLarge},
		"shorter":   {func(h *zip.FileHeader) { h.UncompressedSize64 = MaxFileSize }, unwrap.ErrDamaged},
		"longer":    {func(h *zip.FileHeader) { h.UncompressedSize64, h.CRC32 = 0, 0 }, unwrap.ErrDamaged},
		"checksum":  {func(h *zip.FileHeader) { h.CRC32++ }, unwrap.ErrDamaged},
		"method":    {func(h *zip.FileHeader) { h.Method = 6 }, unwrap.ErrUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			members, _ := unpack(t, zipWith(func(w *zip.Writer) {
				h := storedHeader(one)
				c.spoil(&h)
				addRaw(w, h, one.data)
				addRaw(w, storedHeader(two), two.data)
			}))
			expectError(t, members[0], c.want)
			expectMembers(t, members[1:], two)
		})
	}
}

func TestDepthLimit(t *testing.T) {
	data := one.data
	for level := 1; level <= archive.MaxDepth+1; level++ {
		data = [][]byte{gzipOf(data), tarOf(file{"x", data}), zipOf(file{"x", data})}[level%3]
		members, _ := unpack(t, data)
		if deepest := members[0]; level <= archive.MaxDepth && !bytes.Equal(deepest.Data, one.data) {
			t.Errorf("%d levels: %v", level, deepest.Err)
		} else if level > archive.MaxDepth {
			expectArchive(t, deepest, false, unwrap.ErrLimit)
		}
	}
}

func emptyFiles(n int) []file {
	files := make([]file, n)
	for i := range files {
		files[i].name = fmt.Sprint(i)
	}
	return files
}

func TestMemberLimitSpansNestedArchives(t *testing.T) {
	half := zipBy(zip.Store, emptyFiles(archive.MaxMembers/2-1)...)
	members, whole := unpack(t, zipBy(zip.Store, file{"x", half}, file{"y", half}))
	if len(members) != archive.MaxMembers || slices.ContainsFunc(members, func(s Sample) bool { return s.Err != nil }) {
		t.Errorf("at the limit: %d members, or an error", len(members))
	}
	expectArchive(t, whole, false, nil)

	members, _ = unpack(t, zipBy(zip.Store, file{"x", half}, file{"y", half}, one))
	expectArchive(t, members[len(members)-2], false, unwrap.ErrLimit)
	expectMembers(t, members[len(members)-1:], one)
}

func TestLongPathsCannotFillMemory(t *testing.T) {
	data := zipBy(zip.Store, emptyFiles(10_000)...)
	for range archive.MaxDepth - 1 {
		data = zipBy(zip.Store, file{strings.Repeat("n", 4000), data})
	}
	members, _ := unpack(t, data)
	if len(members) > 5000 {
		t.Errorf("%d members with paths of 28 KB", len(members))
	}
	expectArchive(t, members[len(members)-archive.MaxDepth+1], false, unwrap.ErrLimit)
}

func TestHugeZipDirectoryIsNotLoaded(t *testing.T) {
	data := zipBy(zip.Store, file{"x/", nil})
	start, end := bytes.Index(data, []byte("PK\x01\x02")), len(data)-22
	data = slices.Concat(data[:start], bytes.Repeat(data[start:end], 1<<18+1), data[end:])
	binary.LittleEndian.PutUint32(data[len(data)-10:], uint32(len(data)-22-start))
	_, whole := unpack(t, data)
	expectArchive(t, whole, false, unwrap.ErrLimit)
}

func TestClaimedExpansionIsRefusedAtOnce(t *testing.T) {
	members, whole := unpack(t, zipWith(func(w *zip.Writer) {
		for range 9 {
			addRaw(w, zip.FileHeader{Name: "x", UncompressedSize64: MaxFileSize}, nil)
		}
	}))
	expectMembers(t, members)
	expectArchive(t, whole, false, unwrap.ErrLimit)

	var header bytes.Buffer
	check(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "x", Size: 20 << 30}))
	members, whole = unpack(t, gzipOf(header.Bytes()))
	expectError(t, members[0], ErrTooLarge)
	expectArchive(t, whole, false, unwrap.ErrLimit)
}

func TestGzipBombIsMeasuredNotHeld(t *testing.T) {
	bomb := bytes.Repeat(gzipOf(make([]byte, 8<<20)), MaxFileSize>>23+1)
	// With the rest of the budget taken, asking for more than its share would wait for ever.
	r := Reader{Archives: true, Budget: NewBudget(64<<20 + 1)}
	check(r.Budget.acquire(t.Context(), request{bytes: 1}))
	r.Read(t.Context(), Item{Path: "a", Data: bomb}, func(s *Sample) {
		if s.Depth == 1 {
			expectError(t, *s, ErrTooLarge)
		} else {
			expectArchive(t, *s, false, nil)
		}
	})
}

func TestLargeArchiveIsNotHeldWithItsMembers(t *testing.T) {
	large := file{"large", make([]byte, maxPooled)}
	path := filepath.Join(writeFiles(t.TempDir(), file{"a", zipBy(zip.Store, large, one)}), "a")
	r := Reader{Archives: true, Keep: 100, Budget: NewBudget(1 << 30)}
	var used []int64
	r.Read(t.Context(), Item{Path: path}, func(s *Sample) {
		if used = append(used, r.Budget.used); s.Err != nil || len(s.Data) > len(one.data) {
			t.Errorf("%s: %d bytes, error %v", s.Path, len(s.Data), s.Err)
		}
		s.Release()
	})
	if len(used) != 3 || used[1] > 1<<20 || used[2] > 1<<20 {
		t.Errorf("bytes in flight at each visit: %v", used)
	}
}

func TestCancelStopsAnArchive(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var errs []error
	(&Reader{Archives: true}).Read(ctx, Item{Data: zipOf(one, two, one)}, func(s *Sample) {
		cancel()
		errs = append(errs, s.Err)
	})
	if len(errs) != 2 || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("got %v", errs)
	}
}

func FuzzRead(f *testing.F) {
	small := file{"x", program(1, 100)}
	encrypted := func(method uint16, extra string) []byte {
		return zipWith(func(w *zip.Writer) {
			h := storedHeader(small)
			h.Flags, h.Method, h.Extra = 1, method, []byte(extra)
			addRaw(w, h, small.data)
		})
	}
	for _, seed := range [][]byte{
		zipOf(small, file{"y", zipOf(small)}), tarOf(small), gzipOf(small.data), gzipOf(tarOf(small)),
		encrypted(zip.Store, ""), encrypted(99, "\x01\x99\x07\x00\x02\x00AE\x03\x08\x00"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members, whole := unpack(t, data)
		if !bytes.Equal(whole.Data, data) {
			t.Fatalf("its own bytes are gone: %v", whole.Err)
		}
		if !whole.Archive && (len(members) > 0 || whole.Err != nil) {
			t.Fatalf("a plain sample with %d members and error %v", len(members), whole.Err)
		}
		if whole.Archive && len(members) == 0 && whole.Err == nil && !whole.OwnBytes {
			t.Fatal("nothing of it would be judged")
		}
	})
}

func TestAMemberCanReserveWhileItsArchiveHoldsTheBudget(t *testing.T) {
	reader := Reader{Budget: NewBudget(1 << 20), Archives: true}
	visits := 0
	reader.Read(t.Context(), Item{Stream: bytes.NewReader(zipOf(one, file{"inner.zip", zipOf(two)}))}, func(s *Sample) {
		defer s.Release()
		check(s.Reserve(t.Context(), 2<<20))
		visits++
	})
	if visits != 4 {
		t.Errorf("%d samples", visits)
	}
}
