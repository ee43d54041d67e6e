package mail_test

import (
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func tnefOf(first, second []byte) []byte {
	attribute := func(level byte, id uint32, data []byte) []byte {
		var sum uint16
		for _, c := range data {
			sum += uint16(c)
		}
		return le.AppendUint16(append(le.AppendUint32(le.AppendUint32([]byte{level}, id), uint32(len(data))), data...), sum)
	}
	property := func(tag uint32, value []byte) []byte {
		b := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, tag), 1), uint32(len(value)))
		return slices.Concat(b, value, make([]byte, -len(value)&3))
	}
	return slices.Concat([]byte(mail.TNEFMagic+"\x01\x00"), attribute(1, 0x89006, []byte{0, 0, 1, 0}),
		attribute(2, 0x69002, make([]byte, 14)), attribute(2, 0x6800f, first), attribute(2, 0x18010, []byte("TOOL.EXE\x00")),
		attribute(2, 0x69002, make([]byte, 14)), attribute(2, 0x18010, []byte("ALONGN~1.EXE\x00")),
		attribute(2, 0x69005, slices.Concat([]byte{2, 0, 0, 0}, property(0x37010102, second), property(0x3707001f, archive.Wide("a long name.exe\x00")))))
}

func TestTNEF(t *testing.T) {
	winmail := tnefOf(testwrap.Turnip, testwrap.SmallTurnip)
	testwrap.Open(t, winmail).Has(t, testwrap.Files{"TOOL.EXE": testwrap.Turnip, "a long name.exe": testwrap.SmallTurnip})
	testwrap.WantCause(t, testwrap.Open(t, winmail[:5000]).Err, archive.ErrDamaged, "truncated")
}

func FuzzTNEF(f *testing.F) { testwrap.Fuzz(f, nil, tnefOf([]byte("one"), []byte("two"))) }
