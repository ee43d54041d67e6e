package list

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
)

// describe writes a list's entries as HASH or HASH=FAMILY, or as the publisher.
func describe(list List) string {
	var words []string
	for _, entry := range list.Entries {
		word := hex.EncodeToString(entry.Hash) + entry.Publisher
		if entry.Family != "" {
			word += "=" + entry.Family
		}
		words = append(words, word)
	}
	return fmt.Sprint(words)
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	a, b := strings.Repeat("a1", 32), strings.Repeat("b2", 32)
	spell := strings.NewReplacer("<A>", a, "<B>", b, "<UPPER>", strings.ToUpper(a), "<MD5>", strings.Repeat("c3", 16), "<SHA1>", strings.Repeat("d4", 20))
	for text, want := range map[string]string{
		"":                                  "[]",
		"<A>\r<B>\r":                        "[<A> <B>]",
		"\ufeff<UPPER>\r\n\r\n;;\r\n":       "[<A>]",
		"<A>  <B>\n\\<B> *a\\nb":            "[<A> <B>]",
		"SHA256 (<B>/x.exe) = <A>":          "[<A>]",
		"path,sha256\n<B>.zip!/x,<A>":       "[<A>]",
		"Cleared\nname;sum\ntool#1.exe;<A>": "[<A>]",
		"# <B>\n<A> # not <B>":              "[<A>]",
		"build #4.exe,<A>\nb #5.exe;<B>":    "[<A> <B>]",
		"\"#4.exe\",<A>\n#<B>\n\"# <B>\"":   "[<A>]",
		"#name,sum\n#,file,sum\n1,x,<A>":    "[<A>]",
		"<A> #<B>":                          "[<A>]",
		"x,<A>,<MD5>":                       "[<A>]",
		"# name,sha256\n<A>":                "[<A>]",
		"<A>,hash\n<B>,hash":                "[<A> <B>]",
		"sha256\n<A>  a.exe":                "[<A>]",

		"<MD5>  <A>\n<SHA1>":                     "[<MD5> <SHA1>]",
		"x,<MD5>,<A>":                            "[<A>]",
		"<MD5>:68:Toy.Leek-1\n<A>:*:Toy.Kale:73": "[<MD5>=Toy.Leek-1 <A>=Toy.Kale]",
		"Publisher: Example, Inc.;;\r\n<A>":      "[Example, Inc. <A>]",

		"Title\nPath;SHA-256;Family;model\n#x;<A>;Leek;<B>\n;;;\ngone;;;<B>": "[<A>=Leek]",
		"path,sha256\n\"x\n<B>\",<A>":                                        "[<A>]",
		"md5,name\n<MD5>,Leek":                                               "[<MD5>=Leek]",
		"name,md5\na.exe,<MD5>":                                              "[<MD5>]",
		"md5,name,family\n<MD5>,a.exe,Leek":                                  "[<MD5>=Leek]",
		"md5,family\n<MD5>":                                                  "[<MD5>]",
		"sha256,family\n# a note\n<A>\nSHA256,family\n<B>":                   "[<A> <B>]",
		"path,size,sha256\n,\nx,1,<A>":                                       "[<A>]",
		"sha256,verdict\n<A>,unknown\n<B>,error":                             "[<A> <B>]",
		"sha256,verdict\n<A>,malicious\n<B>,unknown":                         "[<A>]",
		"sha256,verdict\n<A>,malicious\n<B>,suspicious":                      "[<A>]",
		"sha256,verdict\n<A>,suspicious\n<B>,unknown":                        "[<A>]",
		"sha256,verdict\n<A>,unknown\n<B>,benign":                            "[<A>]",

		"#4.exe,<A>\n<B>":         "may be a comment",
		"build # 4.exe,<A>\n<B>":  "holds no MD5",
		"x,<A>0\n<B>":             "holds no MD5",
		"x,<A>,<B>":               "several hashes",
		"<A>\n<B>0":               "holds no MD5",
		"4096:<MD5>:Section":      "holds no MD5",
		"path,sha256\nx,<A>0":     "holds no MD5",
		"path,sha256\n<A>,":       "holds no MD5",
		"<A>\nname,sha256\nx,<B>": "holds no MD5",
		"<A>\nsome words":         "holds no MD5",
		"only a title":            "holds no MD5",
	} {
		list, err := Parse(strings.NewReader(spell.Replace(text)), true)
		got := describe(list)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, spell.Replace(want)) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAnAllowListTakesTheBenignRowsOfAScan(t *testing.T) {
	hash := strings.Repeat("a1", 32)
	list, err := Parse(strings.NewReader("sha256,verdict\n"+hash+",benign"), false)
	if err != nil || describe(list) != "["+hash+"]" {
		t.Errorf("got %s, %v", describe(list), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("name,sum\nx," + strings.Repeat("a1", 32))
	f.Add("path,md5\nx," + strings.Repeat("a1", 16))
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := Parse(strings.NewReader("\n"+text), false) // the line end rules out a byte-order mark
		for _, entry := range list.Entries {
			if !strings.Contains(strings.ToLower(text), hex.EncodeToString(entry.Hash)) {
				t.Fatalf("%x is not in the list", entry.Hash)
			}
		}
	})
}
