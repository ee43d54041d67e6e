package source

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var (
	le      = binary.LittleEndian
	hostExe = specimen.Sized("host", 1, 40<<10)
	guest   = specimen.Sized("guest", 1, 8<<10)
)

// with returns a copy of data that has part at an offset.
func with(data []byte, offset int, part []byte) []byte {
	data = slices.Clone(data)
	copy(data[offset:], part)
	return data
}

func at(offset int) string { return fmt.Sprintf("@%#x", offset) }

// signed appends a certificate table that holds a DER sequence of that length, and then hidden.
func signed(program []byte, length int, hidden []byte) []byte {
	const securityDirectory = 96 + 4*8
	table := slices.Concat(make([]byte, 8), []byte{0x30, 0x84}, binary.BigEndian.AppendUint32(nil, uint32(length-14)), noise(length-14), hidden)
	entry := le.AppendUint32(le.AppendUint32(nil, uint32(len(program))), uint32(len(table)))
	return append(with(program, int(pe.Parse(program).HeaderAt)+pe.OptionalOffset+securityDirectory, entry), table...)
}

// withSymbols appends a COFF table of 100 symbols, and 1,000 bytes of names.
func withSymbols(program []byte) []byte {
	entry := le.AppendUint32(le.AppendUint32(nil, uint32(len(program))), 100)
	return slices.Concat(with(program, int(pe.Parse(program).HeaderAt)+12, entry), noise(1800), le.AppendUint32(nil, 1000), noise(996))
}

// unlisted returns a zip of files whose directory leaves out the one with that index.
func unlisted(index int, files ...file) []byte {
	data := zipOf(files...)
	end := len(data) - 22
	start := int(le.Uint32(data[end+16:]))
	for _, f := range files[:index] {
		start += 46 + len(f.name)
	}
	length := 46 + len(files[index].name)
	le.PutUint32(data[end+8:], uint32(len(files)-1)*0x10001)
	le.PutUint32(data[end+12:], le.Uint32(data[end+12:])-uint32(length))
	return slices.Delete(data, start, start+length)
}

