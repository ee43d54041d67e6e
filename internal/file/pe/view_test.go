package pe

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

const pefileScript = `
import pefile, sys
for path in sys.argv[1:]:
    try:
        p = pefile.PE(data=open(path, "rb").read())
    except pefile.PEFormatError:
        print("refused")
        continue
    exports = p.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(p, "DIRECTORY_ENTRY_EXPORT") else []
    imports = sum(len(dll.imports) for dll in getattr(p, "DIRECTORY_ENTRY_IMPORT", []))
    print(len(p.sections), imports, len(exports), len(p.get_overlay() or b""))
`

// viewSummary is what pefileScript prints.
func viewSummary(data []byte) string {
	v := Parse(data).View()
	if v == nil {
		return "refused"
	}
	imports := 0
	for _, dll := range v.Imports {
		imports += len(dll.Functions)
	}
	return fmt.Sprint(len(v.Sections), imports, len(v.Details().Exports), int64(len(data))-v.OverlayAt())
}

func TestViewAgreesWithPefileOnDamagedFiles(t *testing.T) {
	python, dir, random := testenv.Python(t, "pefile"), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	var paths, got []string
	for _, name := range []string{"Plugins/x86-ansi/Banner.dll", "Plugins/amd64-unicode/Banner.dll"} {
		whole := testenv.NSISFile(t, name)
		for i := range 60 {
			data := slices.Clone(whole)
			if i%3 == 1 {
				data = data[:1+random.IntN(len(data)-1)]
			} else if i > 0 {
				le.PutUint32(data[0x84+4*random.IntN(120):], random.Uint32()>>random.IntN(33))
			}
			path := filepath.Join(dir, fmt.Sprint(len(paths)))
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			paths, got = append(paths, path), append(got, viewSummary(data))
		}
	}
	out, err := exec.Command(python, append([]string{"-c", pefileScript}, paths...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for i, want := range strings.Split(strings.TrimSpace(string(out)), "\n") {
		if got[i] != want {
			t.Errorf("file %d: got %s, want %s", i, got[i], want)
		}
	}
}

func FuzzView(f *testing.F) {
	f.Add(specimen.Sized(specimen.Benign, 1, 3000))
	f.Add(testenv.NSISFile(f, "Plugins/x86-ansi/Banner.dll"))
	f.Add(testenv.NSISFile(f, "Plugins/amd64-unicode/Banner.dll"))
	f.Fuzz(func(t *testing.T, data []byte) {
		v := Parse(data).View()
		if v == nil {
			return
		}
		v.Details()
		v.File.Rich()
		_, _ = v.File.Signatures()
		for _, s := range append(v.Sections, ViewSection{End: v.OverlayAt()}) {
			if s.Start < 0 || s.Start > s.End || s.End > int64(len(data)) {
				t.Fatalf("bytes %d to %d of %d", s.Start, s.End, len(data))
			}
		}
	})
}
