package sevenzip

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// appendNumber writes an integer in the longest form.
func appendNumber(b []byte, n int64) []byte { return le.AppendUint64(append(b, 0xff), uint64(n)) }

// soleHeader writes the header of an archive that holds one block, as one nameless file.
func soleHeader(packedSize int, wiring []byte, coders ...coder) []byte {
	h := appendNumber([]byte{idHeader, idMainStreams, idPackInfo, 0, 1, idSize}, int64(packedSize))
	h = append(h, idEnd, idUnpackInfo, idFolder, 1, 0, byte(len(coders)))
	for _, k := range coders {
		flags := byte(len(k.method)) | coderIsComplex
		if len(k.properties) > 0 {
			flags |= coderHasProperties
		}
		h = append(append(append(h, flags), k.method...), 1, 1)
		if len(k.properties) > 0 {
			h = append(appendNumber(h, int64(len(k.properties))), k.properties...)
		}
	}
	h = append(append(h, wiring...), idUnpackSize)
	for _, k := range coders {
		h = appendNumber(h, k.size)
	}
	return append(h, idEnd, idEnd, idFiles, 1, idEnd, idEnd)
}

// appendStartHeader writes the start of an archive in which header follows packedSize bytes.
func appendStartHeader(b []byte, packedSize int64, header []byte) []byte {
	const minorVersion = 4
	location := le.AppendUint64(le.AppendUint64(nil, uint64(packedSize)), uint64(len(header)))
	location = le.AppendUint32(location, crc32.ChecksumIEEE(header))
	b = append(append(b, magic...), minorVersion)
	return append(le.AppendUint32(b, crc32.ChecksumIEEE(location)), location...)
}

func sevenZipOf(packed, header []byte) []byte {
	return slices.Concat(appendStartHeader(nil, int64(len(packed)), header), packed, header)
}

// oneBlock returns an archive of one file, which k makes from 16 zeros.
func oneBlock(k coder) []byte {
	return sevenZipOf(make([]byte, 16), soleHeader(16, nil, k))
}

// extracted returns an archive that was read, with its errors and its members'. A reservation past maxMemory is refused.
func extracted(data []byte, maxMemory int64) (*archive.Archive, error) {
	s := &archive.Session{Context: context.Background(), Reserve: func(bytes int64) (func(), error) {
		if bytes > maxMemory {
			return nil, io.ErrShortBuffer
		}
		return func() {}, nil
	}}
	s.IsProgramOrArchive = func(data []byte) bool { return bytes.Contains(data, []byte("a program")) }
	var errs []error
	a := &archive.Archive{Session: s, Content: archive.InMemory(data)}
	a.Visit = func(m archive.Member) {
		errs = append(errs, m.Extract(func(r io.Reader) error {
			_, err := io.Copy(io.Discard, io.LimitReader(r, maxMemory))
			return err
		}))
	}
	err := readSevenZip(a)
	return a, errors.Join(append(errs, err)...)
}