// expectPaths checks the members' paths, in order, that none has an error, and that a copy of guest is among them.
func expectPaths(t *testing.T, members []Sample, want ...string) {
	t.Helper()
	var got []string
	for _, m := range members {
		got = append(got, strings.TrimPrefix(m.Path, "a!/"))
		name := m.Path[strings.LastIndex(m.Path, "/")+1:]
		if m.Err != nil || m.Carved && name[0] != '@' || m.Depth != strings.Count(m.Path, "!/") {
			t.Errorf("%s: depth %d, Carved %v, error %v", m.Path, m.Depth, m.Carved, m.Err)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.ContainsFunc(members, func(m Sample) bool { return bytes.Equal(m.Data, guest) }) {
		t.Error("the hidden program is not among the members")
	}
}

func TestWhatIsInsideAFileIsFoundOnce(t *testing.T) {
	g, end := file{"g.exe", guest}, len(hostExe)
	first, stored, tarred, gz, seven := zipOf(one), zipBy(zip.Store, g), tarOf(one), gzipOf(one.data), testwrap.Packed(t, "7z a out.7z")
	afterOne := bytes.Index(first, []byte("PK\x01\x02"))
	sevenNames := []string{"in/empty", "in/a", "in/sub/twö !.exe", "in/one.exe"}
	if members, _ := unpack(t, seven); len(members) == len(sevenNames) {
		for i, m := range members {
			sevenNames[i] = strings.TrimPrefix(m.Path, "a!/")
		}
	}
	inZip := func(offset int) []string { return []string{at(offset) + "!/g.exe", at(offset)} }
	for name, c := range map[string]struct {
		data  []byte
		paths []string
	}{
		"overlay":                {slices.Concat(hostExe, guest, noise(100)), []string{at(end)}},
		"section":                {with(hostExe, 0x1235, guest), []string{"@0x1235"}},
		"certificate":            {signed(hostExe, 1000, guest), []string{at(end + 1000)}},
		"document":               {slices.Concat([]byte("%PDF-1.7\n"), guest, []byte("%%EOF")), []string{"@0x9"}},
		"two in a row":           {slices.Concat(hostExe, hostExe, guest), []string{at(end), at(2 * end)}},
		"within a carved one":    {slices.Concat(hostExe, with(hostExe, 0x2000, guest)), []string{at(end) + "!/@0x2000", at(end)}},
		"zip in a carved one":    {slices.Concat(hostExe, with(hostExe, 0x2000, stored)), []string{at(end) + "!/g.exe", at(end)}},
		"zip behind a stub":      {slices.Concat(hostExe, stored), []string{"g.exe"}},
		"zip far from the end":   {slices.Concat(hostExe, stored, noise(100_000)), []string{"g.exe"}},
		"zip in a disk image":    {slices.Concat(noise(512), stored, noise(100_000)), inZip(512)},
		"zip and junk":           {slices.Concat(stored, noise(100_000)), []string{"g.exe"}},
		"zip+zip":                {slices.Concat(first, stored), append([]string{"one.exe"}, inZip(len(first))...)},
		"zip+zip+zip":            {slices.Concat(first, stored, zipOf(g)), slices.Concat([]string{"one.exe"}, inZip(len(first)), inZip(len(first)+len(stored)))},
		"stub+zip+zip":           {slices.Concat(hostExe, first, stored), append([]string{"one.exe"}, inZip(end+len(first))...)},
		"zip+program":            {slices.Concat(first, guest), []string{"one.exe", at(len(first))}},
		"tar+tar":                {slices.Concat(tarred, tarOf(g)), append([]string{"one.exe"}, inZip(len(tarred))...)},
		"7z+zip":                 {slices.Concat(seven, stored), slices.Concat(sevenNames, inZip(len(seven)))},
		"gzip+zip":               {slices.Concat(gz, zipOf(g)), append([]string{"a"}, inZip(len(gz))...)},
		"zip+tgz":                {slices.Concat(first, gzipOf(tarOf(g))), append([]string{"one.exe"}, inZip(len(first))...)},
		"tgz+tgz":                {slices.Concat(gzipOf(tarOf(g)), gzipOf(tarOf(g))), []string{"g.exe", "a!/@0x2600!/g.exe", "a!/@0x2600", "a"}},
		"gzip in a section":      {with(hostExe, 0x2000, gzipOf(guest)), []string{"@0x2000!/@0x2000", "@0x2000"}},
		"first entry unlisted":   {unlisted(0, g, one), []string{"one.exe", "@0x0"}},
		"middle entry unlisted":  {unlisted(1, one, g, two), []string{"one.exe", "two.exe", at(afterOne)}},
		"last entry unlisted":    {unlisted(1, one, g), []string{"one.exe", at(afterOne)}},
		"entries behind a stub":  {slices.Concat(hostExe, stored[:bytes.LastIndex(stored, []byte("PK\x01\x02"))]), []string{at(end)}},
		"stored zip in a tar":    {slices.Concat(noise(7), tarOf(file{"z", stored})), []string{"@0x7!/z!/g.exe", "@0x7!/z", "@0x7"}},
		"a zip's comment":        {slices.Concat(with(first, len(first)-2, le.AppendUint16(nil, uint16(len(guest)))), guest), []string{"one.exe", at(len(first))}},
		"a gzip's extra field":   {slices.Concat(with(gz[:10], 3, []byte{4}), le.AppendUint16(nil, uint16(len(guest))), guest, gz[10:]), []string{"a", "@0xc"}},
		"stored, and no more":    {stored, []string{"g.exe"}},
		"in a tar, and no more":  {tarOf(g), []string{"g.exe"}},
		"zip with a false start": {slices.Concat(hostExe, []byte("PK\x03\x04\x14\x00"), make([]byte, 40), stored), []string{"g.exe"}},
	} {
		t.Run(name, func(t *testing.T) {
			members, whole := unpack(t, c.data)
			expectPaths(t, members, c.paths...)
			isHost := pe.Is(c.data) || slices.ContainsFunc(members, func(m Sample) bool { return m.Carved && m.Depth == 1 })
			if !whole.Archive || whole.Err != nil || isHost && !whole.OwnBytes {
				t.Errorf("got %+v", whole.Outcome)
			}
		})
	}
}

func TestACarvedProgramEndsWithItsTrailers(t *testing.T) {
	for _, program := range [][]byte{signed(guest, 2000, nil), withSymbols(guest), signed(withSymbols(guest), 2000, nil)} {
		members, whole := unpack(t, slices.Concat(hostExe, program, noise(640)))
		expectMembers(t, members, file{at(len(hostExe)), program})
		if !members[0].Carved || members[0].Unexplained != 0 || whole.Unexplained != 640 || whole.Format != "" {
			t.Errorf("got %+v in %+v", members[0].Outcome, whole.Outcome)
		}
	}
	members, _ := unpack(t, slices.Concat(hostExe, guest[:5000]))
	expectMembers(t, members, file{at(len(hostExe)), guest[:5000]})
}

func TestCarvingELF(t *testing.T) {
	program := must(os.ReadFile(testenv.Program(t, "gzip")))
	if !bytes.HasPrefix(program, []byte("\x7fELF")) {
		t.Skip("this system's programs are not ELF")
	}
	members, _ := unpack(t, slices.Concat(noise(99), program, noise(99)))
	expectMembers(t, members, file{"@0x63", program})
}

// The file is read in place and in chunks, so the offsets are drawn around the chunks' ends.
func TestCarvingAtAnyOffsetOfAnyItem(t *testing.T) {
	const chunk = 256 << 10
	dir, zipped, filler := t.TempDir(), zipOf(file{"g.exe", guest}), noise(maxPooled+chunk)
	for i, shift := range []int{-5000, -70, -2, -1, 0} {
		second := 3*chunk + shift + len(guest) + shift
		data := with(with(filler, chunk+shift, guest), second, zipped)
		path := filepath.Join(writeFiles(dir, file{"a", data}), "a")
		for _, item := range []Item{{File: must(os.Open(path))}, {Stream: bytes.NewReader(data)}} {
			item.Path = "a"
			r := Reader{Archives: true, Keep: int64(i%2) * int64(len(guest))}
			samples := readAll(t, r, item)
			expectPaths(t, samples[:len(samples)-1], at(chunk+shift), at(second)+"!/g.exe", at(second))
			if item.File != nil {
				check(item.File.Close())
			}
		}
	}
}

func TestJoinedFilesAreAllFound(t *testing.T) {
	g := file{"g", guest}
	pieces := [][]byte{guest, zipOf(g), zipBy(zip.Store, g), tarOf(g), gzipOf(guest), gzipOf(tarOf(g)), unlisted(1, one, g)}
	rapid.Check(t, func(rt *rapid.T) {
		var data []byte
		count := rapid.IntRange(1, 4).Draw(rt, "count")
		for range count {
			data = slices.Concat(data, noise(rapid.IntRange(1, 600).Draw(rt, "junk")), pieces[rapid.IntRange(0, len(pieces)-1).Draw(rt, "piece")])
		}
		members, whole := unpack(t, data)
		for _, m := range append(members, whole) {
			if m.Err != nil {
				rt.Fatalf("%s: %v", m.Path, m.Err)
			} else if bytes.Equal(m.Data, guest) {
				count--
			}
		}
		if count != 0 {
			rt.Fatalf("%d programs were not found", count)
		}
	})
}

func TestChanceMagicIsNothing(t *testing.T) {
	for _, part := range []string{
		"PK\x03\x04\x14\x00\x00\x00\x08\x00", "PK\x03\x04" + string(make([]byte, 60)), "PK\x05\x06", "7z\xbc\xaf\x27\x1c\x00\x04",
		"\x1f\x8b\x08\x00", "\xfd7zXZ\x00", "BZh91AY&SY", "\x28\xb5\x2f\xfd", "\x28\xb5\x2f\xfd\x00\xf0\x01\x00\x00", "ustar\x0000",
		"Rar!\x1a\x07\x00", "Rar!\x1a\x07\x01\x00", "MSCF\x00\x00\x00\x00", "\xef\xbe\xad\xdeNullsoftInst", "\x7fELF\x02\x01\x01",
		string(zipOf()), string(gzipOf([]byte("a table of data"))), string(specimen.Sized("stub", 1, 2048)),
		string(hostExe[:pe.Parse(hostExe).TableAt]) + strings.Repeat("no section table", 40),
	} {
		members, whole := unpack(t, with(hostExe, 0x2000, []byte(part)))
		if len(members) > 0 || whole.Outcome != (unwrap.Outcome{}) {
			t.Errorf("%.20q: %d members, %+v", part, len(members), whole.Outcome)
		}
	}
}

func TestHonestProgramsHaveNoFaults(t *testing.T) {
	r := Reader{Archives: true, Keep: 1}
	check(filepath.WalkDir(testenv.Programs(t), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			r.Read(t.Context(), Item{Path: path}, func(s *Sample) {
				if s.Release(); s.Err != nil || s.Unopened != "" {
					t.Errorf("%s: %+v", s.Path, s.Outcome)
				}
			})
		}
		return err
	}))
}

