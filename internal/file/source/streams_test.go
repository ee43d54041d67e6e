package source

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// filter passes data through a command.
func filter(t testing.TB, command string, data []byte) []byte {
	t.Helper()
	args := strings.Fields(command)
	cmd := exec.Command(testenv.Program(t, args[0]), args[1:]...)
	cmd.Stdin = bytes.NewReader(data)
	return must(cmd.Output())
}

func TestCompressedFilesOfRealPrograms(t *testing.T) {
	content := slices.Concat(program(1, 150_000), noise(70_000), make([]byte, 300_000))
	for command, format := range map[string]string{
		"gzip": "gzip", "pigz -z": "zlib", "pigz -z -0": "zlib", "bzip2 -1": "bzip2", "zstd": "Zstandard", "zstd --no-check --long=24": "Zstandard",
		"pzstd": "Zstandard", "xz": "xz", "xz -0 -C crc32 -T2 --block-size=100k": "xz", "xz -0 -C sha256": "xz", "xz -0 -C none": "xz",
		"xz --x86 --delta=dist=2 --lzma2=preset=0": "xz",
	} {
		t.Run(command, func(t *testing.T) {
			packed := filter(t, command, content)
			members, whole := unpack(t, packed)
			if expectMembers(t, members, file{"a", content}); whole.Outcome != (unwrap.Outcome{Archive: true, Format: format}) {
				t.Errorf("got %+v", whole.Outcome)
			}

			tarred := filter(t, command, tarOf(one, two))
			members, whole = unpack(t, tarred)
			expectArchive(t, whole, false, nil)
			expectMembers(t, members, one, two)

			members, _ = unpack(t, slices.Concat(tarred, guest))
			expectMembers(t, members, one, two, file{at(len(tarred)), guest})

			for _, spoilt := range [][]byte{packed[:len(packed)-5], with(packed, len(packed)/2, []byte("spoilt"))} {
				members, whole = unpack(t, spoilt)
				isChecked := len(spoilt) < len(packed) || !strings.Contains(command, " -C none") && !strings.Contains(command, "no-check")
				if isChecked && (!whole.OwnBytes || !errors.Is(members[0].Err, unwrap.ErrDamaged)) {
					t.Errorf("damaged: got %v in %+v", members[0].Err, whole.Outcome)
				}
			}
			if format == "zlib" {
				return
			}
			small := filter(t, command, one.data)
			members, _ = unpack(t, slices.Concat(small, small))
			expectMembers(t, members, file{"a", slices.Concat(one.data, one.data)})

			if members, _ = unpack(t, slices.Concat(noise(9), tarred, noise(9))); len(members) != 3 || !bytes.Equal(members[1].Data, two.data) {
				t.Errorf("within a file: got %d members", len(members))
			}
		})
	}
}

func TestXZBeyondUs(t *testing.T) {
	if members, whole := unpack(t, filter(t, "xz --ia64 --lzma2", one.data)); len(members) > 0 || whole.Outcome != (unwrap.Outcome{Format: "xz", Unopened: "xz"}) {
		t.Errorf("a filter: %d members, %+v", len(members), whole.Outcome)
	}
	data := filter(t, "xz -T1", one.data)
	header := data[12:24]
	header[4] = 40 // a dictionary of 4 GiB
	le.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	members, _ := unpack(t, data)
	expectError(t, members[0], unwrap.ErrLimit)
}

func TestTextThatStartsLikeZlibIsPlain(t *testing.T) {
	for _, text := range []string{"x^2 + y^2", "HKEY_LOCAL_MACHINE", "x\x9c" + string(noise(50_000)), "(S" + strings.Repeat("some words ", 5000)} {
		if _, whole := unpack(t, []byte(text)); whole.Outcome != (unwrap.Outcome{}) {
			t.Errorf("%.20q: %+v", text, whole.Outcome)
		}
	}
}

func TestGzipWithALongName(t *testing.T) {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	w.Name, w.Comment = strings.Repeat("ä", 600), "a comment"
	must(w.Write(one.data))
	check(w.Close())
	members, whole := unpack(t, data.Bytes())
	expectArchive(t, whole, false, nil)
	expectMembers(t, members, file{w.Name, one.data})
}

func hexDump(data []byte) string {
	var text strings.Builder
	for i, line := range slices.Collect(slices.Chunk(data, 16)) {
		fmt.Fprintf(&text, "%08X % X\r\n", 0x401000+16*i, line)
	}
	return text.String()
}

