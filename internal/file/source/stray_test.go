package source

import "testing"

func TestIsStray(t *testing.T) {
	for name, want := range map[string]bool{
		".DS_Store": true, "thumbs.DB": true, "README.md": true, "__MACOSX": true, "._a.png": true, "layout.json": true,
		"a.png": false, ".hidden": true, "a.png~": true, "..": false, "my-readme": false, "Other": false, "readme.exe": false, "README.txt.exe": false, "LicenseCrack": false,
	} {
		if IsStray(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
