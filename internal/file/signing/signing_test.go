package signing

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"slices"
	"testing"
	"time"

	"github.com/malgrain/malgrain/result"
)

// An encoder writes one element of BER.
type encoder func(tag byte, content ...[]byte) []byte

func definite(tag byte, content ...[]byte) []byte {
	joined := slices.Concat(content...)
	return append([]byte{tag, 0x82, byte(len(joined) >> 8), byte(len(joined))}, joined...)
}

func indefinite(tag byte, content ...[]byte) []byte {
	return slices.Concat([]byte{tag, 0x80}, slices.Concat(content...), []byte{0, 0})
}

func der[T any](v T) []byte {
	encoded, _ := asn1.Marshal(v)
	return encoded
}

func oid(text string) []byte  { return definite(tagOID, []byte(text)) }
func name(text string) []byte { return der(pkix.Name{CommonName: text}.ToRDNSequence()) }

func (e encoder) attribute(id string, value []byte) []byte {
	return e(tagSequence, oid(id), e(tagSet, value))
}

func (e encoder) signer(signed, unsigned []byte) []byte {
	return e(tagSequence, der(1), e(tagSequence, name("CA"), der(2)), e(tagSequence), e(tagContext0, signed),
		e(tagSequence), der([]byte("signature")), e(tagContext1, unsigned))
}

// signedData lists an authority's certificate and an attribute certificate before the signer's own.
func (e encoder) signedData(subject string, content, signed, unsigned []byte) []byte {
	certificate := func(serial int, subject string) []byte {
		return e(tagSequence, e(tagSequence, e(tagContext0, der(2)), der(serial), e(tagSequence), name("CA"), e(tagSequence), name(subject)))
	}
	return e(tagSequence, oid(oidSignedData), e(tagContext0, e(tagSequence, der(1), e(tagSet), e(tagSequence, content),
		e(tagContext0, certificate(1, "CA"), e(tagContext1), certificate(2, subject)), e(tagSet, e.signer(signed, unsigned)))))
}

var first, second = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), time.Date(2051, 1, 2, 3, 4, 5, 0, time.UTC)

// dual is a countersigned signature with a program name, and in it one with an RFC 3161 token.
func (e encoder) dual() []byte {
	info := e(tagSequence, der(1), oid("policy"), e(tagSequence), der(7), der(second))
	token := e.signedData("Clock", append(oid("info"), e(tagContext0, der(info))...), nil, nil)
	return e.signedData("Outer", nil, e.attribute(oidOpusInfo, e(tagSequence, e(tagContext0, der("name")))), slices.Concat(
		e.attribute(oidCountersignature, e.signer(e.attribute(oidSigningTime, der(first)), nil)),
		e.attribute(oidNestedSignature, e.signedData("Inner", nil, nil, e.attribute(oidTimestampToken, token)))))
}

func TestAppend(t *testing.T) {
	for _, e := range []encoder{definite, indefinite} {
		data := e.dual()
		got, err := Append(nil, data)
		if err != nil || len(got) != 2 {
			t.Fatalf("%d signatures: %v", len(got), err)
		}
		for i, s := range got {
			subject, _ := s.Signer.Subject.Parse()
			if subject.CommonName != []string{"Outer", "Inner"}[i] || len(s.Certificates) != 2 ||
				s.HasProgramName != (i == 0) || !s.Timestamp.Equal([]time.Time{first, second}[i]) {
				t.Errorf("signature %d, of %s: %+v", i, subject, s)
			}
		}
		for n := range data {
			if _, err := Append(nil, data[:n]); err == nil {
				t.Fatalf("took the first %d of %d bytes", n, len(data))
			}
		}
	}
}

