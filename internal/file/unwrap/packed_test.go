package unwrap_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/nsis"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func TestUPX(t *testing.T) {
	original := testenv.NSISFile(t, "Plugins/x86-unicode/System.dll")
	packed := testenv.UPX(t, original, "-1")
	testwrap.Open(t, packed).IsStubOf(t, "UPX", "", "upx")
	testwrap.Open(t, testwrap.Patched(packed, 3000, ^packed[3000])).IsStubOf(t, "UPX", "UPX")

	const entryPoint = pe.OptionalOffset + 16
	diverted := testwrap.Patched(packed, int(pe.Parse(packed).HeaderAt)+entryPoint, 0, 0x10, 0, 0)
	testwrap.Open(t, diverted).IsStubOf(t, "UPX", "UPX", "upx")
	if got := wrapped(diverted); got != nil {
		t.Errorf("an altered program stands for %q", got)
	}
	// The overlay is searched once, as the unpacked program's.
	if v := testwrap.Open(t, testenv.UPX(t, slices.Concat(original, testwrap.Turnip), "-1")); len(v.Files) != 2 || v.Unexplained != 0 {
		t.Errorf("got %+v with %q", v.Outcome, slices.Sorted(maps.Keys(v.Files)))
	}
}

func TestNSIS(t *testing.T) {
	for _, setting := range []string{"SetCompress off", "SetCompressor zlib", "SetCompressor /SOLID lzma"} {
		setup := testwrap.InstallerOf(t, setting)
		v := testwrap.Open(t, setup)
		v.IsStubOf(t, "NSIS", "", "tool.exe")
		if v.Has(t, testwrap.Files{"tool.exe": testwrap.Turnip}); v.Unexplained != 0 {
			t.Errorf("%s: %d bytes are unexplained", setting, v.Unexplained)
		}
		// A program that lies where the installer claims to have data is found all the same.
		cut := setup[:len(setup)-len(testwrap.Turnip)/4]
		v = testwrap.Open(t, slices.Concat(cut, testwrap.Turnip))
		if setting != "SetCompress off" && (!bytes.Equal(v.Files[archive.OffsetName(int64(len(cut)))], testwrap.Turnip[:pe.Parse(testwrap.Turnip).End()]) || v.Unopened != "NSIS") {
			t.Errorf("%s: got %+v with %q", setting, v.Outcome, slices.Sorted(maps.Keys(v.Files)))
		}
	}
}

// wrapped lists the members that WrappersOnly gives.
func wrapped(data []byte) (names []string) {
	s := testwrap.Unlimited()
	s.WrappersOnly = true
	unwrap.Open(s, "a", archive.InMemory(data), func(m archive.Member) { names = append(names, m.Name) })
	return names
}

func TestAWrapperOfOneFileGivesJustThat(t *testing.T) {
	files := testwrap.Files{"t.exe": testwrap.Turnip, "note": []byte("See the attachment.\n")}
	for i, c := range []struct {
		data []byte
		want []string
	}{
		{testwrap.ToolOutput(t, files, "mpack", "-s", "Hello", "-d", "note", "-o", "../out", "t.exe"), []string{"t.exe"}},
		{testwrap.CompoundOf(t, testwrap.OutlookStreams(testwrap.Turnip)), []string{"Fwd/café.exe", "facture n°1.exe"}},
		{testwrap.ISOOf(t, testwrap.Files{"t.exe": testwrap.Turnip}, "-J"), []string{"t.exe"}},
		{testwrap.ToolOutput(t, files, "gcab", "-cz", "../out", "t.exe"), []string{"t.exe"}},
		{testwrap.RAROf("t.exe", testwrap.Turnip), []string{"t.exe"}},
		{testenv.UPX(t, testenv.NSISFile(t, "Plugins/x86-unicode/System.dll"), "-1"), []string{"upx"}},
		{testwrap.InstallerOf(t, ""), nil},
		{testwrap.CompoundOf(t, testwrap.Files{"WordDocument": testwrap.Turnip}), nil},
	} {
		if got := slices.Sorted(slices.Values(wrapped(c.data))); !slices.Equal(got, c.want) {
			t.Errorf("%d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestWrappersAreFoundAtAnOffset(t *testing.T) {
	files := testwrap.Files{"tool.exe": testwrap.Turnip}
	for i, wrapper := range [][]byte{
		testwrap.ISOOf(t, files, "-J"), testwrap.CompoundOf(t, files), testwrap.ToolOutput(t, files, "gcab", "-cz", "../out", "tool.exe"),
		testwrap.RAROf("tool.exe", testwrap.Turnip), testwrap.InstallerOf(t, ""),
	} {
		v := testwrap.Open(t, slices.Concat([]byte("%PDF-1.7\n"), wrapper, bytes.Repeat([]byte("text"), 20_000)))
		if v.Has(t, testwrap.Files{"@0x9!/tool.exe": testwrap.Turnip}); len(v.Files) != 2 || len(v.Failed) > 0 {
			t.Errorf("%d: got %q; failed: %v", i, slices.Sorted(maps.Keys(v.Files)), v.Failed)
		}
	}
}

func TestAProgramInAnInstallersScript(t *testing.T) {
	const scriptSizeAt, sizeAt, scriptAt = 20, 24, 32
	setup := testwrap.InstallerOf(t, "SetCompress off\nCRCCheck off")
	header := bytes.Index(setup, []byte(nsis.Format.Magic)) - int(nsis.Format.MagicAt)
	scriptEnd := header + scriptAt + int(le.Uint32(setup[header+scriptSizeAt:]))
	toy := specimen.Sized("ToyTurnip", 3, 6<<10)
	setup = slices.Insert(setup, scriptEnd, toy...)
	for _, field := range []int{scriptSizeAt, sizeAt, scriptAt - 4} {
		le.PutUint32(setup[header+field:], le.Uint32(setup[header+field:])+uint32(len(toy)))
	}
	v := testwrap.Open(t, setup)
	v.Has(t, testwrap.Files{"tool.exe": testwrap.Turnip})
	if !v.Finds(toy) {
		t.Errorf("got %+v", v.Outcome)
	}
}
