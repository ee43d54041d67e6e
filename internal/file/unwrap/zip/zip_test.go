package zip_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var (
	le       = binary.LittleEndian
	one, two = testwrap.CodeLike(1, 3000), testwrap.CodeLike(2, 9000)
)

func TestWithoutItsDirectory(t *testing.T) {
	for _, command := range []string{"zip -r out", "zip -r -fz out", "zip -r -fd out", "zip -r -fd -0 out", "zip -r -P infected out", "7z a -mem=AES256 -pinfected out.zip"} {
		t.Run(command, func(t *testing.T) {
			entries, _, _ := bytes.Cut(testwrap.Packed(t, command), []byte("PK\x01\x02"))
			v := testwrap.Open(t, entries)
			v.IsDamaged(t)
			v.HasOnly(t, testwrap.Folder)
		})
	}
}

func TestSplit(t *testing.T) {
	testwrap.Open(t, testwrap.Packed(t, "zip -r -s 1m out")).IsExactly(t, testwrap.Folder)

	files := testwrap.Files{"x": testwrap.Noise(100_000), "y": one}
	for _, volume := range []string{"split.z01", "split.zip"} {
		data := testwrap.ToolOutput(t, files, "sh", "-c", "zip -s 64k split x y && mv $0 ../out", volume)
		testwrap.WantCause(t, testwrap.Open(t, data).Err, archive.ErrDamaged, "split zip")
	}
}

func TestUnicodePath(t *testing.T) {
	for crcOf, want := range map[string]string{"one.exe": "счёт.exe", "an earlier name": "one.exe"} {
		field := append(le.AppendUint32([]byte{1}, crc32.ChecksumIEEE([]byte(crcOf))), "счёт.exe"...)
		header := zip.FileHeader{Name: "one.exe", Extra: append(le.AppendUint16([]byte("up"), uint16(len(field))), field...)}
		testwrap.Open(t, testwrap.ZipOfRaw(header, one, one)).IsExactly(t, testwrap.Files{want: one})
	}
}

func TestPasswordInACodePage(t *testing.T) {
	for _, password := range []string{"k\xe4se", "k\x84se"} {
		testwrap.Open(t, testwrap.Packed(t, "zip -r -P "+password+" out"), "käse").IsExactly(t, testwrap.Folder)
	}
}

// Of 2,000 wrong passwords, about 16 pass ZipCrypto's check byte for each member.
func TestCheckByteIsNotTrusted(t *testing.T) {
	var passwords []string
	for i := range 2000 {
		passwords = append(passwords, fmt.Sprint("wrong", i))
	}
	files := testwrap.Files{"one": one, "two": two}
	data := testwrap.ToolOutput(t, files, "sh", "-c", "zip -0 -P right a one two && mv a.zip ../out")
	testwrap.Open(t, data, append(passwords, "right")...).IsExactly(t, files)
}

func TestAPKWithFalseHeaders(t *testing.T) {
	for _, stored := range [][]byte{one, testwrap.Deflated(one)} {
		for _, lie := range []zip.FileHeader{{Flags: 1, Method: zip.Deflate}, {Method: 0x7b1d}, {Flags: 0x41, Method: 12}} {
			lie.Name = "AndroidManifest.xml"
			v := testwrap.Open(t, testwrap.ZipWith(func(w *zip.Writer) {
				testwrap.AddRaw(w, lie, one, stored)
				testwrap.AddRaw(w, zip.FileHeader{Name: "two"}, two, two)
			}))
			v.HasOnly(t, testwrap.Files{lie.Name: one, "two": two})
			if !v.OwnBytes || v.Err != nil {
				t.Errorf("got %+v", v.Outcome)
			}
		}
	}
}

func TestProgramMarkedAsLinkIsAMember(t *testing.T) {
	header := zip.FileHeader{Name: "one"}
	header.SetMode(fs.ModeSymlink)
	testwrap.Open(t, testwrap.ZipOfRaw(header, one, one)).IsExactly(t, testwrap.Files{"one": one})
}

func TestOverlappingMembers(t *testing.T) {
	const headerOffset = 42
	data := testwrap.ZipOf(testwrap.Files{"a": one, "b": one})
	le.PutUint32(data[bytes.LastIndex(data, []byte("PK\x01\x02"))+headerOffset:], 0)
	v := testwrap.Open(t, data)
	v.Has(t, testwrap.Files{"a": one})
	testwrap.WantCause(t, v.Failed["b"], archive.ErrDamaged, "overlaps")
}

func TestNothingHidesBesideAMember(t *testing.T) {
	toy := specimen.Sized("ToyTurnip", 3, 6<<10)
	var endless bytes.Buffer
	w, _ := flate.NewWriter(&endless, flate.BestSpeed)
	_, _ = w.Write(one)
	_ = w.Flush()
	for name, data := range map[string][]byte{
		"after a stream that has no end": testwrap.ZipOfRaw(zip.FileHeader{Name: "a", Method: zip.Deflate}, one, append(endless.Bytes(), toy...)),
		"in its comment":                 testwrap.ZipOfRaw(zip.FileHeader{Name: "a", Comment: string(toy)}, one, one),
	} {
		if v := testwrap.Open(t, data); !v.Finds(one) || !v.Finds(toy) {
			t.Errorf("%s: %+v", name, v.Outcome)
		}
	}
}

func FuzzZip(f *testing.F) {
	small := one[:100]
	aes := zip.FileHeader{Name: "a", Flags: 1, Method: 99, Extra: []byte("\x01\x99\x07\x00\x02\x00AE\x03\x08\x00")}
	testwrap.Fuzz(f, nil, testwrap.ZipOf(testwrap.Files{"a": small, "b/": nil}), testwrap.ZipOfRaw(aes, small, small))
}
