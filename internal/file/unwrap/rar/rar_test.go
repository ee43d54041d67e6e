package rar_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/nwaples/rardecode/v2"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/rar"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var (
	storedRARFiles = []rar.File{{Name: "dir/tool.exe", Content: testwrap.Turnip}, {Name: "empty"}, {Name: "small.exe", Content: testwrap.SmallTurnip}}
	solidRARFiles  = []rar.File{
		{Name: "first", Content: testwrap.Turnip[:5000], Packed: rar.RAR5Packed(false, testwrap.Turnip[:5000])},
		{Name: "second", Content: testwrap.Turnip[4996:9000], Packed: rar.RAR5Packed(true, testwrap.Turnip[5000:9000]), Solid: true},
	}
)

func TestRAR(t *testing.T) {
	for name, c := range map[string]struct {
		rar.Writer
		files []rar.File
	}{
		"4":                   {rar.Writer{}, storedRARFiles},
		"4, encrypted":        {rar.Writer{Password: "infected"}, storedRARFiles},
		"4, other password":   {rar.Writer{Password: "sécret"}, storedRARFiles},
		"4, headers":          {rar.Writer{Password: "sécret", EncryptHeaders: true}, storedRARFiles},
		"4, compressed":       {rar.Writer{Password: "sécret"}, []rar.File{{Name: "a", Content: testwrap.Turnip, Packed: rar.RAR4Packed(false, testwrap.Turnip)}}},
		"5":                   {rar.Writer{RAR5: true}, storedRARFiles},
		"5, solid":            {rar.Writer{RAR5: true}, solidRARFiles},
		"5, encrypted":        {rar.Writer{RAR5: true, Password: "infected", Power: 4}, storedRARFiles},
		"5, headers":          {rar.Writer{RAR5: true, Password: "sécret", Power: 4, EncryptHeaders: true}, solidRARFiles},
		"5, solid, unchecked": {rar.Writer{RAR5: true, Password: "sécret", Power: 4, NoCheck: true}, solidRARFiles},
	} {
		t.Run(name, func(t *testing.T) {
			data := c.Of(c.files...)
			other, err := rardecode.NewReader(bytes.NewReader(data), rardecode.Password(c.Password))
			if err != nil {
				t.Fatal(err)
			}
			want := testwrap.Files{}
			for _, f := range c.files {
				want[f.Name] = f.Content
				if _, err := other.Next(); err != nil {
					t.Fatal(err)
				} else if got, err := io.ReadAll(other); err != nil || !bytes.Equal(got, f.Content) {
					t.Fatalf("rardecode alone reads %s otherwise: %v", f.Name, err)
				}
			}
			testwrap.Open(t, data, "wrong", "sécret").IsExactly(t, want)
			if cut := testwrap.Open(t, data[:len(data)-100], "sécret"); cut.Err == nil {
				t.Error("no error when it is cut short")
			}
			if c.Password != "sécret" {
				return
			}
			v := testwrap.Open(t, data)
			if delete(v.Files, "empty"); len(v.Files) > 0 {
				t.Errorf("%d members with a wrong password", len(v.Files))
			}
			if err = v.Err; !c.EncryptHeaders {
				err = v.Failed[c.files[0].Name]
			}
			testwrap.WantCause(t, err, archive.ErrPassword, "")
		})
	}
}

func TestRARSkipsWithinASolidRun(t *testing.T) {
	s := &archive.Session{Context: t.Context(), Reserve: func(int64) (func(), error) { return func() {}, nil }}
	var got bytes.Buffer
	unwrap.Open(s, "a", archive.InMemory(rar.Writer{RAR5: true}.Of(solidRARFiles...)), func(m archive.Member) {
		if m.Name == "second" {
			if err := m.Extract(func(r io.Reader) error { _, err := got.ReadFrom(r); return err }); err != nil {
				t.Error(err)
			}
		}
	})
	if !bytes.Equal(got.Bytes(), solidRARFiles[1].Content) {
		t.Error("the second file is wrong when the first is not read")
	}
}