func TestUnexplained(t *testing.T) {
	junk := noise(6400)
	for name, c := range map[string]struct {
		data []byte
		want int64
	}{
		"plain":               {hostExe, 0},
		"no program":          {junk, 0},
		"overlay":             {slices.Concat(hostExe, junk), 6400},
		"padding":             {slices.Concat(hostExe, make([]byte, 6400), bytes.Repeat([]byte{0x90}, 6400), junk, make([]byte, 7)), 6400},
		"members":             {slices.Concat(hostExe, guest, zipOf(one), junk), 6400},
		"signed":              {signed(withSymbols(hostExe), 2000, nil), 0},
		"in the certificate":  {signed(hostExe, 2000, junk), 6400},
		"a huge certificate":  {signed(hostExe, 1<<20, nil), 1<<20 - 256<<10},
		"after a certificate": {slices.Concat(signed(hostExe, 2000, nil), junk), 6400},
		"zip":                 {zipOf(one, two), 0},
		"after a zip":         {slices.Concat(zipOf(one), junk), 6400},
		"after a tar":         {slices.Concat(tarOf(one), make([]byte, 512), junk), 6400},
		"after a gzip":        {slices.Concat(gzipOf(one.data), junk), 6400},
	} {
		if _, whole := unpack(t, c.data); whole.Unexplained != c.want {
			t.Errorf("%s: got %d, want %d", name, whole.Unexplained, c.want)
		}
	}
}

