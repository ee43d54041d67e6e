package source

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

var folderFiles = []file{
	{"in/a", []byte("x")},
	{"in/empty", nil},
	{"in/one.exe", program(1, 70_000)},
	{"in/sub/twö !.exe", program(2, 4096)},
}

// pack runs a command that packs the folder "in" into a file whose name starts with "out".
func pack(t *testing.T, command string) []byte {
	t.Helper()
	args := strings.Fields(command)
	dir := writeFiles(t.TempDir(), folderFiles...)
	check(os.Mkdir(filepath.Join(dir, "in", "hollow"), 0o755))
	if slices.Contains(args, "-y") || slices.Contains(args, "-snl") || args[0] == "tar" {
		check(os.Symlink("one.exe", filepath.Join(dir, "in", "link")))
	}
	cmd := exec.Command(testenv.Program(t, args[0]), append(args[1:], "in")...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C.UTF-8", "COPYFILE_DISABLE=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "out*")))[0]))
}

func TestArchivesOfRealPrograms(t *testing.T) {
	for _, command := range []string{
		"zip -r out", "zip -r -0 out", "zip -r -y out", "zip -r -fz out", "zip -r -fd out", "zip -r -Z bzip2 out",
		"zip -r -P infected out", "zip -r -0 -P sécret out",
		"7z a out.zip", "7z a -mm=LZMA out.zip", "7z a -mm=BZip2 -pinfected out.zip",
		"7z a -mem=AES128 -pinfected out.zip", "7z a -mem=AES192 -mx0 -pother out.zip", "7z a -mem=AES256 -pother out.zip",
		"7z a out.7z", "7z a -snl out.7z", "7z a -ms=off -mhc=off out.7z", "7z a -mx0 out.7z", "7z a -mtc -mta out.7z",
		"7z a -m0=LZMA out.7z", "7z a -m0=PPMd out.7z", "7z a -m0=BZip2 out.7z", "7z a -m0=Deflate out.7z",
		"7z a -mf=BCJ out.7z", "7z a -mf=BCJ2 out.7z", "7z a -mf=Delta:4 out.7z", "7z a -mf=ARM out.7z",
		"7z a -mm=Deflate64 out.zip", "7z a -m0=Deflate64 out.7z", "7z a -mm=LZMA:eos=off out.zip", "7z a -m0=LZMA:lc=8:lp=4:eos out.7z",
		"7z a -mf=BCJ2 -m0=Deflate out.7z", "7z a -mf=ARM64 out.7z", "7z a -mf=PPC out.7z", "7z a -mf=SPARC out.7z",
		"7z a -pinfected out.7z", "7z a -psécret -mhe out.7z", "7z a -pother -mx0 out.7z", "7z a -pother -m0=PPMd out.7z",
		"7z a -pother -mf=BCJ2 -mhe out.7z", "7z a -pother -mhe -mhc=off -ms=off out.7z",
		"7z a -snl out.tar", "tar cf out", "tar czf out", "tar --format=pax -cf out", "tar --format=v7 -cf out",
	} {
		t.Run(command, func(t *testing.T) {
			members, whole := unpack(t, pack(t, command), "wrong", "other", "sécret")
			expectArchive(t, whole, false, nil)
			expectMembers(t, members, folderFiles...)
		})
	}
}

func TestWrongPassword(t *testing.T) {
	for _, command := range []string{
		"zip -r -P other out", "7z a -mem=AES256 -pother out.zip", "7z a -pother out.7z", "7z a -pother -m0=Copy -ms out.7z",
	} {
		t.Run(command, func(t *testing.T) {
			members, whole := unpack(t, pack(t, command), "wrong")
			expectArchive(t, whole, false, nil)
			if len(members) != len(folderFiles) {
				t.Fatalf("got %d members", len(members))
			}
			for _, m := range members {
				if m.Size > 1 { // a single byte can come out right by chance
					expectError(t, m, unwrap.ErrPassword)
				}
			}
		})
	}
	_, whole := unpack(t, pack(t, "7z a -pother -mhe out.7z"))
	expectArchive(t, whole, false, unwrap.ErrPassword)
}

// Of 2,000 wrong passwords, about 16 pass ZipCrypto's check byte for each member.
func TestZipCryptoCheckByteIsNotTrusted(t *testing.T) {
	var passwords []string
	for i := range 2000 {
		passwords = append(passwords, "wrong"+string(rune('A'+i)))
	}
	data := pack(t, "zip -r -0 -P right out -x in/a in/empty -r")
	members, _ := unpack(t, data, append(passwords, "right")...)
	expectMembers(t, members, folderFiles[2:]...)
}

func TestUnsupportedMethodIsNamed(t *testing.T) {
	for _, command := range []string{"7z a -mm=PPMd out.zip", "7z a -mf=IA64 out.7z"} {
		members, _ := unpack(t, pack(t, command))
		expectError(t, slices.MaxFunc(members, func(a, b Sample) int { return cmp.Compare(a.Size, b.Size) }), unwrap.ErrUnsupported)
	}
}

// No single changed byte may give a member other content without an error.
func TestDamageNeverGivesWrongContent(t *testing.T) {
	for _, command := range []string{"zip -r -0 -P infected out", "7z a -mem=AES256 -mx0 -pinfected out.zip", "7z a -mx0 -mhc=off out.7z"} {
		data, failures := pack(t, command), 0
		for at := 0; at < len(data); at += len(data) / 40 {
			spoilt := slices.Clone(data)
			spoilt[at] ^= 0x10
			members, _ := unpack(t, spoilt)
			for _, m := range members {
				if m.Err != nil {
					failures++
				} else if !slices.ContainsFunc(folderFiles, func(f file) bool { return slices.Equal(f.data, m.Data) }) {
					t.Errorf("%s, byte %d: %s has wrong content", command, at, m.Path)
				}
			}
		}
		if failures < 30 {
			t.Errorf("%s: only %d of 40 changes were noticed", command, failures)
		}
	}
}

func TestSevenZipWithOtherContent(t *testing.T) {
	data := pack(t, "7z a out.7z")
	for _, wrapped := range [][]byte{slices.Concat(program(3, 5000), data), slices.Concat(data, []byte("x"))} {
		members, whole := unpack(t, wrapped)
		expectArchive(t, whole, true, nil)
		expectMembers(t, members, folderFiles...)
	}
	_, whole := unpack(t, data[:len(data)/2])
	expectArchive(t, whole, true, unwrap.ErrDamaged)
}

func TestSparseTar(t *testing.T) {
	dir := writeFiles(t.TempDir(), file{"huge", nil}, file{"holes", []byte("start")}, file{"last", []byte("end")})
	check(os.Truncate(filepath.Join(dir, "huge"), 1<<36))
	check(os.Truncate(filepath.Join(dir, "holes"), 1<<20))
	for _, format := range []string{"gnu", "pax"} {
		data := must(exec.Command(testenv.Program(t, "gtar", "tar"), "-C", dir, "-Scf-", "-H", format, "huge", "holes", "last").Output())
		members, whole := unpack(t, data)
		expectArchive(t, whole, false, nil)
		expectError(t, members[0], ErrTooLarge)
		expectMembers(t, members[1:], file{"holes", must(os.ReadFile(filepath.Join(dir, "holes")))}, file{"last", []byte("end")})
	}
}
