package unwrap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap/nsis"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func unlimited() *Session {
	return &Session{Context: context.Background(), Reserve: func(int64) (func(), error) { return func() {}, nil }}
}

// floods are what a file can be filled with to make the search start over and over.
func floods() map[string][]byte {
	header := specimen.Sized("a", 1, 1<<20)[:512]
	manySections := slices.Clone(header)
	at := pe.Parse(header).HeaderAt
	le.PutUint16(manySections[at+6:], 0xffff)
	manySections[at+pe.OptionalOffset] = 0
	return map[string][]byte{
		"MZ": []byte("MZ"), "PE headers": header, "section tables": manySections, "zip magic": []byte(zipEntryMagic),
		"zip headers":     append([]byte("PK\x03\x04\x14\x00\x08\x00\x08\x00"), make([]byte, 20)...),
		"empty zip files": append([]byte(zipEntryMagic), make([]byte, 26)...),
		"gzip names":      []byte("\x1f\x8b\x08\x08name"), "bzip2": []byte("BZh91AY&SY"), "Zstandard": []byte(zstdMagic), "tar": []byte("ustar"),
		"RAR": testRAR{rar5: true}.of(testRARFile{name: "a"})[:20], "CAB": oddCAB()[:100], "ISO": []byte("\x01CD001\x01\x00"),
		"compound file": patched(make([]byte, 64), 0, []byte(compoundMagic+strings.Repeat("\x00", 20)+"\xfe\xff\x09")...),
		"NSIS":          []byte("\x00\x00\x00\x00" + nsis.Magic + "\x00\x01\x00\x00\x00\x00\x00\x01"),
	}
}

func flooded(pattern []byte, size int) []byte {
	return append([]byte("x"), bytes.Repeat(pattern, size/len(pattern))...)
}

func TestFloodsCostLinearReading(t *testing.T) {
	const size = 1 << 20
	for name, pattern := range floods() {
		data, s := flooded(pattern, size), unlimited()
		if name == "NSIS" {
			data = slices.Concat(smallTurnip, data)
		}
		s.wasted = probeAllowance
		file := &countingReaderAt{SectionReader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
		outcome := s.Open("a", InFile(file, file.Size()), func(Member) {})
		if file.count > 2*probeShare*size || outcome.Err != nil && !errors.Is(outcome.Err, ErrLimit) {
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
				unlimited().Open("a", InMemory(data), func(Member) {})
			}
		})
	}
}

// The registry's places and ErrNotOpened, with formats that are made up.
func TestWhatAFormatMayDo(t *testing.T) {
	program := specimen.Sized("a", 1, 8<<10)
	emit := func(failure error) func(*archive) error {
		return func(a *archive) error {
			a.end = 64
			return a.emit(Member{Name: "x", extract: func(Consumer) error { return failure }})
		}
	}
	registered := formats
	defer func() { formats = registered }()
	behind := slices.Concat(program, []byte("MSCF"), bytes.Repeat([]byte("data"), 15))
	for name, c := range map[string]struct {
		format
		data    []byte
		members []string
		want    Outcome
	}{
		"packer": {
			format{is: pe.Is, read: emit(nil), place: wholeProgram, packer: true}, slices.Concat(program, program),
			[]string{"x", "@0x2000"}, Outcome{Archive: true, OwnBytes: true, Packer: true, Format: "F"},
		},
		"altered packer": {
			format{is: pe.Is, read: func(*archive) error { return ErrNotOpened }, place: wholeProgram, packer: true}, program,
			nil, Outcome{Packer: true, Format: "F", Unopened: "F"},
		},
		"installer": {
			format{magic: "MSCF", read: emit(nil), place: inOverlay, packer: true}, behind,
			[]string{"x"}, Outcome{Archive: true, OwnBytes: true, Packer: true, Format: "F"},
		},
		"carved": {format{magic: "MSCF", read: emit(nil)}, behind, []string{"@0x2000"}, Outcome{Archive: true, OwnBytes: true}},
		"member not opened": {
			format{magic: "MSCF", read: emit(ErrNotOpened)}, behind[len(program):],
			[]string{"x"}, Outcome{Archive: true, OwnBytes: true, Format: "F", Unopened: "F"},
		},
		"only recognised": {format{magic: "MSCF", read: func(*archive) error { return ErrNotOpened }}, behind[len(program):], nil, Outcome{Format: "F", Unopened: "F"}},
	} {
		c.name = "F"
		formats = []format{c.format}
		var members []string
		got := unlimited().Open("a", InMemory(c.data), func(m Member) {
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
		var outcomes [2]Outcome
		for i, content := range []Content{InMemory(data), InFile(bytes.NewReader(data), int64(len(data)))} {
			outcomes[i] = unlimited().Open("a", content, func(m Member) {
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