func TestHexDump(t *testing.T) {
	dump := hexDump(one.data)
	for name, text := range map[string]string{
		"CRLF": dump, "LF": strings.ReplaceAll(dump, "\r", ""), "unknown bytes": strings.ReplaceAll(dump, " 00", " ??"),
		"lower case": strings.ToLower(dump), "no last line end": strings.TrimSpace(dump), "blank lines": "\r\n" + dump + "\r\n\r\n",
		"byte order mark": "\ufeff" + dump, "trailing spaces": strings.ReplaceAll(dump, "\r", " \r"),
	} {
		t.Run(name, func(t *testing.T) {
			members, whole := unpack(t, []byte(text))
			expectArchive(t, whole, false, nil)
			expectMembers(t, members, file{"a", one.data})
		})
	}
	members, _ := unpack(t, []byte(dump+"00402000 4G\r\n"))
	if expectError(t, members[0], unwrap.ErrDamaged); !strings.Contains(members[0].Err.Error(), "line 189") {
		t.Errorf("got %v", members[0].Err)
	}
	if _, whole := unpack(t, []byte(dump[:58]+"is how the program starts.")); whole.Archive {
		t.Error("a text that quotes one line was opened")
	}
}

func BenchmarkHexDump(b *testing.B) {
	data := []byte(hexDump(noise(1 << 20)))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		(&Reader{Archives: true}).Read(b.Context(), Item{Data: data}, (*Sample).Release)
	}
}

func TestTarCutBetweenMembers(t *testing.T) {
	whole := tarOf(one, two)
	for _, length := range []int{512 + len(one.data), 512 + 3072} {
		for _, data := range [][]byte{whole[:length], gzipOf(whole[:length])} {
			members, whole := unpack(t, data)
			expectMembers(t, members[:1], one)
			expectArchive(t, whole, true, unwrap.ErrDamaged)
		}
	}
}

func TestSparseFilesAreLimited(t *testing.T) {
	dir := writeFiles(t.TempDir(), file{"holes", []byte("start")}, one)
	check(os.Truncate(filepath.Join(dir, "holes"), 2000<<20))
	members, whole := unpack(t, must(exec.Command(testenv.Program(t, "gtar", "tar"), "-C", dir, "-Scf-", "holes", one.name).Output()))
	expectArchive(t, whole, false, nil)
	expectError(t, members[0], unwrap.ErrLimit)
	expectMembers(t, members[1:], one)
}

func TestZipWithoutItsDirectory(t *testing.T) {
	for _, command := range []string{"zip -r out", "zip -r -fz out", "zip -r -fd out", "zip -r -fd -0 out", "zip -r -P infected out", "7z a -mem=AES256 -pinfected out.zip"} {
		t.Run(command, func(t *testing.T) {
			entries, _, _ := bytes.Cut(pack(t, command), []byte("PK\x01\x02"))
			members, whole := unpack(t, entries)
			expectArchive(t, whole, true, unwrap.ErrDamaged)
			expectMembers(t, members, folderFiles...)
		})
	}
}

func TestSplitZip(t *testing.T) {
	members, whole := unpack(t, pack(t, "zip -r -s 1m out"))
	expectArchive(t, whole, false, nil)
	expectMembers(t, members, folderFiles...)

	dir := writeFiles(t.TempDir(), file{"x", noise(100_000)}, one)
	check(exec.Command(testenv.Program(t, "zip"), "-j", "-s", "64k", filepath.Join(dir, "out"), filepath.Join(dir, "x"), filepath.Join(dir, one.name)).Run())
	for _, volume := range []string{"out.z01", "out.zip"} {
		if _, whole := unpack(t, must(os.ReadFile(filepath.Join(dir, volume)))); !strings.Contains(fmt.Sprint(whole.Err), "split zip") {
			t.Errorf("%s: got %v", volume, whole.Err)
		}
	}
}

func TestZipUnicodePath(t *testing.T) {
	for crcOf, want := range map[string]string{one.name: "счёт.exe", "an earlier name": one.name} {
		members, _ := unpack(t, zipWith(func(w *zip.Writer) {
			h, field := storedHeader(one), append(le.AppendUint32([]byte{1}, crc32.ChecksumIEEE([]byte(crcOf))), "счёт.exe"...)
			h.Extra = append(le.AppendUint16([]byte("up"), uint16(len(field))), field...)
			addRaw(w, h, one.data)
		}))
		expectMembers(t, members, file{want, one.data})
	}
}

func TestZipPasswordInACodePage(t *testing.T) {
	for _, password := range []string{"k\xe4se", "k\x84se"} {
		members, _ := unpack(t, pack(t, "zip -r -P "+password+" out"), "käse")
		expectMembers(t, members, folderFiles...)
	}
}

func TestAPKWithFalseHeaders(t *testing.T) {
	manifest, gz := file{"AndroidManifest.xml", one.data}, gzipOf(one.data)
	for _, stored := range [][]byte{one.data, gz[10 : len(gz)-8]} {
		for _, lie := range []zip.FileHeader{{Flags: 1, Method: zip.Deflate}, {Method: 0x7b1d}, {Flags: 0x41, Method: 12}} {
			members, whole := unpack(t, zipWith(func(w *zip.Writer) {
				h := storedHeader(manifest)
				h.Flags, h.Method, h.CompressedSize64 = lie.Flags, lie.Method, uint64(len(stored))
				addRaw(w, h, stored)
				addRaw(w, storedHeader(two), two.data)
			}))
			expectArchive(t, whole, true, nil)
			expectMembers(t, members, manifest, two)
		}
	}
}
