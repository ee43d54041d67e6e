package unwrap_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/nsis"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
	"github.com/malgrain/malgrain/internal/file/unwrap/stream"
	"github.com/malgrain/malgrain/internal/file/unwrap/zip"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var le = binary.LittleEndian

// floods are what a file can be filled with to make the search start over and over.
func floods() map[string][]byte {
	header := specimen.Sized("a", 1, 1<<20)[:512]
	manySections := slices.Clone(header)
	at := pe.Parse(header).HeaderAt
	le.PutUint16(manySections[at+6:], 0xffff)
	manySections[at+pe.OptionalOffset] = 0
	return map[string][]byte{
		"MZ": []byte("MZ"), "PE headers": header, "section tables": manySections, "zip magic": []byte(zip.Format.Magic),
		"zip headers":     append([]byte("PK\x03\x04\x14\x00\x08\x00\x08\x00"), make([]byte, 20)...),
		"empty zip files": append([]byte(zip.Format.Magic), make([]byte, 26)...),
		"gzip names":      []byte("\x1f\x8b\x08\x08name"), "bzip2": []byte("BZh91AY&SY"), "Zstandard": []byte(stream.Zstandard.Magic), "tar": []byte("ustar"),
		"RAR": testwrap.RAROf("a", nil)[:20], "CAB": testwrap.Patched(make([]byte, 100), 0, []byte("MSCF"+strings.Repeat("\x00", 12)+"\x54\x00\x00\x00\x00\x00\x00\x00\x03\x01\x02")...), "ISO": []byte("\x01CD001\x01\x00"),
		"compound file": testwrap.Patched(make([]byte, 64), 0, []byte(ole.Format.Magic+strings.Repeat("\x00", 20)+"\xfe\xff\x09")...),
		"NSIS":          []byte("\x00\x00\x00\x00" + nsis.Format.Magic + "\x00\x01\x00\x00\x00\x00\x00\x01"),
	}
}

func flooded(pattern []byte, size int) []byte {
	return append([]byte("x"), bytes.Repeat(pattern, size/len(pattern))...)
}

func TestFloodsCostLinearReading(t *testing.T) {
	const size = 1 << 20
	for name, pattern := range floods() {
		data, s := flooded(pattern, size), testwrap.Unlimited()
		if name == "NSIS" {
			data = slices.Concat(testwrap.SmallTurnip, data)
		}
		s.Wasted = unwrap.ProbeAllowance
		file := &countedFile{SectionReader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
		outcome := unwrap.Open(s, "a", archive.InFile(file, file.Size()), func(archive.Member) {})
		if file.count > 2*unwrap.ProbeShare*size || outcome.Err != nil && !errors.Is(outcome.Err, archive.ErrLimit) {
			t.Errorf("%s: read %d bytes of %d, with error %v", name, file.count, size, outcome.Err)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	random := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	files := map[string][]byte{"program": specimen.Sized("a", 1, 200<<10), "random": random}
	for name, pattern := range floods() {
		files[name] = flooded(pattern, 4<<20)
	}
	for name, data := range files {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				unwrap.Open(testwrap.Unlimited(), "a", archive.InMemory(data), func(archive.Member) {})
			}
		})
	}
}