func TestPlainDataIsNoTimestampToken(t *testing.T) {
	const oidData, oidSHA256 = "\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01", "\x60\x86\x48\x01\x65\x03\x04\x02\x01"
	public, private := newKey(t)
	e, signature, content := encoder(definite), []byte("signature"), []byte("content")
	for contentType, want := range map[string]bool{oidTimestampInfo: true, oidData: false} {
		attributes := reader(e(tagContext0, e.attribute(oidContentType, oid(contentType)), e.attribute(oidMessageDigest, der(sumOf(oidSHA256, content)))))
		id := reader(e(tagSequence, public.Issuer, e(tagInteger, public.serial)))
		signer := signerInfo{id: id.next(), digestAlgorithm: oidSHA256, signed: attributes.next()}
		signer.signature, _ = ecdsa.SignASN1(rand.Reader, private, sumOf(oidSHA256, []byte{tagSet}, signer.signed.encoded[1:]))
		token := timestamp{
			message: message{content: content, certificates: []Certificate{public}, signer: signer},
			imprint: digest{oidSHA256, sumOf(oidSHA256, signature)},
			isToken: true,
		}
		if token.isOf(signature) != want || token.isOf([]byte("another")) {
			t.Errorf("type %x: want %v", contentType, want)
		}
	}
}

func TestOnlyAStatedUsageStampsTime(t *testing.T) {
	unrestricted, _ := newKey(t)
	roots := NewRoots(pem.EncodeToMemory(&pem.Block{Bytes: unrestricted.Raw}), nil)
	e := encoder(definite)
	id := reader(e(tagSequence, unrestricted.Issuer, e(tagInteger, unrestricted.serial)))
	m := message{certificates: []Certificate{unrestricted}, signer: signerInfo{id: id.next()}}
	for usage, want := range map[x509.ExtKeyUsage]bool{x509.ExtKeyUsageCodeSigning: true, x509.ExtKeyUsageTimeStamping: false} {
		v := verifier{roots: roots, linksLeft: maxLinks}
		if v.trusts(&m, usage, time.Time{}) != want {
			t.Errorf("usage %v: want %v", usage, want)
		}
	}
}

func TestAnEmptyDigestOfAnUnknownAlgorithmMatchesNothing(t *testing.T) {
	empty := digest{algorithm: "unknown"}
	v := verifier{fileSums: map[string][]byte{}}
	if empty.matches([]byte("content")) || v.matchesFile(empty) {
		t.Error("anyone could write such a digest")
	}
}

func TestASignerWithNoCertificateDoesNotHold(t *testing.T) {
	if new(message).holds() {
		t.Error("it holds")
	}
	if got, _ := Verify(nil, nil, Microsoft); got != result.Broken {
		t.Errorf("a table with no signature is %q", got)
	}
}

func TestMalformedLengthsAreRefused(t *testing.T) {
	tooDeep := der(1)
	for range maxOpenValues + 1 {
		tooDeep = indefinite(tagSequence, tooDeep)
	}
	for name, data := range map[string]reader{
		"too deep":              tooDeep,
		"indefinite and simple": indefinite(tagOctets),
		"five bytes of length":  {tagOctets, 0x85, 0, 0, 0, 0, 0},
		"cut in its length":     {tagOctets, 0x82, 0},
	} {
		if got := data.next(); got.encoded != nil || len(data) > 0 {
			t.Errorf("%s: took %d bytes, and left %d", name, len(got.encoded), len(data))
		}
	}
}

func newKey(t *testing.T) (Certificate, *ecdsa.PrivateKey) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	encoded, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, private.Public(), private)
	if err != nil {
		t.Fatal(err)
	}
	certificate, _ := ParseCertificate(encoded)
	return certificate, private
}

func TestNestingIsBounded(t *testing.T) {
	e, data := encoder(definite), []byte(nil)
	for range 2 * maxSignatures {
		data = e.signedData("A", nil, nil, e.attribute(oidNestedSignature, data))
	}
	if got, _ := Append(nil, data); len(got) != maxSignatures {
		t.Errorf("%d signatures", len(got))
	}
	if _, err := Append(nil, bytes.Repeat([]byte{tagSequence, 0x80}, MaxSize)); err == nil {
		t.Error("took endless nesting")
	}
}

func FuzzAppend(f *testing.F) {
	f.Add(encoder(definite).dual())
	f.Add(encoder(indefinite).dual())
	f.Fuzz(func(t *testing.T, data []byte) {
		signatures, _ := Append(nil, data)
		for _, s := range signatures {
			for _, c := range s.Certificates {
				if c.Subject.Parse(); !bytes.Contains(data, c.Raw) || !bytes.Contains(c.Raw, c.Subject) {
					t.Fatalf("%+v is not in the data", c)
				}
			}
		}
	})
}