func TestAnInstallerIsNamed(t *testing.T) {
	installer := slices.Concat(hostExe, []byte("\x00\x00\x00\x00\xef\xbe\xad\xdeNullsoftInst"), noise(620))
	_, whole := unpack(t, installer)
	if want := (unwrap.Outcome{Packer: true, Format: "NSIS", Unopened: "NSIS", Unexplained: 640}); whole.Outcome != want {
		t.Errorf("got %+v", whole.Outcome)
	}
	// Behind another program it is a member with its data, and does not make that program a stub.
	members, whole := unpack(t, slices.Concat(guest, installer))
	if expectMembers(t, members, file{at(len(guest)), installer}); whole.Packer || !members[0].Packer {
		t.Errorf("got %+v in %+v", members[0].Outcome, whole.Outcome)
	}
}

func TestWrappersOnly(t *testing.T) {
	g := file{"g.exe", guest}
	for name, c := range map[string]struct {
		data    []byte
		members int
	}{
		"zip": {zipOf(g), 1}, "gzip in a zip": {zipOf(file{"g.gz", gzipOf(guest)}), 2}, "zip+program": {slices.Concat(zipOf(g), guest), 1},
		"host": {slices.Concat(hostExe, guest), 0}, "self-extractor": {slices.Concat(hostExe, zipOf(g)), 0},
		"APK": {zipOf(g, file{"classes.dex", guest}), 0}, "JAR": {zipOf(file{"Main.class", guest}), 0},
	} {
		samples := readAll(t, Reader{Archives: true, WrappersOnly: true}, Item{Path: "a", Data: c.data})
		whole := samples[len(samples)-1]
		if len(samples)-1 != c.members || whole.Archive != (c.members > 0) || whole.Err != nil || whole.Unopened != "" {
			t.Errorf("%s: %d members, %+v", name, len(samples)-1, whole.Outcome)
		}
	}
}
