package office

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text)
	return data
}

// The examples of [MS-OVBA] 3.2.3 and [MS-OXRTFCP] 3.1.1.
var (
	compressedVBA = unhex("0103b002614500")
	compressedRTF = unhex("2d0000002b0000004c5a4675f1c5c7a703000a007263706731323542320af32068656c090020627705b06c647d0a800fa0")
)

func newCompound() *compound { return &compound{Content: &Content{}, room: 1 << 20} }

func TestDecompression(t *testing.T) {
	if got := newCompound().decompress(compressedVBA); !slices.Equal(got, slices.Repeat([]byte("a"), 73)) {
		t.Errorf("VBA: %q", got)
	}
	if got := decompressRTF(compressedRTF); string(got) != "{\\rtf1\\ansi\\ansicpg1252\\pard hello world}\r\n" {
		t.Errorf("RTF: %q", got)
	}
}

func TestOddChunksOfVBA(t *testing.T) {
	for compressed, want := range map[string]string{
		"0101306162":     "ab", // stored
		"0102b0010000":   "",   // a copy, with nothing before it
		"0102b0026100":   "a",  // half a copy
		"0103b002610010": "a",  // a copy from before the start
	} {
		if got := newCompound().decompress(unhex(compressed)); string(got) != want {
			t.Errorf("%s: %q", compressed, got)
		}
	}
	c := newCompound()
	if got := c.decompress(unhex("01" + strings.Repeat("03b00261fc0f", 1000))); len(got) > 1<<20 || c.Unread == nil {
		t.Errorf("%d bytes, and %v", len(got), c.Unread)
	}
}

func TestMacrosThatStartByThemselves(t *testing.T) {
	for source, want := range map[string]int{
		"Private Sub Document_Open()":   1,
		"sub _\r\n  autoopen":           1,
		"Function Frame1_Layout()":      1,
		"End Sub:Sub AutoOpen()":        1,
		"Redub Nosub AutoOpen":          0,
		"Sub Button1_Click()":           0,
		"Sub AutoOpenLater()":           0,
		`MsgBox "Hello from Auto_Open"`: 0,
	} {
		var c Content
		if c.readSource([]byte(source)); len(c.Features) != want {
			t.Errorf("%q: %v", source, c.Features)
		}
	}
}

func TestAddressesInBinaryDocuments(t *testing.T) {
	const address = "https://example.invalid/a"
	var c Content
	c.readTemplate(slices.Concat([]byte{0xff, 0xff, 18, 0, 0, 0, 0, 0, byte(len(address)), 0}, utf16le.Bytes(address)))
	c.readObjectLink(slices.Concat([]byte("\x01\x00\x00\x02\x01\x00\x00\x00"+urlMoniker+"\x34\x00\x00\x00"), utf16le.Bytes(address+"\x00")))
	if !slices.Equal(c.Features, []Feature{{Template, address}, {LinkedObject, address}}) {
		t.Errorf("%v", c.Features)
	}
}

func FuzzCompound(f *testing.F) {
	for _, name := range []string{"auto-macro.xls", "dde-default-password.xls", "cryptoapi.xls", "dde.doc", "locked.doc"} {
		data, err := os.ReadFile(filepath.Join("..", "..", "judge", "structure", "testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		content, isDocument := ReadCompound(data, []string{"s3cret"})
		if !IsCompound(data) && (isDocument || content.Unread == nil) {
			t.Error("it was read as a document")
		}
	})
}

// FuzzStream gives the same bytes to the reader of each kind of stream, none of which may panic or hang.
func FuzzStream(f *testing.F) {
	f.Add(compressedVBA)
	f.Add(compressedRTF)
	f.Add([]byte(`{\rtf1{\field{\*\fldinst DDE \u97?\'62\bin1 }}}}`))
	f.Add([]byte(`<a><fldChar fldCharType="begin"/><instrText>LINK "a"</instrText><Relationship Type="a/frame" TargetMode="External"/>`))
	f.Add(unhex("090804000006050018001000200000010000000000000000000000" + "01ae0108000000030000610362"))
	f.Add(unhex("0f00e8031800000010001110100000000000000078000300"))
	f.Add(unhex("021000000000000000040000000000000000400000136114"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		c := newCompound()
		c.readWorkbook(data)
		c.readSlides(data)
		c.readProject(data, "")
		c.readText(data, data)
		c.readTemplate(data)
		c.readObjectLink(data)
		ReadRTF(data)
		ReadXML(data)
		ReadCSV(data)
		ReadActiveMime(data)
	})
}
