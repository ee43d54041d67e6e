package facts

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	crand "crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
	"github.com/malgrain/malgrain/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func saved(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFuzzyHashesEqualTheReferencePrograms(t *testing.T) {
	tlshProgram, ssdeepProgram := testenv.Program(t, "tlsh"), testenv.Program(t, "ssdeep")
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 7, 192, 193, 255, 256, 656, 657, 3199, 3200, 6144, 50_000, checkEvery + 3} {
		noise := make([]byte, size)
		_, _ = random.Read(noise)
		for kind, data := range map[string][]byte{
			"noise": noise, "zeros": make([]byte, size), "program": specimen.Sized(specimen.Benign, 1, size),
			"noise, then zeros": slices.Concat(noise[:size/2], make([]byte, size-size/2)),
		} {
			path, got := saved(t, data), Of(t.Context(), data)
			out, _ := exec.Command(tlshProgram, "-f", path).Output() // it fails on a file that has no hash
			want := ""
			if hash, _, ok := strings.Cut(string(out), "\t"); ok && hash != "" {
				want = "T1" + strings.TrimPrefix(hash, "T1")
			}
			if got.TLSH != want {
				t.Errorf("%d bytes of %s: TLSH %q, want %q", size, kind, got.TLSH, want)
			}
			if out := must(exec.Command(ssdeepProgram, "-s", path).Output()); !bytes.Contains(out, []byte("\n"+got.SSDeep+",")) {
				t.Errorf("%d bytes of %s: ssdeep %q, want %s", size, kind, got.SSDeep, out)
			}
		}
	}
}

func TestImphashEqualsPefiles(t *testing.T) {
	const script = "import pefile, sys\nfor path in sys.argv[1:]: print(pefile.PE(path).get_imphash())"
	python := testenv.Python(t, "pefile")
	args, got := []string{"-c", script}, ""
	for _, name := range []string{"Stubs/zlib-x86-ansi", "Stubs/lzma-amd64-unicode", "Plugins/x86-ansi/NSISdl.dll", "Plugins/amd64-unicode/System.dll"} {
		data := testenv.NSISFile(t, name)
		args, got = append(args, saved(t, data)), got+Of(t.Context(), data).Imphash+"\n"
	}
	if want := string(must(exec.Command(python, args...).Output())); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestProgramFactsEqualPefiles(t *testing.T) {
	const script = `
import datetime, json, pefile, sys
for path in sys.argv[1:]:
    pe = pefile.PE(path, fast_load=True)
    pe.parse_data_directories([1, 2])
    facts = {"machine": {0x14c: "x86", 0x8664: "x64", 0xaa64: "ARM64", 0x1c4: "ARM"}.get(pe.FILE_HEADER.Machine)}
    if pe.FILE_HEADER.TimeDateStamp:
        facts["compiled"] = datetime.datetime.fromtimestamp(pe.FILE_HEADER.TimeDateStamp, datetime.timezone.utc).isoformat()
    tables = [table for info in getattr(pe, "FileInfo", [[]])[0] for table in getattr(info, "StringTable", [])]
    if tables:
        facts["version_info"] = {key.decode(): value.decode() for key, value in tables[0].entries.items() if value}
    facts["imports"] = [
        {"dll": dll.dll.decode(), "functions": [f.name.decode() if f.name else f"#{f.ordinal}" for f in dll.imports]}
        for dll in getattr(pe, "DIRECTORY_ENTRY_IMPORT", [])]
    print(json.dumps(facts))`
	var paths []string
	for _, folder := range must(filepath.Glob(filepath.Join(testenv.Benign(t), "*"))) {
		files := must(filepath.Glob(filepath.Join(folder, "*")))
		paths = append(paths, files[:min(len(files), 1)]...)
	}
	out := must(exec.Command(testenv.Python(t, "pefile"), append([]string{"-c", script}, paths...)...).Output())
	answers := json.NewDecoder(bytes.NewReader(out))
	for _, path := range paths {
		var want result.Facts
		if err := answers.Decode(&want); err != nil {
			t.Fatal(err)
		}
		f := pe.Parse(must(os.ReadFile(path)))
		got := fmt.Sprint(machine(f), compiled(f), f.VersionStrings(), imports(f.View()))
		if want := fmt.Sprint(want.Machine, want.Compiled.UTC(), want.VersionInfo, want.Imports); got != want {
			t.Errorf("%s:\ngot  %.600s\nwant %.600s", path, got, want)
		}
	}
}

func TestToolchains(t *testing.T) {
	dir := testenv.Benign(t)
	for pattern, want := range map[string]result.Toolchain{
		"7zip-bin/*": result.MSVC, "nsis-common/*.dll": result.MinGW, "pdf-poppler/*": result.MinGW, "mono-devel/*": result.DotNet,
		"esbuild*/*": result.Go, "clipboardy/*": result.Rust, "innosetup/*ISCC.exe": result.Delphi,
	} {
		paths := must(filepath.Glob(filepath.Join(dir, pattern)))
		if len(paths) == 0 {
			t.Fatalf("no file is %s", pattern)
		}
		f := pe.Parse(must(os.ReadFile(paths[0])))
		if got := toolchain(f, f.View()); got != want {
			t.Errorf("%s: got %q, want %q", paths[0], got, want)
		}
	}
}

func zipOf(name string, content []byte) []byte { return testwrap.ZipOf(testwrap.Files{name: content}) }

func newCertificate(name string) (certificate, key []byte) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), crand.Reader))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC)}
	return must(x509.CreateCertificate(crand.Reader, template, template, private.Public(), private)), must(x509.MarshalPKCS8PrivateKey(private))
}

