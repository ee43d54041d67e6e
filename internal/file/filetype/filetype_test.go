package filetype

import (
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/result"
)

func TestType(t *testing.T) {
	for want, data := range map[result.FileType]string{
		result.Empty: "", result.Text: "hello\n", result.Data: "\x00\x01\x02\xfe", result.PE: string(specimen.New(specimen.Benign, 1)), "DOS": "MZ\x00\x01",
		"PDF": "%PDF-1.7\n", "HTML": "<html><body>", "zip": string(specimen.Zip("a", "")), "APK": string(specimen.Zip("AndroidManifest.xml", "")),
		"ELF": "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 60), "ISO": strings.Repeat("\x00", 0x8001) + "CD001\x01",
	} {
		if got := Of([]byte(data)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
