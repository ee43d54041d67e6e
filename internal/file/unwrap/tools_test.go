package unwrap_test

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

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
			testwrap.Open(t, testwrap.Packed(t, command), "wrong", "other", "sécret").IsExactly(t, testwrap.Folder)
		})
	}
}

func TestWrongPassword(t *testing.T) {
	for _, command := range []string{
		"zip -r -P other out", "7z a -mem=AES256 -pother out.zip", "7z a -pother out.7z", "7z a -pother -m0=Copy -ms out.7z",
	} {
		v := testwrap.Open(t, testwrap.Packed(t, command), "wrong")
		if v.OwnBytes || v.Err != nil || len(v.Files)+len(v.Failed) != len(testwrap.Folder) {
			t.Errorf("%s: %+v; failed: %v", command, v.Outcome, v.Failed)
		}
		for name, content := range testwrap.Folder {
			if len(content) > 1 { // a single byte can come out right by chance
				testwrap.WantCause(t, v.Failed[name], archive.ErrPassword, "")
			}
		}
	}
	for _, command := range []string{"7z a -pother -mhe out.7z", "7z a -pother -snl out.7z"} {
		if v := testwrap.Open(t, testwrap.Packed(t, command)); v.OwnBytes || !errors.Is(v.Err, archive.ErrPassword) {
			t.Errorf("%s: %+v", command, v.Outcome)
		}
	}
}

func TestUnsupportedMethodIsNamed(t *testing.T) {
	for _, command := range []string{"7z a -mm=PPMd out.zip", "7z a -mf=IA64 out.7z"} {
		testwrap.WantCause(t, testwrap.Open(t, testwrap.Packed(t, command)).Failed["in/one.exe"], archive.ErrUnsupported, "method")
	}
}

// No single changed byte may give a member other content without an error.
func TestDamageNeverGivesWrongContent(t *testing.T) {
	contents := slices.Collect(maps.Values(testwrap.Folder))
	for _, command := range []string{"zip -r -0 -P infected out", "7z a -mem=AES256 -mx0 -pinfected out.zip", "7z a -mx0 -mhc=off out.7z"} {
		data := testwrap.Packed(t, command)
		failures := 0
		for at := 0; at < len(data); at += len(data) / 40 {
			v := testwrap.Open(t, testwrap.Patched(data, at, data[at]^0x10))
			failures += len(v.Failed)
			for name, got := range v.Files {
				if !slices.ContainsFunc(contents, func(want []byte) bool { return bytes.Equal(got, want) }) {
					t.Errorf("%s, byte %d: %s has wrong content", command, at, name)
				}
			}
		}
		if failures < 30 {
			t.Errorf("%s: only %d of 40 changes were noticed", command, failures)
		}
	}
}

func TestSevenZipWithOtherContent(t *testing.T) {
	data := testwrap.Packed(t, "7z a out.7z")
	for _, wrapped := range [][]byte{slices.Concat(testwrap.CodeLike(3, 5000), data), slices.Concat(data, []byte("x"))} {
		v := testwrap.Open(t, wrapped)
		v.HasOnly(t, testwrap.Folder)
		if !v.OwnBytes || v.Err != nil {
			t.Errorf("got %+v", v.Outcome)
		}
	}
	testwrap.Open(t, data[:len(data)/2]).IsDamaged(t)
}
