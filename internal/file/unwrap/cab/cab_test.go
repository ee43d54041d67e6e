package cab_test

import (
	"bytes"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/cab"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func TestCABFromGcab(t *testing.T) {
	files := testwrap.Files{"tool.exe": testwrap.Turnip, "déjà/small.exe": testwrap.SmallTurnip, "empty": {}}
	for _, mode := range []string{"-c", "-cz"} {
		data := testwrap.ToolOutput(t, files, "gcab", mode, "../out", "tool.exe", "empty", "déjà/small.exe")
		testwrap.Open(t, data).IsExactly(t, files)
		testwrap.WantCause(t, testwrap.Open(t, testwrap.Patched(data, 1000, ^data[1000])).Failed["tool.exe"], archive.ErrDamaged, "checksum")
		testwrap.WantCause(t, testwrap.Open(t, data[:len(data)-1]).Err, archive.ErrDamaged, "truncated")
		testwrap.Open(t, testwrap.Patched(data, cab.HeaderSize+6, cab.LZX, 21)).LeftClosed(t, "CAB")
		testwrap.Open(t, testwrap.Patched(data, cab.HeaderSize+6, cab.Quantum)).LeftClosed(t, "CAB")
	}
}

func TestCABHistory(t *testing.T) {
	content := bytes.Repeat(testwrap.Turnip[1:20_000], 5)
	data := cab.Of([]cab.Folder{{Method: cab.MSZIP, Content: content}}, []cab.File{{Name: "a", Folder: 0, Start: 0, Size: len(content)}}, 32<<10)
	if len(data) > 25_000 {
		t.Fatalf("%d bytes: the blocks do not share their history", len(data))
	}
	testwrap.Open(t, data).IsExactly(t, testwrap.Files{"a": content})
	if got := testwrap.ToolOutput(t, testwrap.Files{"a.cab": data}, "sh", "-c", "gcab -x a.cab && mv a ../out"); !bytes.Equal(got, content) {
		t.Error("gcab reads the cabinet otherwise")
	}
}

func TestCABInAnyOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		folders := []cab.Folder{{Method: cab.Stored}, {Method: cab.MSZIP}, {Method: cab.Stored}}
		var files []cab.File
		want := testwrap.Files{}
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3000), 1, 6).Draw(r, "sizes") {
			name, folder := fmt.Sprint(i), rapid.IntRange(0, 2).Draw(r, "folder")
			want[name] = testwrap.Turnip[1000+i:][:size]
			files = append(files, cab.File{Name: name, Folder: folder, Start: len(folders[folder].Content), Size: size})
			folders[folder].Content = append(folders[folder].Content, want[name]...)
		}
		files = rapid.Permutation(files).Draw(r, "order")
		testwrap.Open(t, cab.Of(folders, files, rapid.IntRange(1000, 5000).Draw(r, "block"))).IsExactly(t, want)
	})
}

func oddCAB() []byte {
	return cab.Of([]cab.Folder{{Method: cab.MSZIP, Content: testwrap.Turnip[:3000]}, {Method: cab.LZX, Content: testwrap.Turnip[:10]}}, []cab.File{
		{Name: "first", Folder: 0, Start: 0, Size: 1000}, {Name: "copy", Folder: 0, Start: 0, Size: 1000}, {Name: "overlap", Folder: 0, Start: 999, Size: 10}, {Name: "long", Folder: 0, Start: 2000, Size: 2000},
		{Name: "lzx", Folder: 1, Start: 0, Size: 10}, {Name: "split", Folder: cab.ToNext, Start: 0, Size: 10},
	}, 1000)
}

func TestCABOddFiles(t *testing.T) {
	v := testwrap.Open(t, oddCAB())
	v.Has(t, testwrap.Files{"first": testwrap.Turnip[:1000], "@0x3e8": testwrap.Turnip[1000:3000]})
	testwrap.WantCause(t, v.Failed["overlap"], archive.ErrDamaged, "overlaps")
	testwrap.WantCause(t, v.Failed["long"], archive.ErrDamaged, "truncated")
	testwrap.WantCause(t, v.Failed["split"], archive.ErrDamaged, "split")
	v.LeftClosed(t, "CAB")
	if len(v.Files) != 2 || len(v.Failed) != 3 {
		t.Errorf("%d members, and failed: %v", len(v.Files), v.Failed)
	}
}

func TestWhatNoFileHoldsIsUnexplained(t *testing.T) {
	content := testwrap.Noise(1000)
	cabinet := func(fileSize, blockSize int) []byte {
		return cab.Of([]cab.Folder{{Method: cab.Stored, Content: content}}, []cab.File{{Name: "a", Size: fileSize}}, blockSize)
	}
	testwrap.Open(t, cabinet(1000, 500)).IsExactly(t, testwrap.Files{"a": content})

	// The last block says that it unpacks to nothing.
	const unpackedSizeAt, blockHeader = 6, 8 + 3
	spare := cabinet(500, 500)
	spare = testwrap.Patched(spare, len(spare)-500-blockHeader+unpackedSizeAt, 0, 0)
	for name, data := range map[string][]byte{"bytes after the file": cabinet(900, 500), "many reserve areas": cabinet(1000, 10), "a spare block": spare} {
		if v := testwrap.Open(t, data); v.Unexplained == 0 || len(v.Files) != 1 {
			t.Errorf("%s: %d members, %+v", name, len(v.Files), v.Outcome)
		}
	}
}

func FuzzCAB(f *testing.F) {
	testwrap.Fuzz(f, nil, oddCAB(), cab.Of([]cab.Folder{{Method: cab.Stored, Content: testwrap.Turnip[:40]}}, []cab.File{{Name: "a", Folder: 0, Start: 0, Size: 40}}, 16))
}
