package officecrypt_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/malgrain/malgrain/internal/file/officecrypt"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
)

// FuzzLock takes the stream with the parameters, and the one that is encrypted.
func FuzzLock(f *testing.F) {
	kinds := [][2]string{{"EncryptionInfo", officecrypt.PackageStream}, {"", "Workbook"}, {"1Table", "WordDocument"}}
	for name, kind := range map[string]uint8{"default-password.xlsm": 0, "locked.docx": 0, "cryptoapi.xls": 1, "locked.xls": 1, "locked.doc": 2} {
		data, err := os.ReadFile(filepath.Join("..", "..", "judge", "structure", "testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		streams, _ := ole.Streams(data)
		byName := map[string][]byte{}
		for _, stream := range streams {
			byName[stream.Path], _ = stream.Bytes()
		}
		parameters := bytes.Replace(byName[kinds[kind][0]], []byte(`"100000"`), []byte(`"9"`), 1)
		f.Add(kind, parameters, byName[kinds[kind][1]])
	}
	f.Fuzz(func(t *testing.T, kind uint8, parameters, content []byte) {
		names := kinds[int(kind)%len(kinds)]
		streams := map[string][]byte{names[0]: parameters, names[1]: content}
		lock, _ := officecrypt.Find(func(name string, limit int) []byte {
			return bytes.Clone(streams[name][:min(limit, len(streams[name]))])
		})
		if lock == nil || lock.Rounds > 50_000 {
			return
		}
		for _, password := range []string{"s3cret", officecrypt.DefaultPassword} {
			for name, data := range lock.Open(password) {
				if len(data) > len(streams[name]) {
					t.Errorf("%s grew", name)
				}
			}
		}
	})
}
