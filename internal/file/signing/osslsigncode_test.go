package signing_test

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/signing"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func saved(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func year(n int) time.Time { return time.Date(n, 1, 1, 0, 0, 0, 0, time.UTC) }

// A party has a key, and a certificate that expired long ago.
type party struct {
	certificate *x509.Certificate
	key         crypto.Signer
	chain       []byte // in PEM, without the root unless it is one
	isRoot      bool
}

// issue makes a root if issuer is nil.
func issue(issuer *party, name string, template x509.Certificate) *party {
	p := &party{key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), isRoot: issuer == nil}
	if name == "Publisher" || name == "Clock" { // MD5 needs RSA; the others have keys that are quicker to make
		p.key = must(rsa.GenerateKey(rand.Reader, 2048))
	}
	template.Subject = pkix.Name{CommonName: name}
	template.NotBefore = cmp.Or(template.NotBefore, year(2010))
	template.NotAfter = cmp.Or(template.NotAfter, year(2015))
	template.BasicConstraintsValid = true
	if p.isRoot {
		issuer = &party{certificate: &template, key: p.key}
	}
	der := must(x509.CreateCertificate(rand.Reader, &template, issuer.certificate, p.key.Public(), issuer.key))
	p.certificate = must(x509.ParseCertificate(der))
	p.chain = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	if !issuer.isRoot {
		p.chain = append(p.chain, issuer.chain...)
	}
	return p
}

func (p *party) keyFile(t testing.TB) string {
	return saved(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(p.key))}))
}

var (
	authority   = x509.Certificate{IsCA: true, KeyUsage: x509.KeyUsageCertSign}
	codeSigning = x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning}}
	// RFC 3161 wants this usage marked critical, which crypto/x509 does not do.
	timestamping = x509.Certificate{ExtraExtensions: []pkix.Extension{{
		Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true,
		Value: must(asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}})),
	}}}

	root         = issue(nil, "Root", authority)
	intermediate = issue(root, "Intermediate", authority)
	publisher    = issue(intermediate, "Publisher", codeSigning)
	clock        = issue(root, "Clock", timestamping)
	testRoots    = signing.NewRoots(root.chain, nil)
)

func (p *party) stamp(t testing.TB, at time.Time) []string {
	return []string{"-TSA-certs", saved(t, p.chain), "-TSA-key", p.keyFile(t), "-TSA-time", fmt.Sprint(at.Unix())}
}

func (p *party) sign(t testing.TB, program []byte, stamp []string, options ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "signed")
	args := []string{"sign", "-in", saved(t, program), "-out", path, "-certs", saved(t, p.chain), "-key", p.keyFile(t)}
	out, err := exec.Command(testenv.Program(t, "osslsigncode"), slices.Concat(args, stamp, options)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return must(os.ReadFile(path))
}

// osslsigncodeTrusts keeps osslsigncode from fetching revocation lists.
func osslsigncodeTrusts(t *testing.T, path, roots string) bool {
	args := []string{"verify", "-ignore-cdp", "-ignore-crl", "-CAfile", roots, "-TSA-CAfile", roots, "-in", path}
	return exec.Command(testenv.Program(t, "osslsigncode"), args...).Run() == nil
}

func flipped(data []byte, at int) []byte {
	data = bytes.Clone(data)
	data[at] ^= 1
	return data
}

// stuffed adds bytes to the end of a certificate table, and also to its only entry if inEntry is set.
func stuffed(signed, extra []byte, inEntry bool) []byte {
	le := binary.LittleEndian
	span := pe.Parse(signed).CertificateSpan()
	size := uint32(span.End - span.Start)
	directoryAt := bytes.Index(signed, le.AppendUint32(le.AppendUint32(nil, uint32(span.Start)), size))
	out := slices.Concat(signed, extra)
	le.PutUint32(out[directoryAt+4:], size+uint32(len(extra)))
	if inEntry {
		le.PutUint32(out[span.Start:], size+uint32(len(extra)))
	}
	return out
}

