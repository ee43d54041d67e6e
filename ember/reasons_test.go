package ember

import (
	debugpe "debug/pe"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
)

func TestWordsArePlainAndExact(t *testing.T) {
	const stampOffset, checksumOffset, sectionFlagsOffset = 8, pe.OptionalOffset + 64, 36
	data := specimen.New(specimen.Benign, 1)
	program := pe.Parse(data)
	binary.LittleEndian.PutUint32(data[program.HeaderAt+stampOffset:], 1_700_000_001) // which no float32 holds
	binary.LittleEndian.PutUint32(data[program.HeaderAt+checksumOffset:], 0xDEADBEEF)
	flags := uint32(debugpe.IMAGE_SCN_MEM_READ | debugpe.IMAGE_SCN_MEM_WRITE | debugpe.IMAGE_SCN_MEM_EXECUTE)
	binary.LittleEndian.PutUint32(data[program.TableAt+sectionFlagsOffset:], flags)
	x := describe(data)
	for feature, want := range map[string]string{
		"TimeDateStamp in the header":                       "2023-11-14 22:13:21 UTC",
		"CheckSum in the header":                            "0xDEADBEEF",
		"e_magic in the DOS header":                         "0x5A4D",
		"the header's SYSTEM flag":                          "no",
		"whether a section is both writable and executable": "yes (" + program.SectionName(&program.Sections[0]) + ")",
	} {
		at := slices.IndexFunc(columns(), func(c column) bool { return c.about == feature })
		if got := Words(Reason{Column: at, Value: &x[at]}, data); got != want {
			t.Errorf("%s: got %q, want %q", feature, got, want)
		}
	}
}

func TestAnUnsignedFileHasOneReasonForThat(t *testing.T) {
	m, err := ParseModel(shared(t, "EMBER2024_PE.model"))
	if err != nil {
		t.Fatal(err)
	}
	data := specimen.New(specimen.Benign, 1)
	var got []string
	for _, r := range m.Reasons(describe(data)) {
		if strings.Contains(r.Feature, "sign") || strings.Contains(r.Feature, "certificate directory") {
			got = append(got, r.Feature+": "+Words(r, data))
		}
	}
	if !slices.Equal(got, []string{"signature: unsigned"}) {
		t.Errorf("got %q", got)
	}
}
