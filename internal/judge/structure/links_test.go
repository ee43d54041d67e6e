package structure

import "testing"

func TestHowFarAnAddressLeads(t *testing.T) {
	for want, addresses := range map[reach][]string{
		local: {
			"", "letter.dotx", `C:\letter.dotx`, "/home/a/letter.dotx", "file:///home/a/letter.dotx", "file://C:/letter.dotx",
			"file://localhost/letter.dotx", "file://", "Macintosh HD:letter.dotx", "Disk:Users:a:letter.dotx", "notes/a:b", "#a:b",
		},
		intranet: {`\\office\letter.dotx`, "file://office/letter.dotx", "//pc/letter.dotx"},
		remote: {
			"https://office/letter.dotx", `\\example.invalid\a`, `\\\example.invalid\a`, `\\office@80\a`, `\\2130706433\a`,
			"ms-word:a", "ms-word:ofe:u:a/b", "search-ms:a:b:query=c", "http:office:80:",
		},
	} {
		for _, address := range addresses {
			if got := reachOf(address); got != want {
				t.Errorf("%q: got %d, want %d", address, got, want)
			}
		}
	}
}