func TestVerifyAgreesWithOsslsigncode(t *testing.T) {
	plain := testenv.NSISFile(t, "Stubs/zlib-x86-ansi")
	library := testenv.NSISFile(t, "Plugins/amd64-unicode/System.dll")
	stamp := clock.stamp(t, year(2012))
	signed := publisher.sign(t, plain, stamp)
	stranger := issue(nil, "Stranger", codeSigning)
	falseRoot := issue(nil, "Root", authority)
	webOnly := x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	lastAuthority := issue(root, "Last", x509.Certificate{IsCA: true, MaxPathLenZero: true})
	oldStyle := issue(intermediate, "Old", x509.Certificate{SignatureAlgorithm: x509.ECDSAWithSHA1})
	notForCertificates := issue(root, "Other key usage", x509.Certificate{IsCA: true, KeyUsage: x509.KeyUsageDigitalSignature})
	demanding := x509.Certificate{ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 2, 3}, Critical: true}}}
	impostor := issue(issue(nil, "Intermediate", authority), "Other", codeSigning)
	signedBy := func(p *party) []byte { return p.sign(t, plain, stamp) }
	withSpareCertificate := func(size int) []byte {
		extension := pkix.Extension{Id: asn1.ObjectIdentifier{1, 2, 3}, Value: bytes.Repeat([]byte{1}, size)}
		spare := issue(nil, "Spare", x509.Certificate{ExtraExtensions: []pkix.Extension{extension}})
		return publisher.sign(t, plain, stamp, "-ac", saved(t, spare.chain))
	}
	tableAt := int(pe.Parse(signed).CertificateSpan().Start)
	payload := []byte("smuggled")
	unstamped := publisher.sign(t, plain, nil)
	const entryHeaderSize = 8
	signatureEnd := tableAt + entryHeaderSize + must(pe.Parse(unstamped).Signatures())[0].Size

	for _, c := range []struct {
		name       string
		data       []byte
		want       result.Signature
		isStricter bool // than osslsigncode
	}{
		{name: "unsigned", data: plain, want: result.Unsigned},
		{name: "table cut off", data: signed[:tableAt], want: result.Unsigned},
		{name: "signed", data: signed, want: result.Trusted},
		{name: "64 bits with page hashes", data: publisher.sign(t, library, stamp, "-ph", "-h", "sha512"), want: result.Trusted},
		{name: "odd length", data: publisher.sign(t, append(plain, 1, 2, 3), stamp), want: result.Trusted},
		{name: "SHA-1", data: oldStyle.sign(t, plain, stamp, "-h", "sha1"), want: result.Trusted},
		{name: "nested", data: publisher.sign(t, signedBy(stranger), stamp, "-nest", "-h", "sha384"), want: result.Trusted},
		{name: "self-signed", data: signedBy(stranger), want: result.Untrusted},
		{name: "a root's name only", data: signedBy(issue(falseRoot, "Other", codeSigning)), want: result.Untrusted},
		{name: "issued by no authority", data: signedBy(issue(publisher, "Other", codeSigning)), want: result.Untrusted},
		{name: "chain too long", data: signedBy(issue(issue(lastAuthority, "Next", authority), "Other", codeSigning)), want: result.Untrusted},
		{name: "other usage", data: signedBy(issue(intermediate, "Web", webOnly)), want: result.Untrusted},
		{name: "as long as its authority allows", data: signedBy(issue(lastAuthority, "Other", codeSigning)), want: result.Trusted},
		{name: "an intermediate's name only", data: impostor.sign(t, plain, stamp, "-ac", saved(t, intermediate.chain)), want: result.Untrusted},
		{name: "issued by a key for other uses", data: signedBy(issue(notForCertificates, "Other", codeSigning)), want: result.Untrusted},
		{name: "an unknown critical extension", data: signedBy(issue(intermediate, "Other", demanding)), want: result.Untrusted},
		{name: "stamped too early", data: signedBy(issue(intermediate, "Other", x509.Certificate{NotBefore: year(2013)})), want: result.Untrusted},
		{name: "no timestamp", data: unstamped, want: result.Untrusted},
		{name: "signer's signature changed", data: flipped(unstamped, signatureEnd-1), want: result.Broken},
		{name: "stamped too late", data: publisher.sign(t, plain, clock.stamp(t, year(2016))), want: result.Untrusted},
		{name: "own clock", data: publisher.sign(t, plain, issue(falseRoot, "Clock", timestamping).stamp(t, year(2012))), want: result.Untrusted},
		{name: "time changed", data: bytes.Replace(signed, []byte("20120101000000"), []byte("20130101000000"), 1), want: result.Untrusted},
		{name: "code changed", data: flipped(signed, 2000), want: result.Broken},
		{name: "header changed", data: flipped(signed, 80), want: result.Broken},
		{name: "table copied", data: pe.Parse(library).WithCertificateOf(pe.Parse(signed)), want: result.Broken},
		{name: "cut in the table", data: signed[:len(signed)-100], want: result.Broken},
		{name: "bytes after the table", data: slices.Concat(signed, payload), want: result.Broken},
		{name: "bytes after the entry", data: stuffed(signed, payload, false), want: result.Broken, isStricter: true},
		{name: "bytes in the entry", data: stuffed(signed, payload, true), want: result.Broken, isStricter: true},
		{name: "bytes in an attribute", data: publisher.sign(t, plain, stamp, "-addUnauthenticatedBlob"), want: result.Broken, isStricter: true},
		{name: "8 KB in a certificate", data: withSpareCertificate(8000), want: result.Untrusted, isStricter: true},
		{name: "80 KB in a certificate", data: withSpareCertificate(80000), want: result.Broken, isStricter: true},
		{name: "MD5", data: publisher.sign(t, plain, stamp, "-h", "md5"), want: result.Untrusted, isStricter: true},
	} {
		got, signer := pe.Parse(c.data).Verify(testRoots)
		if got != c.want || (signer != nil) != (got == result.Trusted) {
			t.Errorf("%s: %q, want %q; signer %v", c.name, got, c.want, signer != nil)
		}
		if signer != nil && bytes.Equal(signer.Raw, stranger.certificate.Raw) {
			t.Errorf("%s: the stranger is named as the publisher", c.name)
		}
		if !c.isStricter && osslsigncodeTrusts(t, saved(t, c.data), saved(t, root.chain)) != (got == result.Trusted) {
			t.Errorf("%s: osslsigncode disagrees with %q", c.name, got)
		}
	}
}