func TestSevenZipClaims(t *testing.T) {
	dictionary := func(size uint32) []byte { return le.AppendUint32([]byte{0x5d}, size) }
	hugeHeader := soleHeader(16, nil, coder{method: coderCopy, size: 1 << 30})
	wired := func(pairs ...byte) []byte {
		k := coder{method: coderCopy, size: 16}
		return sevenZipOf(make([]byte, 16), soleHeader(16, pairs, k, k, k))
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"honest":             {oneBlock(coder{method: "\x00", size: 16}), nil},
		"LZMA at the limit":  {oneBlock(coder{method: coderLZMA, properties: dictionary(archive.MaxDictionary), size: 1}), nil},
		"LZMA dictionary":    {oneBlock(coder{method: coderLZMA, properties: dictionary(archive.MaxDictionary + 1), size: 1}), archive.ErrDictionary},
		"LZMA2 at the limit": {oneBlock(coder{method: coderLZMA2, properties: []byte{36}, size: 1}), archive.ErrTruncated},
		"LZMA2 dictionary":   {oneBlock(coder{method: coderLZMA2, properties: []byte{37}, size: 1}), archive.ErrDictionary},
		"PPMd memory":        {oneBlock(coder{method: coderPPMd, properties: dictionary(1 << 31), size: 1}), archive.ErrDictionary},
		"unknown method":     {oneBlock(coder{method: "\x7f", size: 1}), archive.ErrUnsupported},
		"no properties":      {oneBlock(coder{method: coderLZMA, size: 1}), errBadHeader},
		"too few inputs":     {oneBlock(coder{method: coderBCJ2, size: 1}), errBadHeader},
		"a chain":            {wired(1, 0, 2, 1), nil},
		"a loop":             {wired(0, 1, 1, 0), errBadHeader},
		"an output twice":    {wired(1, 0, 2, 0), errBadHeader},
		"no checksum":        {oneBlock(coder{method: coderAES, properties: []byte{1}, size: 1}), archive.ErrUnsupported},
		"member size":        {oneBlock(coder{method: "\x00", size: archive.MaxFileSize + 1}), archive.ErrTooLarge},
		"expansion":          {oneBlock(coder{method: "\x00", size: archive.MaxExpansion + 1}), archive.ErrExpansion},
		"file count":         {sevenZipOf(nil, appendNumber([]byte{idHeader, idFiles}, 1<<32-1)), archive.ErrEntries},
		"count without data": {sevenZipOf(nil, appendNumber([]byte{idHeader, idFiles}, archive.MaxEntries)), errBadHeader},
		"header size":        {sevenZipOf(make([]byte, 16), append([]byte{idEncodedHeader}, hugeHeader[2:]...)), archive.ErrIndexSize},
	} {
		if _, err := extracted(c.data, 1<<20); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestBytesThatNoDecoderNeedsAreGaps(t *testing.T) {
	const text = "\x01\x00\x03text\x00" // in LZMA2
	stream := func(size int64) coder { return coder{method: coderLZMA2, properties: []byte{0}, size: size} }
	longer := append([]byte(text), make([]byte, 100)...)
	copied := coder{method: coderCopy, size: int64(len(longer))}
	for name, c := range map[string]struct {
		packed, wiring []byte
		coders         []coder
		want           int64
	}{
		"none":                 {[]byte(text), nil, []coder{stream(4)}, 0},
		"after the stream":     {longer, nil, []coder{stream(4)}, 100},
		"past the stated size": {[]byte(text), nil, []coder{stream(3)}, int64(len(text))},
		"between two coders":   {longer, []byte{1, 0}, []coder{copied, stream(4)}, int64(len(longer))},
	} {
		a, err := extracted(sevenZipOf(c.packed, soleHeader(len(c.packed), c.wiring, c.coders...)), 1<<20)
		var got int64
		for _, gap := range a.Unexplained() {
			got += gap.End - gap.Start
		}
		if err != nil || got != c.want {
			t.Errorf("%s: %d bytes unexplained, want %d (%v)", name, got, c.want, err)
		}
	}
}

func TestKeyStretchingIsBounded(t *testing.T) {
	s := new(archive.Session)
	if _, err := deriveKey(s, archive.KeyRecipe{Power: archive.MaxKeyPower + 1}); !errors.Is(err, errKeyStretching) {
		t.Errorf("one absurd key: %v", err)
	}
	first := archive.KeyRecipe{Password: "p", Salt: "1", Power: 4}
	if _, err := deriveKey(s, first); err != nil {
		t.Fatal(err)
	}
	for power := archive.MaxKeyPower; power >= 4; power-- {
		for s.AdmitKey(archive.KeyRecipe{Password: "p", Power: byte(power)}) { //nolint:revive // it uses up the rounds
		}
	}
	if _, err := deriveKey(s, archive.KeyRecipe{Password: "p", Salt: "2", Power: 4}); !errors.Is(err, errKeyStretching) {
		t.Errorf("one salt too many: %v", err)
	}
	if _, err := deriveKey(s, first); err != nil {
		t.Errorf("a key already derived: %v", err)
	}
}

func TestNumbersOfEveryLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		extra := rapid.IntRange(0, 7).Draw(t, "extra")
		n := rapid.Uint64Range(0, 1<<(7*extra+7)-1).Draw(t, "n")
		first := ^byte(0xff>>extra) | byte(n>>(8*extra))
		c := cursor{rest: le.AppendUint64([]byte{first}, n)[:1+extra]}
		if got := c.number(); got != n || c.err != nil || len(c.rest) > 0 {
			t.Fatalf("got %d, %v", got, c.err)
		}
	})
}

