package packer

import (
	"bytes"
	stdpe "debug/pe"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// wrappers is tried in order. Packers come first, as an installer's program may be packed.
// An installer's mark is in its data or needs some, so that a bare stub, or the tool that makes one, does not match.
var wrappers = []struct {
	name string
	kind Kind
	mark mark
}{
	{"ASPack", Telling, anyOf(section(".aspack", ".ASPack"), entry("60e803000000e9eb045d4555c3e801"))},
	{"ASProtect", Packer, entry("6801......e801000000c3c3")},
	{"Crunch", Telling, section("BitArts")},
	{"Enigma", Packer, section(".enigma1", ".enigma2")},
	{"FSG", Telling, anyOf(entry("8725........619455a4b680ff13"), entry("be........ad93ad97ad5696b280a4b680ff13"))},
	{"kkrunchy", Packer, section("kkrunchy")},
	{"MEW", Telling, section("MEW", "MEW\x00F\x12\xd2\xc3", "\x02\xd2u\xdb\x8a\x16\xeb\xd4")},
	{"MPRESS", Packer, section(".MPRESS1", ".MPRESS2")},
	{"NeoLite", Telling, section(".neolit", ".neolite")},
	{"NsPack", Telling, section(".nsp0", ".nsp1", "nsp0", "nsp1")},
	{"PEBundle", Telling, section("pebundle", "PEBundle")},
	{"PECompact", Packer, anyOf(section("pec1", "PEC2"), entry("b8........5064ff35000000006489250000000033c089085045436f6d70616374"))},
	{"PELock", Packer, section("PELOCKnt")},
	{"Perplex", Telling, section(".perplex")},
	{"PESpin", Telling, section(".taz")},
	{"Petite", Telling, section(".petite", "petite")},
	{"RLPack", Telling, section(".RLPack")},
	{"SVKP", Telling, section(".svkp")},
	{"Themida", Packer, anyOf(section(".themida", ".Themida", "Themida", "Themida ", ".winlice", "WinLicen"), themidaLayout)},
	{"Upack", Telling, anyOf(section(".Upack", ".ByDwing"), header(0, "MZKERNEL32.DLL"), header(0, "MZLoadLibraryA"))},
	{"VMProtect", Packer, section(".vmp0", ".vmp1", ".vmp2")},
	{"WWPack32", Telling, section(".WWP32", ".WWPACK")},
	{"Yoda", Telling, section(".yP", ".y0da")},
	{"UPX", Packer, anyOf(section("UPX0", "UPX1"), both(upxLayout, upxStub))},

	{"NSIS", Installer, anyOf(appendedNear("\xef\xbe\xad\xdeNullsoftInst"), both(section(".ndata"), hasOverlay))},
	{"Inno Setup", Installer, appended("zlb\x1a", "idska32\x1a", "Inno Setup Setup Data")},
	{"PyInstaller", Installer, both(appended("\x78\xda", "\x78\x9c", "PYZ\x00"), pyInstallerLoader)},
	{"py2exe", Installer, resourceType("PYTHONSCRIPT")},
	{"AutoIt", Installer, anyOf(appendedNear("\xa3\x48\x4b\xbe\x98\x6c\x4a\xa9"), rawResource("SCRIPT"))},
	{"AutoHotkey", Installer, rawResource(">AUTOHOTKEY SCRIPT<")},
	{"InstallShield", Installer, anyOf(appendedNear("InstallShield\x00"), appendedNear("ISSetupStream\x00"))},
	{"WiX Burn", Installer, both(section(".wixburn"), hasOverlay)},
	{"Smart Install Maker", Installer, appended("Smart Install Maker v")},
	{"Clickteam", Installer, appended("wwgT)")},
	{"IExpress", Installer, both(rawResource("CABINET"), rawResource("RUNPROGRAM"))},
	{"7-Zip SFX", Installer, anyOf(appended("7z\xbc\xaf\x27\x1c"), appendedNear(";!@Install@!UTF-8!"))},
	{"WinRAR SFX", Installer, appendedNear("Rar!\x1a\x07")},
	{"WinZip SFX", Installer, section("_winzip_")},
}

var (
	themidaFirst = [8]byte([]byte("   \x00    "))
	themidaThird = [8]byte([]byte(".idata  "))
)

// themidaLayout matches versions 1 and 2, which pad their sections' names with spaces.
func themidaLayout(p *program) bool {
	return len(p.Sections) > 3 && p.Sections[0].Name == themidaFirst && p.Sections[2].Name == themidaThird
}

// upxLayout matches an empty section to unpack into, and then one that can be both written and run.
func upxLayout(p *program) bool {
	const access = stdpe.IMAGE_SCN_MEM_WRITE | stdpe.IMAGE_SCN_MEM_EXECUTE
	return len(p.Sections) >= 3 && p.Sections[0].SizeOfRawData == 0 && p.Sections[1].Characteristics&access == access
}

// upxStub matches UPX's code near the entry point. If that lies past the end of the data, or is other code, it matches
// the sizes that UPX gives the header: the second section is all the code, and the first all that is uninitialised.
func upxStub(p *program) bool {
	const near = 256
	code := p.entry[:min(len(p.entry), near)]
	if bytes.Contains(code, []byte("\x8b\x1e\x83\xee\xfc\x11\xdb")) || bytes.Contains(code, []byte("\x8b\x1e\x48\x83\xee\xfc\x11\xdb")) {
		return true // NRV's load of the next 32 bits
	}
	o, first, second := &p.Optional, &p.Sections[0], &p.Sections[1]
	return o.SizeOfUninitializedData == first.VirtualSize && o.BaseOfCode == second.VirtualAddress && o.SizeOfCode == second.VirtualSize
}

// pyInstallerLoader looks for a name that every loader gives Python, as PyInstaller's own mark is at the file's end.
// It is the only search of a section, and is made only when the overlay starts as PyInstaller's does.
func pyInstallerLoader(p *program) bool {
	const searched = 128 << 10 // its strings take about 50 KiB
	for i := range p.Sections {
		if s := &p.Sections[i]; isReadOnlyData(s) {
			data := p.Data(s)
			return bytes.Contains(data[:min(len(data), searched)], []byte("_MEIPASS"))
		}
	}
	return false
}

func isReadOnlyData(s *pe.Section) bool { return string(s.Name[:]) == ".rdata\x00\x00" }
