package signing

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	_ "crypto/md5" // registers the hash
	"crypto/rsa"
	_ "crypto/sha1"   // registers the hash
	_ "crypto/sha256" // registers the hash
	_ "crypto/sha512" // registers the hash
	"crypto/x509"
	"slices"

	"github.com/malgrain/malgrain/result"
)

// Anyone can add bytes to a signature without breaking it, for instance as a certificate that no chain needs.
// These limits are on the spare bytes of a file's signatures: those for which no root vouches.
const (
	// maxSpareOfTrusted leaves room for framing and cross-certificates, which took under 4 KiB in 236 real programs.
	maxSpareOfTrusted = 6 << 10
	// maxSpare leaves room for several signatures that no root vouches for at all.
	maxSpare = 64 << 10
)

// hashes gives the digest algorithms by their object identifiers.
var hashes = map[string]crypto.Hash{
	"\x2a\x86\x48\x86\xf7\x0d\x02\x05":     crypto.MD5,    // 1.2.840.113549.2.5
	"\x2b\x0e\x03\x02\x1a":                 crypto.SHA1,   // 1.3.14.3.2.26
	"\x60\x86\x48\x01\x65\x03\x04\x02\x01": crypto.SHA256, // 2.16.840.1.101.3.4.2.1
	"\x60\x86\x48\x01\x65\x03\x04\x02\x02": crypto.SHA384,
	"\x60\x86\x48\x01\x65\x03\x04\x02\x03": crypto.SHA512,
}

// Verify checks all of a file's signatures against its signed bytes, which come in parts. Every one must hold, and one
// with a trusted chain is enough. It returns the signer of the first such, or nil.
func Verify(signatures []Signature, signed [][]byte, roots *Roots) (result.Signature, *Certificate) {
	if len(signatures) == 0 {
		return result.Broken, nil
	}
	v := verifier{roots: roots, signed: signed, fileSums: map[string][]byte{}, linksLeft: maxLinks}
	var publisher *Certificate
	size := 0
	for _, s := range signatures {
		status := v.verify(&s)
		if status == result.Broken {
			return result.Broken, nil
		}
		if status == result.Trusted && publisher == nil {
			publisher = s.Signer
		}
		if !s.isNested {
			size += s.Size
		}
	}
	spare := size - v.covered
	switch {
	case spare > maxSpare:
		return result.Broken, nil
	case publisher == nil || spare > maxSpareOfTrusted:
		return result.Untrusted, nil
	}
	return result.Trusted, publisher
}

// A verifier checks the signatures of one file.
type verifier struct {
	roots     *Roots
	signed    [][]byte
	fileSums  map[string][]byte // by algorithm
	linksLeft int
	covered   int // the bytes of signatures that a root vouches for
}

func (v *verifier) verify(s *Signature) result.Signature {
	m := &s.message
	content := reader(m.content)
	content.take(tagSequence) // the kind of file
	fileDigest := parseDigest(&content)
	if !m.signer.signsType(oidIndirectData) || m.signer.hasForeignAttribute() || !v.matchesFile(fileDigest) {
		return result.Broken
	}
	if s.Signer != nil && s.Signer.decode() == nil {
		return result.Untrusted // the digest matches, and nothing more can be checked
	}
	if !m.holds() {
		return result.Broken
	}
	// Only a timestamp shows that the key was used while its certificate was valid.
	isStamped := s.stamp.isOf(m.signer.signature) && v.trusts(&s.stamp.message, x509.ExtKeyUsageTimeStamping, s.stamp.time)
	isForgeable := hashes[fileDigest.algorithm] == crypto.MD5 || hashes[m.signer.digestAlgorithm] == crypto.MD5
	if isStamped && !isForgeable && v.trusts(m, x509.ExtKeyUsageCodeSigning, s.stamp.time) {
		return result.Trusted
	}
	return result.Untrusted
}

// isOf reports whether the timestamp holds, and is for a signature.
func (t *timestamp) isOf(signature []byte) bool {
	// An authority countersigns any bytes as plain data, even those of a token with a false time.
	if t.isToken && !t.signer.signsType(oidTimestampInfo) {
		return false
	}
	return t.imprint.matches(signature) && t.holds()
}

func (v *verifier) matchesFile(d digest) bool {
	sum, isKnown := v.fileSums[d.algorithm]
	if !isKnown {
		sum = sumOf(d.algorithm, v.signed...)
		v.fileSums[d.algorithm] = sum
	}
	return sum != nil && bytes.Equal(sum, d.sum)
}

func (d digest) matches(data []byte) bool {
	sum := sumOf(d.algorithm, data)
	return sum != nil && bytes.Equal(sum, d.sum)
}

// sumOf returns nil for an unknown algorithm.
func sumOf(algorithm string, parts ...[]byte) []byte {
	hash, isKnown := hashes[algorithm]
	if !isKnown {
		return nil
	}
	h := hash.New()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// hasForeignAttribute reports whether something other than a timestamp or a signature was attached after signing.
func (s *signerInfo) hasForeignAttribute() bool {
	known := []string{oidCountersignature, oidTimestampToken, oidNestedSignature}
	for attributes := s.unsigned; len(attributes) > 0; {
		oid := attributes.enter(tagSequence).take(tagOID)
		if !slices.Contains(known, string(oid.content)) {
			return true
		}
	}
	return false
}

// holds reports whether the content was signed with the key of the certificate that the signer names.
func (m *message) holds() bool {
	certificate := m.signerCertificate().decode()
	if certificate == nil || !m.signer.contentDigest().matches(m.content) {
		return false
	}
	// What is signed is the attributes, encoded as a set.
	sum := sumOf(m.signer.digestAlgorithm, []byte{tagSet}, m.signer.signed.encoded[1:])
	switch key := certificate.PublicKey.(type) {
	case *rsa.PublicKey:
		// Old timestamping authorities signed the bare sum, without naming its algorithm.
		return rsa.VerifyPKCS1v15(key, hashes[m.signer.digestAlgorithm], sum, m.signer.signature) == nil ||
			rsa.VerifyPKCS1v15(key, 0, sum, m.signer.signature) == nil
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(key, sum, m.signer.signature)
	}
	return false
}
