package packer

// A wrapper is marked by any of its sections' names, or by its other mark.
type wrapper struct {
	name     string
	sections []string
	mark     test
	// layout is set for a packer that harmless programs use too. It takes more than one name to pass.
	layout test
	// payload finds what an installer unpacks and, where that could be appended to any program, the stub that would do it.
	payload test
}

var (
	asProtectEntry = entry("6801......e801000000c3c3")
	peCompactEntry = entry("b8........5064ff35000000006489250000000033c089085045436f6d70616374")
)

// packers are tried before installers, since an installer's stub may be packed.
var packers = []wrapper{
	{name: "ASPack", sections: []string{".aspack", ".ASPack"}, mark: entry("60e803000000e9eb045d4555c3e801")},
	{name: "ASProtect", mark: asProtectEntry, layout: asProtectEntry},
	{name: "Crunch", sections: []string{"BitArts"}},
	{name: "Enigma", sections: []string{".enigma1", ".enigma2"}, layout: hasSections(".enigma1", ".enigma2")},
	{name: "FSG", mark: anyOf(entry("8725........619455a4b680ff13"), entry("be........ad93ad97ad5696b280a4b680ff13"))},
	{name: "kkrunchy", sections: []string{"kkrunchy"}, layout: hasOneSection},
	{name: "MEW", sections: []string{"MEW", "MEW\x00F\x12\xd2\xc3", "\x02\xd2u\xdb\x8a\x16\xeb\xd4"}},
	{name: "MPRESS", sections: []string{".MPRESS1", ".MPRESS2"}, layout: hasSections(".MPRESS1", ".MPRESS2")},
	{name: "NeoLite", sections: []string{".neolit", ".neolite"}},
	{name: "NsPack", sections: []string{".nsp0", ".nsp1", "nsp0", "nsp1"}},
	{name: "PEBundle", sections: []string{"pebundle", "PEBundle"}},
	{name: "PECompact", sections: []string{"pec1", "PEC2"}, mark: peCompactEntry, layout: peCompactEntry},
	{name: "PELock", sections: []string{"PELOCKnt"}},
	{name: "Perplex", sections: []string{".perplex"}},
	{name: "PESpin", sections: []string{".taz"}},
	{name: "Petite", sections: []string{".petite", "petite"}},
	{name: "RLPack", sections: []string{".RLPack"}},
	{name: "SVKP", sections: []string{".svkp"}},
	{
		name:     "Themida",
		sections: []string{".themida", ".Themida", "Themida", "Themida ", ".winlice", "WinLicen"},
		mark:     isOldThemida,
		layout:   anyOf(isOldThemida, allOf(hasSections(".boot"), anyOf(unpacksInto(".themida"), unpacksInto(".winlice")))),
	},
	{name: "Upack", sections: []string{".Upack", ".ByDwing"}, mark: startsWith(file, "MZKERNEL32.DLL", "MZLoadLibraryA")},
	{
		name:     "VMProtect",
		sections: []string{".vmp0", ".vmp1", ".vmp2"},
		layout:   anyOf(hasSections(".vmp0", ".vmp1"), hasSections(".vmp0", ".vmp2")),
	},
	{name: "WWPack32", sections: []string{".WWP32", ".WWPACK"}},
	{name: "Yoda", sections: []string{".yP", ".y0da"}},
	{name: "UPX", sections: []string{"UPX0", "UPX1"}, mark: isUPX}, // Of has already matched one with its payload
}

const (
	autoItMagic  = "\xa3\x48\x4b\xbe\x98\x6c\x4a\xa9"
	cabinetMagic = "MSCF\x00\x00\x00\x00"
)

var installers = []wrapper{
	{name: "NSIS", sections: []string{".ndata"}, payload: allOf(hasNSISVariables, hasNSISData)},
	{name: "Inno Setup", mark: startsWith(overlay, "zlb\x1a", "idska32\x1a", "Inno Setup Setup Data"), payload: appendedTo("Inno Setup")},
	{name: "PyInstaller", mark: startsWith(overlay, "\x78\xda", "\x78\x9c", "PYZ\x00"), payload: appendedTo("_MEIPASS")},
	{name: "py2exe", mark: startsWith(resourceOfType("PYTHONSCRIPT"), "\x12\x34\x56\x78"), payload: mentions("Py_Initialize")},
	{name: "AutoIt", mark: hasNearStart(overlay, autoItMagic), payload: mentions("AutoIt")},
	{name: "AutoIt", mark: startsWith(rawResource("SCRIPT"), autoItMagic), payload: mentions("AutoIt")},
	{name: "AutoHotkey", mark: exists(rawResource(">AUTOHOTKEY SCRIPT<")), payload: mentions("AutoHotkey")},
	{name: "InstallShield", mark: hasNearStart(overlay, "InstallShield\x00", "ISSetupStream\x00"), payload: appendedTo("InstallShield")},
	{
		name:     "WiX Burn",
		sections: []string{".wixburn"},
		payload:  allOf(startsWith(section(".wixburn"), "\x00\x43\xf1\x00"), hasNearStart(overlay, cabinetMagic), isCompressed(overlay)),
	},
	{name: "Smart Install Maker", mark: startsWith(overlay, "Smart Install Maker v"), payload: appendedTo("Smart Install Maker")},
	{name: "Clickteam", mark: startsWith(overlay, "wwgT)"), payload: anyOf(appendedTo("Clickteam"), appendedTo("clickteam"))},
	{name: "IExpress", mark: exists(rawResource("RUNPROGRAM")), payload: allOf(startsWith(rawResource("CABINET"), cabinetMagic), mentions("wextract"))},
	{
		name:    "7-Zip SFX",
		mark:    anyOf(startsWith(overlay, "7z\xbc\xaf\x27\x1c"), hasNearStart(overlay, ";!@Install@!UTF-8!")),
		payload: anyOf(appendedTo("7-Zip"), appendedTo("Igor Pavlov")),
	},
	{name: "WinRAR SFX", mark: hasNearStart(overlay, "Rar!\x1a\x07"), payload: anyOf(appendedTo("WinRAR"), appendedTo("RarSFX"))},
	{
		name:     "WinZip SFX",
		sections: []string{"_winzip_"},
		payload:  allOf(hasNearStart(section("_winzip_"), "PK\x03\x04"), isCompressed(section("_winzip_")), mentions("WinZip")),
	},
}

// appendedTo matches a compressed overlay after a stub that mentions a text.
func appendedTo(text string) test { return allOf(isCompressed(overlay), mentions(text)) }
