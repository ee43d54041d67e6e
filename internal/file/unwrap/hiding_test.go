package unwrap_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

// cleanContainers returns a file of every format, around two harmless files.
func cleanContainers(t *testing.T) map[string][]byte {
	first := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(first)
	files := testwrap.Files{"a": first, "b": bytes.Repeat([]byte("some text "), 500)}
	mail := testwrap.MailOf("Hello", "a", first)
	outlook := testwrap.OutlookStreams(first)
	maps.DeleteFunc(outlook, func(_ string, stream []byte) bool { return bytes.Equal(stream, testwrap.SmallTurnip) })
	all := map[string][]byte{
		"RAR": testwrap.RAROf("a", first), "TNEF": testwrap.TNEFOf(first, files["b"]), "ISO": testwrap.ISOOf(t, files, "-J", "-R"),
		"compound file": testwrap.CompoundOf(t, files), "Outlook": testwrap.CompoundOf(t, outlook),
		"mail": mail, "mbox": slices.Concat([]byte("From a\n"), mail, []byte("From b\n"), mail),
		"emlx":   fmt.Appendf(nil, "%d\n%s<?xml?>", len(mail), mail),
		"S/MIME": testwrap.SignedMailOf(t, mail, "-nodetach -stream -outform DER"),
	}
	for _, command := range []string{
		"zip - a b", "zip -0 - a b", "zip -Z bzip2 - a b", "tar -c a b", "tar -H pax -cz a b", "gzip -c a", "bzip2 -c a", "xz -0c a", "zstd -c a", "pigz -zc a",
		"7z a -md=64k c.7z a b >log && cat c.7z", "7z a -mx0 -mhc=off c.7z a b >log && cat c.7z", "gcab -cz c a b && cat c", "gcab -c c a b && cat c",
	} {
		testenv.Program(t, strings.Fields(command)[0])
		all[command] = testwrap.ToolOutput(t, files, "sh", "-c", "("+command+") >../out")
	}
	return all
}

// rulesOutBenign reports whether a view has the start of toy in a member, or something that keeps the file from being cleared.
func rulesOutBenign(v testwrap.View, toy []byte) bool {
	const enough = 8
	for name, member := range v.Files {
		if name == archive.MetadataName && bytes.Contains(member, toy[:2]) { // at the end of one of the streams that it joins
			return true
		}
		for length := 2; length < enough; length++ {
			if bytes.HasSuffix(member, toy[:length]) {
				return true
			}
		}
		if bytes.Contains(member, toy[:enough]) {
			return true
		}
	}
	hasCaveat := func(o unwrap.Outcome) bool { return o.Unexplained > 0 || o.Unopened != "" || o.Err != nil }
	return v.Format == "" || len(v.Failed) > 0 || hasCaveat(v.Outcome) || slices.ContainsFunc(slices.Collect(maps.Values(v.Inner)), hasCaveat)
}

func TestAToyAnywhereIsNeverBenign(t *testing.T) {
	toys := [][]byte{specimen.Sized("ToyTurnip", 3, 1024), specimen.Sized("ToyTurnip", 3, 6000)}
	for name, clean := range cleanContainers(t) {
		t.Run(name, func(t *testing.T) {
			if v := testwrap.Open(t, clean); rulesOutBenign(v, toys[0]) {
				t.Fatalf("without a toy: %+v, %+v; failed: %v", v.Outcome, v.Inner, v.Failed)
			}
			rapid.Check(t, func(r *rapid.T) {
				toy := rapid.SampledFrom(toys).Draw(r, "toy")
				// rapid favours small numbers, and every place is to have the same chance.
				at := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "place"), 1)).IntN(len(clean) + 1)
				rest := clean[at:]
				if rapid.Bool().Draw(r, "overwrite") {
					rest = rest[min(len(toy), len(rest)):]
				}
				v := testwrap.Open(t, slices.Concat(clean[:at], toy, rest))
				isSelfExtractor := at == 0 && v.OwnBytes // which is judged as the toy that it starts with
				if !isSelfExtractor && !rulesOutBenign(v, toy) {
					r.Fatalf("at %d of %d: %+v", at, len(clean), v.Outcome)
				}
			})
		})
	}
}