func TestRARClaims(t *testing.T) {
	rar5 := rar.Writer{RAR5: true}
	testwrap.Open(t, rar5.Of(rar.File{Name: "a"}, rar.File{Name: "STM", Content: testwrap.Turnip, Service: true})).
		IsExactly(t, testwrap.Files{"a": nil, "a:STM": testwrap.Turnip})

	wide := solidRARFiles[0]
	wide.WindowPower = 15 // 4 GiB
	testwrap.Open(t, rar5.Of(wide)).IsExactly(t, testwrap.Files{"first": wide.Content})

	longer := solidRARFiles[0]
	longer.Content = longer.Content[:100]
	testwrap.WantCause(t, testwrap.Open(t, rar5.Of(longer, solidRARFiles[1])).Failed["second"], archive.ErrDamaged, "stated size")

	stored := rar5.Of(storedRARFiles...)
	testwrap.WantCause(t, testwrap.Open(t, testwrap.Patched(stored, 1000, ^stored[1000])).Failed["dir/tool.exe"], archive.ErrDamaged, "checksum")
	spoilt := testwrap.Open(t, testwrap.Patched(stored, len(rar.RAR5Magic), 0, 0))
	spoilt.Has(t, testwrap.Files{"dir/tool.exe": testwrap.Turnip})
	testwrap.WantCause(t, spoilt.Err, archive.ErrDamaged, "header")

	slow := rar.Writer{RAR5: true, Password: "infected", Power: archive.MaxKeyPower + 1}
	testwrap.WantCause(t, testwrap.Open(t, slow.Of(wide)).Failed["first"], archive.ErrLimit, "stretching")
}

func TestRARRunsNoPrograms(t *testing.T) {
	data := rar.Writer{}.Of(rar.File{Name: "a", Content: []byte("text"), Packed: rar.RAR4Packed(true, []byte("text"))})
	testwrap.WantCause(t, testwrap.Open(t, data).Failed["a"], rardecode.ErrInvalidVMInstruction, "")
}

func FuzzRAR(f *testing.F) {
	stored := rar.File{Name: "a", Content: []byte("stored")}
	packed := rar.File{Name: "b", Content: []byte("text"), Packed: rar.RAR5Packed(false, []byte("text"))}
	solid := rar.File{Name: "c", Content: []byte("text"), Packed: rar.RAR5Packed(true, nil), Solid: true}
	testwrap.Fuzz(f, nil, rar.Writer{}.Of(stored, rar.File{Name: "b", Content: []byte("text"), Packed: rar.RAR4Packed(false, []byte("text"))}),
		rar.Writer{RAR5: true}.Of(stored, packed, solid),
		rar.Writer{RAR5: true, Password: "infected", EncryptHeaders: true}.Of(packed, solid))
}

func TestRARDataAfterTheCompressedStream(t *testing.T) {
	text := []byte("text")
	for _, isRAR5 := range []bool{false, true} {
		packed := rar.RAR4Packed(false, text)
		if isRAR5 {
			packed = rar.RAR5Packed(false, text)
		}
		file := rar.File{Name: "a", Content: text, Packed: append(packed, testwrap.SmallTurnip...)}
		if v := testwrap.Open(t, rar.Writer{RAR5: isRAR5}.Of(file)); v.Unexplained == 0 || len(v.Failed) > 0 {
			t.Errorf("RAR 5 is %v: %+v", isRAR5, v.Outcome)
		}
	}
}

func TestNothingHidesInTheQuickListing(t *testing.T) {
	toy := specimen.Sized("ToyTurnip", 1, 6<<10)
	files := slices.Repeat([]rar.File{{Name: "a", Content: []byte{1}}}, 200)
	withListing := func(listing []byte) testwrap.View {
		return testwrap.Open(t, rar.Writer{RAR5: true}.Of(append(files, rar.File{Name: "QO", Content: listing, Service: true})...))
	}
	if v := withListing(toy); !v.Finds(toy) {
		t.Errorf("a program: %+v", v.Outcome)
	}
	if v := withListing(bytes.Repeat([]byte("header"), 1000)); v.OwnBytes {
		t.Errorf("a listing: %+v", v.Outcome)
	}
}
