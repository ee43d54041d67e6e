package mail_test

import (
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func TestTNEF(t *testing.T) {
	winmail := testwrap.TNEFOf(testwrap.Turnip, testwrap.SmallTurnip)
	testwrap.Open(t, winmail).Has(t, testwrap.Files{"TOOL.EXE": testwrap.Turnip, "a long name.exe": testwrap.SmallTurnip})
	testwrap.WantCause(t, testwrap.Open(t, winmail[:5000]).Err, archive.ErrDamaged, "truncated")
}

func FuzzTNEF(f *testing.F) { testwrap.Fuzz(f, nil, testwrap.TNEFOf([]byte("one"), []byte("two"))) }

func TestTNEFNameAfterLongData(t *testing.T) {
	testwrap.Open(t, testwrap.TNEFOf(testwrap.SmallTurnip, testwrap.Turnip)).
		Has(t, testwrap.Files{"TOOL.EXE": testwrap.SmallTurnip, "a long name.exe": testwrap.Turnip})
}
