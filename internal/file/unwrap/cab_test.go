package unwrap

import (
	"bytes"
	"compress/flate"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

type testFolder struct {
	method  uint16
	content []byte
}

type testCABFile struct {
	name                string
	folder, start, size int
}

// cabOf writes a cabinet with reserve areas. Unlike gcab's, its MSZIP blocks refer to those before them.
func cabOf(folders []testFolder, files []testCABFile, blockSize int) []byte {
	const headerReserve, folderReserve, blockReserve = 20, 2, 3
	var table, data, index []byte
	for _, f := range files {
		table = le.AppendUint16(le.AppendUint32(le.AppendUint32(table, uint32(f.size)), uint32(f.start)), uint16(f.folder))
		table = append(append(append(table, make([]byte, 6)...), f.name...), 0)
	}
	filesAt := cabHeaderSize + 4 + headerReserve + len(folders)*(cabFolderSize+folderReserve)
	for _, f := range folders {
		index = le.AppendUint32(index, uint32(filesAt+len(table)+len(data)))
		index = le.AppendUint16(le.AppendUint16(index, uint16((len(f.content)+blockSize-1)/blockSize)), f.method)
		index = append(index, make([]byte, folderReserve)...)
		for at := 0; at < len(f.content); at += blockSize {
			plain := f.content[at:min(at+blockSize, len(f.content))]
			block := plain
			if f.method == cabMSZIP {
				packed := bytes.NewBufferString("CK")
				w, _ := flate.NewWriterDict(packed, 9, f.content[:at])
				_, _ = w.Write(plain)
				_ = w.Close()
				block = packed.Bytes()
			}
			sizes := le.AppendUint16(le.AppendUint16(nil, uint16(len(block))), uint16(len(plain)))
			data = slices.Concat(le.AppendUint32(data, cabChecksum(block)^le.Uint32(sizes)), sizes, make([]byte, blockReserve), block)
		}
	}
	header := patched(make([]byte, cabHeaderSize+4+headerReserve), 0, []byte("MSCF")...)
	le.PutUint32(header[8:], uint32(filesAt+len(table)+len(data)))
	le.PutUint32(header[16:], uint32(filesAt))
	copy(header[24:], []byte{3, 1, byte(len(folders)), 0, 0, 0, cabHasReserve})
	le.PutUint16(header[28:], uint16(len(files)))
	copy(header[cabHeaderSize:], []byte{headerReserve, 0, folderReserve, blockReserve})
	return slices.Concat(header, index, table, data)
}

func TestCABFromGcab(t *testing.T) {
	files := fileSet{"tool.exe": turnip, "déjà/small.exe": smallTurnip, "empty": {}}
	for _, mode := range []string{"-c", "-cz"} {
		cab := toolOutput(t, files, "gcab", mode, "../out", "tool.exe", "empty", "déjà/small.exe")
		viewWrapper(t, cab).isExactly(t, files)
		wantCause(t, viewWrapper(t, patched(cab, 1000, ^cab[1000])).failed["tool.exe"], ErrDamaged, "checksum")
		wantCause(t, viewWrapper(t, cab[:len(cab)-1]).Err, ErrDamaged, "truncated")
		viewWrapper(t, patched(cab, cabHeaderSize+6, cabLZX, 21)).leftClosed(t, "CAB")
		viewWrapper(t, patched(cab, cabHeaderSize+6, cabQuantum)).leftClosed(t, "CAB")
	}
}

func TestCABHistory(t *testing.T) {
	content := bytes.Repeat(turnip[1:20_000], 5)
	cab := cabOf([]testFolder{{cabMSZIP, content}}, []testCABFile{{"a", 0, 0, len(content)}}, 32<<10)
	if len(cab) > 25_000 {
		t.Fatalf("%d bytes: the blocks do not share their history", len(cab))
	}
	viewWrapper(t, cab).isExactly(t, fileSet{"a": content})
	if got := toolOutput(t, fileSet{"a.cab": cab}, "sh", "-c", "gcab -x a.cab && mv a ../out"); !bytes.Equal(got, content) {
		t.Error("gcab reads the cabinet otherwise")
	}
}

func TestCABInAnyOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		folders := []testFolder{{method: cabStored}, {method: cabMSZIP}, {method: cabStored}}
		var files []testCABFile
		want := fileSet{}
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3000), 1, 6).Draw(r, "sizes") {
			name, folder := fmt.Sprint(i), rapid.IntRange(0, 2).Draw(r, "folder")
			want[name] = turnip[1000+i:][:size]
			files = append(files, testCABFile{name, folder, len(folders[folder].content), size})
			folders[folder].content = append(folders[folder].content, want[name]...)
		}
		files = rapid.Permutation(files).Draw(r, "order")
		viewWrapper(t, cabOf(folders, files, rapid.IntRange(1000, 5000).Draw(r, "block"))).isExactly(t, want)
	})
}

func oddCAB() []byte {
	return cabOf([]testFolder{{cabMSZIP, turnip[:3000]}, {cabLZX, turnip[:10]}}, []testCABFile{
		{"first", 0, 0, 1000}, {"copy", 0, 0, 1000}, {"overlap", 0, 999, 10}, {"long", 0, 2000, 2000},
		{"lzx", 1, 0, 10}, {"split", cabToNext, 0, 10},
	}, 1000)
}

func TestCABOddFiles(t *testing.T) {
	v := viewWrapper(t, oddCAB())
	v.has(t, fileSet{"first": turnip[:1000], "@0x3e8": turnip[1000:3000]})
	wantCause(t, v.failed["overlap"], ErrDamaged, "overlaps")
	wantCause(t, v.failed["long"], ErrDamaged, "truncated")
	wantCause(t, v.failed["split"], ErrDamaged, "split")
	v.leftClosed(t, "CAB")
	if len(v.files) != 2 || len(v.failed) != 3 {
		t.Errorf("%d members, and failed: %v", len(v.files), v.failed)
	}
}

func FuzzCAB(f *testing.F) {
	fuzzWrapper(f, nil, oddCAB(), cabOf([]testFolder{{cabStored, turnip[:40]}}, []testCABFile{{"a", 0, 0, 40}}, 16))
}