// An attacker also corrects the sizes around what is hidden.
func TestAToyAfterACompressedStream(t *testing.T) {
	toy := specimen.Sized("ToyTurnip", 3, 6000)
	files := testwrap.Files{"a": bytes.Repeat([]byte("some text "), 500)}
	packed := func(program string) []byte {
		return testwrap.ToolOutput(t, files, "sh", "-c", testenv.Program(t, program)+" -c <a >../out")
	}
	skippable := le.AppendUint32([]byte("\x50\x2a\x4d\x18"), uint32(len(toy)))

	const totalSize, firstBlock = 8, 36
	cab := testwrap.ToolOutput(t, files, "gcab", "-cz", "../out", "a")
	block := cab[le.Uint32(cab[firstBlock:]):]
	le.PutUint32(cab[totalSize:], uint32(len(cab)+len(toy)))
	le.PutUint32(block, 0) // no checksum
	le.PutUint16(block[4:], le.Uint16(block[4:])+uint16(len(toy)))

	for name, data := range map[string][]byte{
		"deflate":   testwrap.ZipOfRaw(zip.FileHeader{Name: "a", Method: 8}, files["a"], slices.Concat(testwrap.Deflated(files["a"]), toy)),
		"bzip2":     testwrap.ZipOfRaw(zip.FileHeader{Name: "a", Method: 12}, files["a"], slices.Concat(packed("bzip2"), toy)),
		"Zstandard": testwrap.ZipOfRaw(zip.FileHeader{Name: "a", Method: 93}, files["a"], slices.Concat(packed("zstd"), skippable, toy)),
		"CAB":       slices.Concat(cab, toy),
	} {
		var members [][]byte
		unwrap.Open(testwrap.Unlimited(), "a", archive.InMemory(data), func(m archive.Member) {
			_ = m.Extract(func(r io.Reader) error {
				content, err := io.ReadAll(r)
				members = append(members, content)
				return err
			})
		})
		if len(members) != 2 || !bytes.Equal(members[0], files["a"]) || !bytes.HasPrefix(toy, members[1]) {
			t.Errorf("%s: %d members, or wrong ones", name, len(members))
		}
	}
}

// apkOf puts a signing block with one value before a package's directory.
func apkOf(value []byte) []byte {
	data := testwrap.ZipOfRaw(zip.FileHeader{Name: "classes.dex"}, []byte("dex"), []byte("dex"))
	size := le.AppendUint64(nil, uint64(len(value)+24))
	block := slices.Concat(size, value, size, []byte("APK Sig Block 42"))
	directoryAt := data[len(data)-6:]
	at := le.Uint32(directoryAt)
	le.PutUint32(directoryAt, at+uint32(len(block)))
	return slices.Insert(data, int(at), block...)
}

func TestWhatAPackageExplains(t *testing.T) {
	growthHint := append([]byte("\x20\xa2\x04\x02\x28\xa0\x00\x02"), make([]byte, 512)...)
	office := testwrap.ZipOfRaw(zip.FileHeader{Name: "[Content_Types].xml", Extra: growthHint}, []byte("<a/>"), []byte("<a/>"))
	for name, c := range map[string]struct {
		data        []byte
		isExplained bool
	}{
		"Office's padding":       {office, true},
		"a byte after":           {append(slices.Clone(office), 'x'), false},
		"a signed APK":           {apkOf(bytes.Repeat([]byte("signature"), 300)), true},
		"a program in the block": {apkOf(testwrap.SmallTurnip), false},
	} {
		if v := testwrap.Open(t, c.data); !v.Package || (v.Unexplained == 0) != c.isExplained {
			t.Errorf("%s: %+v", name, v.Outcome)
		}
	}
}

func TestOrdinaryDocumentsAreExplained(t *testing.T) {
	documents, unexplained := 0, 0
	err := filepath.WalkDir(testenv.Documents(t), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".docx", ".xlsx", ".pptx", ".xls", ".odt", ".ods", ".ott"}, filepath.Ext(entry.Name())) {
			return err
		}
		data, err := os.ReadFile(path)
		documents++
		if v := testwrap.Open(t, data); v.Unexplained > 0 {
			unexplained++
			t.Logf("%s: %d bytes", path, v.Unexplained)
		}
		return err
	})
	if err != nil || documents == 0 || unexplained > 0 {
		t.Errorf("%d of %d have unexplained bytes: %v", unexplained, documents, err)
	}
}
