package unwrap

import (
	"bytes"
	"strings"
	"testing"
)

func isoOf(t testing.TB, files fileSet, options ...string) []byte {
	return toolOutput(t, files, "genisoimage", append(options, "-quiet", "-no-pad", "-input-charset", "utf-8", "-o", "../out", ".")...)
}

func TestISONames(t *testing.T) {
	viewWrapper(t, isoOf(t, fileSet{"sub/long tool name.exe": turnip, "readme": smallTurnip})).
		isExactly(t, fileSet{"SUB/LONG_TOO.EXE": turnip, "README": smallTurnip})
	files := fileSet{"Déjà vu/long tool name.exe": turnip, "Small.exe": smallTurnip, "empty": {}}
	for _, options := range []string{"-J", "-R", "-J -R"} {
		t.Run(options, func(t *testing.T) { viewWrapper(t, isoOf(t, files, strings.Fields(options)...)).isExactly(t, files) })
	}
	viewWrapper(t, toolOutput(t, files, "xorriso", "-as", "mkisofs", "-J", "-R", "-o", "../out", ".")).isExactly(t, files)
	viewWrapper(t, toolOutput(t, files, "xorriso", "-as", "mkisofs", "--norock", "-iso-level", "4", "-o", "../out", ".")).isExactly(t, files)
	long := fileSet{strings.Repeat("long", 60): turnip}
	viewWrapper(t, isoOf(t, long, "-J", "-R")).isExactly(t, long)
}

func TestISOFilesInOneTree(t *testing.T) {
	files := fileSet{"windows.exe": turnip, "unix.exe": smallTurnip}
	viewWrapper(t, isoOf(t, files, "-J", "-R", "-hide", "windows.exe", "-hide-joliet", "unix.exe")).isExactly(t, files)
}

func TestISOWithUDF(t *testing.T) {
	files := fileSet{"tool.exe": turnip, "small.exe": smallTurnip}
	both := isoOf(t, files, "-J", "-udf")
	v := viewWrapper(t, both)
	if v.has(t, files); v.Err != nil {
		t.Error(v.Err)
	}
	unlisted := isoOf(t, files, "-udf")
	record := bytes.Index(unlisted, []byte("TOOL.EXE;1")) - isoRecordHeader
	viewWrapper(t, patched(unlisted, record, 0)).leftClosed(t, "ISO")
	udf := bytes.Index(both, []byte("BEA01")) - 1
	viewWrapper(t, append(both[:isoFirstDescriptor:isoFirstDescriptor], both[udf:]...)).leftClosed(t, "ISO")
}

func TestISOHostileRecords(t *testing.T) {
	files := fileSet{"dir/inner": turnip, "a": {1}, "b": {2}, "c": {3}}
	image := isoOf(t, files)
	record := func(name string) int { return bytes.LastIndex(image, []byte(name)) - isoRecordHeader }
	root := image[isoFirstDescriptor+156:][2:6]

	if v := viewWrapper(t, patched(image, record("\x03DIR")+1+2, root...)); len(v.files) != 4 || !v.OwnBytes || v.Err != nil {
		t.Errorf("a loop that leaves a file to be carved: %d members, %+v", len(v.files), v.Outcome)
	}
	cut := viewWrapper(t, image[:len(image)-10_000])
	wantCause(t, cut.Err, ErrDamaged, "truncated")
	wantCause(t, cut.failed["DIR/INNER"], ErrDamaged, "truncated")

	overlapping := bytes.Clone(image)
	for i, name := range []string{"A.;1", "B.;1", "C.;1"} {
		le.PutUint32(overlapping[record(name)+2:], 1)
		le.PutUint32(overlapping[record(name)+10:], uint32(len(image)-isoSector-i))
	}
	wantCause(t, viewWrapper(t, overlapping).failed["C"], ErrDamaged, "overlaps")
}

func FuzzISO(f *testing.F) {
	image := isoOf(f, fileSet{"dir/" + strings.Repeat("long", 50): {1}, "b": {2}}, "-J", "-R")
	fuzzWrapper(f, image[:isoFirstDescriptor], image)
}
