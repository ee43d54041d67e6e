package testwrap

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"maps"
	"slices"
)

// check is for steps that fail only if a test is wrong.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// ZipWith returns the zip that fill writes.
func ZipWith(fill func(*zip.Writer)) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	fill(w)
	check(w.Close())
	return data.Bytes()
}

// ZipOf deflates the files in the order of their names.
func ZipOf(files Files) []byte {
	return ZipWith(func(w *zip.Writer) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			must(must(w.Create(name)).Write(files[name]))
		}
	})
}

// AddRaw adds an entry that has stored for its data, and the size and the CRC of content.
func AddRaw(w *zip.Writer, header zip.FileHeader, content, stored []byte) {
	header.CRC32 = crc32.ChecksumIEEE(content)
	header.CompressedSize64 = uint64(len(stored))
	header.UncompressedSize64 = uint64(len(content))
	must(must(w.CreateRaw(&header)).Write(stored))
}

// ZipOfRaw returns a zip of one entry, as AddRaw writes it.
func ZipOfRaw(header zip.FileHeader, content, stored []byte) []byte {
	return ZipWith(func(w *zip.Writer) { AddRaw(w, header, content, stored) })
}

// TarOf stores the files in the order of their names.
func TarOf(files Files) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		must(w.Write(files[name]))
	}
	check(w.Close())
	return data.Bytes()
}

// GzipOf compresses content, with no name in the header.
func GzipOf(content []byte) []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	must(w.Write(content))
	check(w.Close())
	return data.Bytes()
}

// Deflated returns content as a bare stream of DEFLATE.
func Deflated(content []byte) []byte {
	const header, trailer = 10, 8
	packed := GzipOf(content)
	return packed[header : len(packed)-trailer]
}