// The registry's places and ErrNotOpened, with formats that are made up.
func TestWhatAFormatMayDo(t *testing.T) {
	program := specimen.Sized("a", 1, 8<<10)
	emit := func(failure error) func(*archive.Archive) error {
		return func(a *archive.Archive) error {
			a.End = 64
			a.Explain(0, a.End)
			return a.Emit(archive.Member{Name: "x", Unpack: func(archive.Consumer) error { return failure }})
		}
	}
	registered := *unwrap.Formats
	defer func() { *unwrap.Formats = registered }()
	behind := slices.Concat(program, []byte("MSCF"), bytes.Repeat([]byte("data"), 15))
	for name, c := range map[string]struct {
		archive.Format
		data    []byte
		members []string
		want    unwrap.Outcome
	}{
		"packer": {
			archive.Format{Is: pe.Is, Read: emit(nil), Place: archive.WholeProgram, Packer: true}, slices.Concat(program, program),
			[]string{"x", "@0x2000"}, unwrap.Outcome{Archive: true, OwnBytes: true, Packer: true, Format: "F"},
		},
		"altered packer": {
			archive.Format{Is: pe.Is, Read: func(*archive.Archive) error { return archive.ErrNotOpened }, Place: archive.WholeProgram, Packer: true}, program,
			nil, unwrap.Outcome{Packer: true, Format: "F", Unopened: "F"},
		},
		"installer": {
			archive.Format{Magic: "MSCF", Read: emit(nil), Place: archive.InOverlay, Packer: true}, behind,
			[]string{"x"}, unwrap.Outcome{Archive: true, OwnBytes: true, Packer: true, Format: "F"},
		},
		"carved": {archive.Format{Magic: "MSCF", Read: emit(nil)}, behind, []string{"@0x2000"}, unwrap.Outcome{Archive: true, OwnBytes: true}},
		"member not opened": {
			archive.Format{Magic: "MSCF", Read: emit(archive.ErrNotOpened)}, behind[len(program):],
			[]string{"x"}, unwrap.Outcome{Archive: true, OwnBytes: true, Format: "F", Unopened: "F"},
		},
		"only recognised": {archive.Format{Magic: "MSCF", Read: func(*archive.Archive) error { return archive.ErrNotOpened }}, behind[len(program):], nil, unwrap.Outcome{Format: "F", Unopened: "F"}},
	} {
		c.Name = "F"
		*unwrap.Formats = []archive.Format{c.Format}
		var members []string
		got := unwrap.Open(testwrap.Unlimited(), "a", archive.InMemory(c.data), func(m archive.Member) {
			members = append(members, m.Name)
			_ = m.Extract(func(io.Reader) error { return nil })
		})
		if got != c.want || !slices.Equal(members, c.members) {
			t.Errorf("%s: got %q and %+v", name, members, got)
		}
	}
}

func FuzzSearch(f *testing.F) {
	for _, command := range [][]string{{"gzip"}, {"xz", "-0"}, {"bzip2"}, {"zstd"}, {"pigz", "-z"}, {"zip", "-fd"}} {
		cmd := exec.Command(testenv.Program(f, command[0]), command[1:]...)
		cmd.Stdin = bytes.NewReader([]byte("one, one, one"))
		packed, err := cmd.Output()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(packed)
	}
	f.Add(specimen.Sized("a", 1, 1024))
	f.Add([]byte("00401000 00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E ??\r\n00401010 10"))
	f.Add(append([]byte("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00"), slices.Concat(make([]byte, 36), []byte{56, 0, 1}, make([]byte, 70))...))
	f.Fuzz(func(t *testing.T, piece []byte) {
		data := slices.Concat(piece, []byte("x"), piece)
		var names [2][]string
		var outcomes [2]unwrap.Outcome
		for i, content := range []archive.Content{archive.InMemory(data), archive.InFile(bytes.NewReader(data), int64(len(data)))} {
			outcomes[i] = unwrap.Open(testwrap.Unlimited(), "a", content, func(m archive.Member) {
				names[i] = append(names[i], m.Name)
				_ = m.Extract(func(r io.Reader) error {
					_, err := io.Copy(io.Discard, io.LimitReader(r, 1<<20))
					return err
				})
			})
		}
		if o := outcomes[0]; !slices.Equal(names[0], names[1]) || o.Unexplained != outcomes[1].Unexplained || o.Unexplained > int64(len(data)) {
			t.Fatalf("in memory %q and %+v, in place %q and %+v", names[0], o, names[1], outcomes[1])
		}
	})
}

type countedFile struct {
	*io.SectionReader
	count int64
}

func (c *countedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.SectionReader.ReadAt(p, offset)
	c.count += int64(n)
	return n, err
}

func TestSignatureByChance(t *testing.T) {
	for _, magic := range []string{"Rar!\x1a\x07\x00", "Rar!\x1a\x07\x01\x00", "MSCF\x00\x00\x00\x00", ole.Format.Magic, "\x78\x9f\x3e\x22", "From "} {
		for _, rest := range [][]byte{nil, make([]byte, 2000), testwrap.Turnip[5000:7000]} {
			if v := testwrap.Open(t, append([]byte(magic), rest...)); v.Archive || v.Err != nil {
				t.Errorf("%q and %d bytes: %+v", magic, len(rest), v.Outcome)
			}
		}
	}
}