func TestARootForTimestampsVouchesForNoCode(t *testing.T) {
	plain := testenv.NSISFile(t, "Stubs/zlib-x86-ansi")
	clockRoot := issue(nil, "Clock root", authority)
	stamp := issue(clockRoot, "Clock", timestamping).stamp(t, year(2012))
	roots := signing.NewRoots(root.chain, clockRoot.chain)
	for signer, want := range map[*party]result.Signature{publisher: result.Trusted, issue(clockRoot, "Other", codeSigning): result.Untrusted} {
		if got, _ := pe.Parse(signer.sign(t, plain, stamp)).Verify(roots); got != want {
			t.Errorf("%s: %q, want %q", signer.certificate.Subject, got, want)
		}
	}
}

func TestAnExpiredRootVouchesForNothing(t *testing.T) {
	plain := testenv.NSISFile(t, "Stubs/zlib-x86-ansi")
	oldRoot := issue(nil, "Old root", x509.Certificate{IsCA: true, NotAfter: year(2013)})
	signer := issue(oldRoot, "Other", codeSigning)
	roots := signing.NewRoots(slices.Concat(root.chain, oldRoot.chain), nil)
	for stamped, want := range map[int]result.Signature{2012: result.Trusted, 2014: result.Untrusted} {
		if got, _ := pe.Parse(signer.sign(t, plain, clock.stamp(t, year(stamped)))).Verify(roots); got != want {
			t.Errorf("stamped in %d: %q, want %q", stamped, got, want)
		}
	}
}

func TestNoChangeToWhatWasSignedIsTrusted(t *testing.T) {
	plain := testenv.NSISFile(t, "Plugins/amd64-unicode/System.dll")
	signed := publisher.sign(t, plain, clock.stamp(t, year(2012)))
	f := pe.Parse(signed)
	checksumAt := int(f.HeaderAt) + pe.OptionalOffset + 64
	if unsigned := f.WithoutCertificate(); !bytes.Equal(unsigned[checksumAt+4:], plain[checksumAt+4:]) {
		t.Error("without its certificate, the file is not as it was")
	}
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(plain)-1).Draw(t, "at")
		changed := pe.Parse(flipped(signed, at))
		if changed == nil {
			return
		}
		got, _ := changed.Verify(testRoots)
		if isChecksum := checksumAt <= at && at < checksumAt+4; (got == result.Trusted) != isChecksum {
			t.Fatalf("%q", got)
		}
	})
}

// signedPrograms gives the real programs that have a signature.
func signedPrograms(t testing.TB, visit func(path string, data []byte)) {
	err := filepath.WalkDir(testenv.Benign(t), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if f := pe.Parse(data); f != nil && f.CertificateSpan().End == int64(len(data)) {
			visit(path, data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRealProgramsAreTrusted(t *testing.T) {
	asked := map[string]bool{} // osslsigncode is slow, so it is asked once for each certificate
	signedPrograms(t, func(path string, data []byte) {
		got, signer := pe.Parse(data).Verify(signing.Microsoft)
		if got != result.Trusted {
			t.Fatalf("%s: %q", path, got)
		}
		if asked[string(signer.Raw)] {
			return
		}
		asked[string(signer.Raw)] = true
		if !osslsigncodeTrusts(t, path, "roots/codesigning.pem") {
			t.Errorf("%s: osslsigncode does not trust it", path)
		}
		if got, _ := pe.Parse(data).Verify(testRoots); got != result.Untrusted {
			t.Errorf("%s: %q with other roots", path, got)
		}
	})
	if len(asked) == 0 {
		t.Fatal("no program is signed")
	}
}

func FuzzVerify(f *testing.F) {
	signed := publisher.sign(f, testenv.NSISFile(f, "Plugins/x86-ansi/Banner.dll"), clock.stamp(f, year(2012)))
	tableAt := pe.Parse(signed).CertificateSpan().Start
	f.Add(signed[tableAt:])
	changed := flipped(signed, int(tableAt)-1)
	f.Fuzz(func(t *testing.T, table []byte) {
		for i, data := range [][]byte{bytes.Clone(changed), bytes.Clone(signed)} {
			copy(data[tableAt:], table)
			if got, _ := pe.Parse(data).Verify(testRoots); got == result.Trusted && i == 0 {
				t.Fatal("a changed file is trusted")
			}
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	var files []*pe.File
	size := 0
	signedPrograms(b, func(_ string, data []byte) {
		files = append(files, pe.Parse(data))
		size += len(data)
	})
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, f := range files {
			f.Verify(signing.Microsoft)
		}
	}
}