// apk puts a signing block of the v2 scheme before a zip file's directory.
func apk(certificate []byte) []byte {
	prefix := func(data []byte) []byte { return append(le.AppendUint32(nil, uint32(len(data))), data...) }
	value := prefix(prefix(prefix(append(prefix([]byte("digests")), prefix(prefix(certificate))...))))
	pair := append(le.AppendUint32(le.AppendUint64(nil, uint64(4+len(value))), 0x7109871a), value...)
	size := le.AppendUint64(nil, uint64(len(pair)+24))
	block, data := slices.Concat(size, pair, size, []byte("APK Sig Block 42")), zipOf("AndroidManifest.xml", nil)
	pointer := data[len(data)-6:]
	at := le.Uint32(pointer)
	le.PutUint32(pointer, at+uint32(len(block)))
	return slices.Concat(data[:at], block, data[at:])
}

func TestSigner(t *testing.T) {
	const name = "Müller & Co"
	certificate, key := newCertificate(name)
	plain, path := testenv.NSISFile(t, "Stubs/zlib-x86-ansi"), filepath.Join(t.TempDir(), "signed")
	out, err := exec.Command(testenv.Program(t, "osslsigncode"), "sign", "-in", saved(t, plain), "-out", path,
		"-certs", saved(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"-key", saved(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	signed := must(os.ReadFile(path))
	pkcs7 := signed[pe.Parse(signed).Optional.DataDirectory[4].VirtualAddress+8:]
	want := result.Certificate{Name: name, Subject: "CN=" + name, Issuer: "CN=" + name, SHA256: fmt.Sprintf("%x", sha256.Sum256(certificate))}
	for kind, data := range map[string][]byte{"PE": signed, "JAR": zipOf("META-INF/CERT.EC", pkcs7), "APK": apk(certificate)} {
		if got := cmp.Or(claimedSigner(data), &result.Certificate{}); *got != want {
			t.Errorf("%s: got %+v, want %+v", kind, got, want)
		}
	}
	for kind, data := range map[string][]byte{"unsigned": plain, "cut": signed[:len(signed)-100], "elsewhere": zipOf("CERT.EC", pkcs7)} {
		if got := claimedSigner(data); got != nil {
			t.Errorf("%s: got %+v", kind, got)
		}
	}
}

func creator(data []byte) []float64 {
	x := slices.Repeat([]float64{9}, len(CreatorColumns()))
	_ = DescribeCreator(context.Background(), x, data)
	return x
}

func TestCreatorKeepsARenewedCertificateNear(t *testing.T) {
	of := func(name string) []float64 {
		certificate, _ := newCertificate(name)
		return creator(apk(certificate))
	}
	one := of("One")
	if renewed, other := floats.Distance(one, of("One"), 2), floats.Distance(one, of("Other"), 2); renewed >= other {
		t.Errorf("a renewal is %v away, and another's %v", renewed, other)
	}
	if x := creator([]byte("text")); floats.Norm(x, 1) != 0 {
		t.Errorf("text gives %v", x)
	}
}

func FuzzOf(f *testing.F) {
	certificate, _ := newCertificate("A")
	f.Add(apk(certificate))
	f.Add(zipOf("META-INF/A.RSA", certificate))
	f.Add(specimen.Sized(specimen.Benign, 1, 3000))
	f.Fuzz(func(t *testing.T, data []byte) {
		got := Of(t.Context(), data)
		if got.Type == "" || !(got.Entropy >= 0 && got.Entropy < 8.001) || floats.HasNaN(creator(data)) {
			t.Fatalf("%+v", got)
		}
	})
}

func BenchmarkOf(b *testing.B) {
	data := specimen.Sized(specimen.Benign, 1, 1<<20)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Of(b.Context(), data)
	}
}
