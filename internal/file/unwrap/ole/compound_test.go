package ole_test

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var le = binary.LittleEndian

func TestMSI(t *testing.T) {
	const source = `<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="Toy" Language="1033" Version="1.0" Manufacturer="Toy" UpgradeCode="12345678-1234-1234-1234-123456789012">
<Package/><Media Id="1" Cabinet="toy.cab" EmbedCab="yes"/><Binary Id="Action" SourceFile="small.exe"/>
<Directory Id="TARGETDIR" Name="SourceDir"><Component Id="C" Guid="*"><File Id="tool.exe" Source="tool.exe"/></Component></Directory>
<Feature Id="F"><ComponentRef Id="C"/></Feature></Product></Wix>`
	files := testwrap.Files{"a.wxs": []byte(source), "tool.exe": testwrap.Turnip, "small.exe": testwrap.SmallTurnip}
	v := testwrap.Open(t, testwrap.ToolOutput(t, files, "wixl", "-o", "../out", "a.wxs"))
	v.Has(t, testwrap.Files{"toy.cab!/tool.exe": testwrap.Turnip, "Binary.Action": testwrap.SmallTurnip})
	if len(v.Files) != 4 || !bytes.Contains(v.Files[archive.MetadataName], []byte("TARGETDIR")) || !v.Package || !v.OwnBytes || v.Err != nil {
		t.Errorf("%+v with %q", v.Outcome, slices.Sorted(maps.Keys(v.Files)))
	}
}

func TestOutlookMessage(t *testing.T) {
	v := testwrap.Open(t, testwrap.CompoundOf(t, testwrap.OutlookStreams(testwrap.Turnip)))
	v.Has(t, testwrap.Files{"facture n°1.exe": testwrap.Turnip, "Fwd/café.exe": testwrap.SmallTurnip, "body.txt": []byte("Hello")})
	if len(v.Files) != 4 || v.Package || v.OwnBytes || v.Err != nil {
		t.Errorf("%+v with %q", v.Outcome, slices.Sorted(maps.Keys(v.Files)))
	}
}

func packagedObject(payload []byte) []byte {
	const temporary = "C:\\Temp\\tool.exe\x00"
	b := le.AppendUint32([]byte("\x02\x00tool.exe\x00C:\\tool.exe\x00\x00\x00\x03\x00"), uint32(len(temporary)))
	b = slices.Concat(le.AppendUint32(append(b, temporary...), uint32(len(payload))), payload, []byte("trailer"))
	return append(le.AppendUint32(nil, uint32(len(b))), b...)
}

func TestPackagedObject(t *testing.T) {
	v := testwrap.Open(t, testwrap.CompoundOf(t, testwrap.Files{
		"ObjectPool/_1/\x01Ole10Native": packagedObject(testwrap.Turnip), "ObjectPool/_2/\x01Ole10Native": testwrap.SmallTurnip,
	}))
	v.Has(t, testwrap.Files{"ObjectPool/_1/tool.exe": testwrap.Turnip, "ObjectPool/_2/Ole10Native": testwrap.SmallTurnip})
	if !bytes.HasSuffix(v.Files[archive.MetadataName], []byte("trailer")) || !v.Package {
		t.Errorf("%+v with %q", v.Outcome, v.Files[archive.MetadataName])
	}
}

func TestCompoundHostileLinks(t *testing.T) {
	file := testwrap.CompoundOf(t, testwrap.Files{"tool": testwrap.Turnip})
	sectorAt := func(field int) int { return 512 * int(le.Uint32(file[field:])+1) }
	root, fat := sectorAt(48), sectorAt(76)
	testwrap.Open(t, testwrap.Patched(file, root+76, 0xff, 0xff, 0xff, 0xff)).Has(t, testwrap.Files{"tool": testwrap.Turnip}) // in no storage
	testwrap.Open(t, testwrap.Patched(file, root+ole.CompoundEntrySize+68, 1, 0, 0, 0)).Has(t, testwrap.Files{"tool": testwrap.Turnip})
	testwrap.Open(t, testwrap.Patched(file, 44, 0xff, 0xff, 0xff, 0xff)).Has(t, testwrap.Files{"tool": testwrap.Turnip})
	testwrap.WantCause(t, testwrap.Open(t, testwrap.Patched(file, fat+4*10, 5, 0, 0, 0)).Failed["tool"], archive.ErrDamaged, "loop")
	testwrap.WantCause(t, testwrap.Open(t, file[:len(file)/2]).Err, archive.ErrDamaged, "truncated")
}

// Past 7 MB, the header no longer lists all the sectors of the FAT.
func TestLargeCompoundFile(t *testing.T) {
	streams := testwrap.Files{"large": bytes.Repeat(testwrap.Turnip, 160)}
	testwrap.Open(t, testwrap.CompoundOf(t, streams)).Has(t, streams)
}

func FuzzCompound(f *testing.F) {
	testwrap.Fuzz(f, nil, testwrap.CompoundOf(f, testwrap.OutlookStreams([]byte("x"))), testwrap.CompoundOf(f, testwrap.Files{"\x01Ole10Native": packagedObject([]byte("x"))}))
}

func TestStreams(t *testing.T) {
	want := testwrap.Files{"Macros/VBA/dir": testwrap.SmallTurnip, "\x05Summary": {1}, "WordDocument": testwrap.Turnip}
	streams, err := ole.Streams(testwrap.CompoundOf(t, want))
	if err != nil || len(streams) != len(want) {
		t.Fatalf("%d streams: %v", len(streams), err)
	}
	for _, s := range streams {
		got, err := s.Bytes()
		if err != nil || !bytes.Equal(got, want[s.Path]) {
			t.Errorf("%q has %d bytes: %v", s.Path, len(got), err)
		}
	}
}

func TestOldIndexesAreExplained(t *testing.T) {
	file := testwrap.CompoundOf(t, testwrap.Files{"a": bytes.Repeat([]byte("text"), 2000)})
	sector := func(field int) []byte { return file[512*(le.Uint32(file[field:])+1):][:512] }
	old := slices.Concat(file, sector(48), sector(76)) // the directory and the FAT
	if v := testwrap.Open(t, old); v.Unexplained != 0 {
		t.Errorf("%d bytes of old indexes", v.Unexplained)
	}
	if v := testwrap.Open(t, slices.Concat(old, testwrap.SmallTurnip[:1024])); v.Unexplained == 0 {
		t.Error("a program passes as an old index")
	}
}
