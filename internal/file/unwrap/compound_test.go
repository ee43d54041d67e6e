package unwrap

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
)

// compoundOf has libgsf write a compound file, with a storage for each folder.
func compoundOf(t testing.TB, streams fileSet) []byte {
	top := map[string]bool{}
	for path := range streams {
		name, _, _ := strings.Cut(path, "/")
		top[name] = true
	}
	return toolOutput(t, streams, "gsf", append([]string{"createole", "../out"}, slices.Sorted(maps.Keys(top))...)...)
}

func TestMSI(t *testing.T) {
	const source = `<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="Toy" Language="1033" Version="1.0" Manufacturer="Toy" UpgradeCode="12345678-1234-1234-1234-123456789012">
<Package/><Media Id="1" Cabinet="toy.cab" EmbedCab="yes"/><Binary Id="Action" SourceFile="small.exe"/>
<Directory Id="TARGETDIR" Name="SourceDir"><Component Id="C" Guid="*"><File Id="tool.exe" Source="tool.exe"/></Component></Directory>
<Feature Id="F"><ComponentRef Id="C"/></Feature></Product></Wix>`
	files := fileSet{"a.wxs": []byte(source), "tool.exe": turnip, "small.exe": smallTurnip}
	v := viewWrapper(t, toolOutput(t, files, "wixl", "-o", "../out", "a.wxs"))
	v.has(t, fileSet{"toy.cab!/tool.exe": turnip, "Binary.Action": smallTurnip})
	if len(v.files) != 4 || !bytes.Contains(v.files[metadataName], []byte("TARGETDIR")) || !v.Package || !v.OwnBytes || v.Err != nil {
		t.Errorf("%+v with %q", v.Outcome, slices.Sorted(maps.Keys(v.files)))
	}
}

func outlookStreams(attachment []byte) fileSet {
	const first, second = msgAttachment + "#00000000/", msgAttachment + "#00000001/"
	const inner = second + msgEmbedded + "/" + first
	return fileSet{
		msgProperties: make([]byte, 32), msgProperty + "1000001E": []byte("Hello"),
		first + msgAttachmentData: attachment, first + msgProperty + "3704001F": utf16Of("FACTUR~1.EXE"),
		first + msgProperty + "3707001F": utf16Of("facture n°1.exe"), second + msgProperty + "3001001F": utf16Of("Fwd"),
		inner + msgAttachmentData: smallTurnip, inner + msgProperty + "3707001E": []byte("caf\xe9.exe\x00"),
	}
}

func TestOutlookMessage(t *testing.T) {
	v := viewWrapper(t, compoundOf(t, outlookStreams(turnip)))
	v.has(t, fileSet{"facture n°1.exe": turnip, "Fwd/café.exe": smallTurnip, "body.txt": []byte("Hello")})
	if len(v.files) != 4 || v.Package || v.OwnBytes || v.Err != nil {
		t.Errorf("%+v with %q", v.Outcome, slices.Sorted(maps.Keys(v.files)))
	}
}

func packagedObject(payload []byte) []byte {
	const temporary = "C:\\Temp\\tool.exe\x00"
	b := le.AppendUint32([]byte("\x02\x00tool.exe\x00C:\\tool.exe\x00\x00\x00\x03\x00"), uint32(len(temporary)))
	b = slices.Concat(le.AppendUint32(append(b, temporary...), uint32(len(payload))), payload, []byte("trailer"))
	return append(le.AppendUint32(nil, uint32(len(b))), b...)
}

func TestPackagedObject(t *testing.T) {
	v := viewWrapper(t, compoundOf(t, fileSet{
		"ObjectPool/_1/\x01Ole10Native": packagedObject(turnip), "ObjectPool/_2/\x01Ole10Native": smallTurnip,
	}))
	v.has(t, fileSet{"ObjectPool/_1/tool.exe": turnip, "ObjectPool/_2/Ole10Native": smallTurnip})
	if !bytes.HasSuffix(v.files[metadataName], []byte("trailer")) || !v.Package {
		t.Errorf("%+v with %q", v.Outcome, v.files[metadataName])
	}
}

func TestCompoundHostileLinks(t *testing.T) {
	file := compoundOf(t, fileSet{"tool": turnip})
	sectorAt := func(field int) int { return 512 * int(le.Uint32(file[field:])+1) }
	root, fat := sectorAt(48), sectorAt(76)
	viewWrapper(t, patched(file, root+76, 0xff, 0xff, 0xff, 0xff)).has(t, fileSet{"tool": turnip}) // in no storage
	viewWrapper(t, patched(file, root+compoundEntrySize+68, 1, 0, 0, 0)).has(t, fileSet{"tool": turnip})
	viewWrapper(t, patched(file, 44, 0xff, 0xff, 0xff, 0xff)).has(t, fileSet{"tool": turnip})
	wantCause(t, viewWrapper(t, patched(file, fat+4*10, 5, 0, 0, 0)).failed["tool"], ErrDamaged, "loop")
	wantCause(t, viewWrapper(t, file[:len(file)/2]).Err, ErrDamaged, "truncated")
}

// Past 7 MB, the header no longer lists all the sectors of the FAT.
func TestLargeCompoundFile(t *testing.T) {
	streams := fileSet{"large": bytes.Repeat(turnip, 160)}
	viewWrapper(t, compoundOf(t, streams)).has(t, streams)
}

func FuzzCompound(f *testing.F) {
	fuzzWrapper(f, nil, compoundOf(f, outlookStreams([]byte("x"))), compoundOf(f, fileSet{"\x01Ole10Native": packagedObject([]byte("x"))}))
}

func tnefOf(first, second []byte) []byte {
	attribute := func(level byte, id uint32, data []byte) []byte {
		var sum uint16
		for _, c := range data {
			sum += uint16(c)
		}
		return le.AppendUint16(append(le.AppendUint32(le.AppendUint32([]byte{level}, id), uint32(len(data))), data...), sum)
	}
	property := func(tag uint32, value []byte) []byte {
		b := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, tag), 1), uint32(len(value)))
		return slices.Concat(b, value, make([]byte, -len(value)&3))
	}
	return slices.Concat([]byte(tnefMagic+"\x01\x00"), attribute(1, 0x89006, []byte{0, 0, 1, 0}),
		attribute(2, 0x69002, make([]byte, 14)), attribute(2, 0x6800f, first), attribute(2, 0x18010, []byte("TOOL.EXE\x00")),
		attribute(2, 0x69002, make([]byte, 14)), attribute(2, 0x18010, []byte("ALONGN~1.EXE\x00")),
		attribute(2, 0x69005, slices.Concat([]byte{2, 0, 0, 0}, property(0x37010102, second), property(0x3707001f, utf16Of("a long name.exe\x00")))))
}

func TestTNEF(t *testing.T) {
	winmail := tnefOf(turnip, smallTurnip)
	viewWrapper(t, winmail).has(t, fileSet{"TOOL.EXE": turnip, "a long name.exe": smallTurnip})
	wantCause(t, viewWrapper(t, winmail[:5000]).Err, ErrDamaged, "truncated")
}

func FuzzTNEF(f *testing.F) { fuzzWrapper(f, nil, tnefOf([]byte("one"), []byte("two"))) }
