package cli

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
)

func TestAllowLists(t *testing.T) {
	a, b := strings.Repeat("a1", 32), strings.Repeat("b2", 32)
	spell := strings.NewReplacer("<A>", a, "<B>", b, "<UPPER>", strings.ToUpper(a))
	for list, want := range map[string]string{
		"":                                    "[]",
		"<A>\r<B>\r":                          "[<A> <B>]",
		"\ufeff<UPPER>\r\n\r\n;;\r\n":         "[<A>]",
		"<A>  <B>\n\\<B> *a\\nb":              "[<A> <B>]",
		"SHA256 (<B>/x.exe) = <A>":            "[<A>]",
		"path,sha256\n<B>.zip!/x,<A>":         "[<A>]",
		"Cleared\nname;sum\ntool#1.exe;<A>":   "[<A>]",
		"# <B>\n<A> # not <B>":                "[<A>]",
		"build #4.exe,<A>\nb #5.exe;<B>":      "[<A> <B>]",
		"\"#4.exe\",<A>\n#<B>\n\"# <B>\"":     "[<A>]",
		"#name,sum\n#,file,sum\n1,x,<A>":      "[<A>]",
		"#4.exe,<A>\n<B>":                     "may be a comment",
		"build # 4.exe,<A>\n<B>":              "holds no SHA-256 sum",
		"x,<A>0\n<B>":                         "holds no SHA-256 sum",
		"x,<A>,<B>":                           "several sums",
		"<A>\n<B>0":                           "holds no SHA-256 sum",
		"d41d8cd98f00b204e9800998ecf8427e  x": "holds no SHA-256 sum",
	} {
		sums, err := parseAllowList(strings.NewReader(spell.Replace(list)))
		if got := fmt.Sprintf("%x %v", sums, err); !strings.Contains(got, spell.Replace(want)) || (err == nil) != (want[0] == '[') {
			t.Errorf("%q: got %s, want %s", list, got, want)
		}
	}
}

func FuzzAllowList(f *testing.F) {
	f.Add("name,sum\nx," + strings.Repeat("a1", 32))
	f.Fuzz(func(t *testing.T, list string) {
		sums, _ := parseAllowList(strings.NewReader("\n" + list)) // the line end rules out a byte-order mark
		for _, sum := range sums {
			if !strings.Contains(strings.ToLower(list), hex.EncodeToString(sum[:])) {
				t.Fatalf("%x is not in the list", sum)
			}
		}
	})
}