// FuzzSevenZip takes an archive's parts, so that changes to them are not all caught by a checksum.
func FuzzSevenZip(f *testing.F) {
	dir := f.TempDir()
	for name, text := range map[string]string{"a": "\xe8\x00\x00\x00\x00 one, one, one", "b": "two", "empty": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			f.Fatal(err)
		}
	}
	for _, option := range []string{"-mhc=on", "-ms=off", "-mf=BCJ", "-mf=BCJ2", "-mf=Delta:2", "-m0=PPMd", "-m0=Deflate", "-m0=LZMA", "-pinfected"} {
		path := filepath.Join(f.TempDir(), "a.7z")
		if out, err := exec.Command(testenv.Program(f, "7z"), "a", "-mhc=off", option, path, dir).CombinedOutput(); err != nil {
			f.Fatalf("%v\n%s", err, out)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		body, packedSize := data[startHeaderSize:], le.Uint64(data[12:])
		f.Add(body[:packedSize], body[packedSize:])
	}
	f.Fuzz(func(t *testing.T, packed, header []byte) {
		// These run unguarded here, so a panic of our own shows.
		_, _ = parseHeader(header, int64(startHeaderSize+len(packed)))
		_, _ = parseEncodedHeader(header, int64(startHeaderSize+len(packed)))
		_, err := extracted(sevenZipOf(packed, header), 4<<20)
		if !errors.Is(err, io.ErrShortBuffer) && !errors.Is(err, archive.AsDamage(err)) {
			t.Fatalf("an error of no known cause: %v", err)
		}
	})
}

// withLinks returns an archive of one block, with a file and then links of these sizes.
func withLinks(packed []byte, k coder, fileSize int64, linkSizes ...int64) []byte {
	count := byte(1 + len(linkSizes))
	header := soleHeader(len(packed), nil, k)
	header = append(header[:len(header)-5], idSubStreams, idStreamCount, count, idSize)
	for _, size := range append([]int64{fileSize}, linkSizes...)[:count-1] {
		header = appendNumber(header, size)
	}
	attributes := append([]byte{1, 0, 0, 0, 0, 0}, bytes.Repeat([]byte{0, 0, 0, 0xa0}, len(linkSizes))...)
	header = append(header, idEnd, idEnd, idFiles, count, idAttributes, byte(len(attributes)))
	return sevenZipOf(packed, slices.Concat(header, attributes, []byte{idEnd, idEnd}))
}

func TestNothingHidesInOrAfterLinks(t *testing.T) {
	const fileSize, linkSize = 8000, archive.MaxSlack
	text := bytes.Repeat([]byte("x"), fileSize+2*linkSize)
	binary := slices.Concat(text[:fileSize], bytes.Repeat([]byte("x\x00"), linkSize))
	for name, c := range map[string]struct {
		packed      []byte
		isExplained bool
	}{
		"links":          {text, true},
		"data as links":  {binary, false},
		"data after one": {slices.Concat(text, text[:1000]), false},
	} {
		a, err := extracted(withLinks(c.packed, coder{method: coderCopy, size: int64(len(text))}, fileSize, linkSize, linkSize), 1<<20)
		if gaps := a.Unexplained(); err != nil || (len(gaps) == 0) != c.isExplained {
			t.Errorf("%s: gaps %v, error %v", name, gaps, err)
		}
	}
}

func TestNothingHidesInTheHeader(t *testing.T) {
	twoFolders := []byte{idHeader, idFiles, 2, idEmptyStream, 1, 0xc0, idModified, 2 + 16, 1, 0}
	for rest, isExplained := range map[string]bool{
		"two dates here..\x00\x00": true,
		"a program, dated\x00\x00": false,
		"two dates here..\x00\x00" + strings.Repeat("x", archive.MaxSlack+1): false,
	} {
		header := slices.Concat(twoFolders, []byte(rest))
		streams := soleHeader(len(header), nil, coder{method: coderCopy, size: int64(len(header))})[2:]
		plain, encoded := sevenZipOf(nil, header), sevenZipOf(header, append([]byte{idEncodedHeader}, streams...))
		for _, data := range [][]byte{plain, encoded} {
			a, err := extracted(data, 1<<20)
			if err != nil || (len(a.Unexplained()) == 0 && a.Unplaced == 0) != isExplained {
				t.Errorf("%.20q: gaps %v and %d bytes more, error %v", rest, a.Unexplained(), a.Unplaced, err)
			}
		}
	}
}
