package unwrap

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func (v wrapperView) isStubOf(t testing.TB, format, unopened string, members ...string) {
	t.Helper()
	got := slices.Sorted(maps.Keys(v.files))
	if !v.Packer || v.Format != format || v.Unopened != unopened || v.Err != nil || v.Archive && !v.OwnBytes || !slices.Equal(got, members) {
		t.Errorf("got %+v with %q, want %q", v.Outcome, got, members)
	}
}

func installerOf(t testing.TB, setting string) []byte {
	script := setting + "\nOutFile ../out\nSection\nFile tool.exe\nSectionEnd\n"
	return toolOutput(t, fileSet{"tool.exe": turnip, "a.nsi": []byte(script)}, "makensis", "a.nsi")
}

func TestUPX(t *testing.T) {
	original := testenv.NSISFile(t, "Plugins/x86-unicode/System.dll")
	packed := testenv.UPX(t, original, "-1")
	viewWrapper(t, packed).isStubOf(t, "UPX", "", "upx")
	viewWrapper(t, patched(packed, 3000, ^packed[3000])).isStubOf(t, "UPX", "UPX")

	const entryPoint = pe.OptionalOffset + 16
	diverted := patched(packed, int(pe.Parse(packed).HeaderAt)+entryPoint, 0, 0x10, 0, 0)
	viewWrapper(t, diverted).isStubOf(t, "UPX", "UPX", "upx")
	if got := wrapped(diverted); got != nil {
		t.Errorf("an altered program stands for %q", got)
	}
	// The overlay is searched once, as the unpacked program's.
	if v := viewWrapper(t, testenv.UPX(t, slices.Concat(original, turnip), "-1")); len(v.files) != 2 || v.Unexplained != 0 {
		t.Errorf("got %+v with %q", v.Outcome, slices.Sorted(maps.Keys(v.files)))
	}
}

func TestNSIS(t *testing.T) {
	for _, setting := range []string{"SetCompress off", "SetCompressor zlib", "SetCompressor /SOLID lzma"} {
		setup := installerOf(t, setting)
		v := viewWrapper(t, setup)
		v.isStubOf(t, "NSIS", "", "tool.exe")
		if v.has(t, fileSet{"tool.exe": turnip}); v.Unexplained != 0 {
			t.Errorf("%s: %d bytes are unexplained", setting, v.Unexplained)
		}
		// A program that lies where the installer claims to have data is found all the same.
		cut := setup[:len(setup)-len(turnip)/4]
		v = viewWrapper(t, slices.Concat(cut, turnip))
		if setting != "SetCompress off" && (!bytes.Equal(v.files[offsetName(int64(len(cut)))], turnip[:pe.Parse(turnip).End()]) || v.Unopened != "NSIS") {
			t.Errorf("%s: got %+v with %q", setting, v.Outcome, slices.Sorted(maps.Keys(v.files)))
		}
	}
}

// wrapped lists the members that WrappersOnly gives.
func wrapped(data []byte) (names []string) {
	s := unlimited()
	s.WrappersOnly = true
	s.Open("a", InMemory(data), func(m Member) { names = append(names, m.Name) })
	return names
}

func TestAWrapperOfOneFileGivesJustThat(t *testing.T) {
	files := fileSet{"t.exe": turnip, "note": []byte("See the attachment.\n")}
	for i, c := range []struct {
		data []byte
		want []string
	}{
		{toolOutput(t, files, "mpack", "-s", "Hello", "-d", "note", "-o", "../out", "t.exe"), []string{"t.exe"}},
		{compoundOf(t, outlookStreams(turnip)), []string{"Fwd/café.exe", "facture n°1.exe"}},
		{isoOf(t, fileSet{"t.exe": turnip}, "-J"), []string{"t.exe"}},
		{toolOutput(t, files, "gcab", "-cz", "../out", "t.exe"), []string{"t.exe"}},
		{testRAR{rar5: true}.of(testRARFile{name: "t.exe", content: turnip}), []string{"t.exe"}},
		{testenv.UPX(t, testenv.NSISFile(t, "Plugins/x86-unicode/System.dll"), "-1"), []string{"upx"}},
		{installerOf(t, ""), nil},
		{compoundOf(t, fileSet{"WordDocument": turnip}), nil},
	} {
		if got := slices.Sorted(slices.Values(wrapped(c.data))); !slices.Equal(got, c.want) {
			t.Errorf("%d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestWrappersAreFoundAtAnOffset(t *testing.T) {
	files := fileSet{"tool.exe": turnip}
	for i, wrapper := range [][]byte{
		isoOf(t, files, "-J"), compoundOf(t, files), toolOutput(t, files, "gcab", "-cz", "../out", "tool.exe"),
		testRAR{rar5: true}.of(testRARFile{name: "tool.exe", content: turnip}), installerOf(t, ""),
	} {
		v := viewWrapper(t, slices.Concat([]byte("%PDF-1.7\n"), wrapper, bytes.Repeat([]byte("text"), 20_000)))
		if v.has(t, fileSet{"@0x9!/tool.exe": turnip}); len(v.files) != 2 || len(v.failed) > 0 {
			t.Errorf("%d: got %q; failed: %v", i, slices.Sorted(maps.Keys(v.files)), v.failed)
		}
	}
}
