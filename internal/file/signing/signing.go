// Package signing reads who signed a program or an archive, and when, and verifies Authenticode signatures offline.
//
// smallstep/pkcs7 (0.3.0) refuses a whole SignedData for one certificate that crypto/x509 does not parse, as it did
// with 115 of 128 timestamp tokens in real programs. This reader takes only the fields that it needs
// (RFC 5652, RFC 3161 and Microsoft's Authenticode format).
package signing

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"time"
)

// Limits on a hostile file. Real ones have up to three signatures, of some 10 KiB each.
const (
	// MaxSize is the most bytes that are read of one signature, with those nested in it.
	MaxSize         = 1 << 20
	maxSignatures   = 64
	maxCertificates = 256
)

// Object identifiers, as BER encodes them.
const (
	oidSignedData       = "\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"         // 1.2.840.113549.1.7.2
	oidContentType      = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x03"         // 1.2.840.113549.1.9.3
	oidTimestampInfo    = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x04" // 1.2.840.113549.1.9.16.1.4
	oidMessageDigest    = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x04"         // 1.2.840.113549.1.9.4
	oidIndirectData     = "\x2b\x06\x01\x04\x01\x82\x37\x02\x01\x04"     // 1.3.6.1.4.1.311.2.1.4
	oidSigningTime      = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x05"         // 1.2.840.113549.1.9.5
	oidCountersignature = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x06"         // 1.2.840.113549.1.9.6
	oidOpusInfo         = "\x2b\x06\x01\x04\x01\x82\x37\x02\x01\x0c"     // 1.3.6.1.4.1.311.2.1.12
	oidNestedSignature  = "\x2b\x06\x01\x04\x01\x82\x37\x02\x04\x01"     // 1.3.6.1.4.1.311.2.4.1
	oidTimestampToken   = "\x2b\x06\x01\x04\x01\x82\x37\x03\x03\x01"     // 1.3.6.1.4.1.311.3.3.1
)

var errMalformed = errors.New("malformed signature")

// A Signature is a PKCS #7 SignedData, with its first signer.
type Signature struct {
	Certificates []Certificate
	// Signer is the one of them that the signer names, or nil.
	Signer *Certificate
	// HasProgramName is whether an Authenticode signature describes its program.
	HasProgramName bool
	// Timestamp is when a timestamping authority saw the signature, or zero. It is only a claim.
	Timestamp time.Time
	// Size is the length of its encoding, with the signatures nested in it.
	Size int

	message  message
	stamp    timestamp
	isNested bool
}

// A Certificate holds parts of an X.509 certificate, still encoded.
type Certificate struct {
	Raw             []byte
	Subject, Issuer Name
	serial          []byte
}

// A Name is an encoded distinguished name.
type Name []byte

// Parse decodes the name. Its text is the file's own, and may be anything.
func (n Name) Parse() (name pkix.Name, ok bool) {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(n, &sequence); err != nil {
		return name, false
	}
	name.FillFromRDNSequence(&sequence)
	return name, true
}

// ParseCertificate reads the certificate that data starts with.
func ParseCertificate(data []byte) (c Certificate, ok bool) {
	whole := (*reader)(&data).take(tagSequence)
	fields := whole.content.enter(tagSequence)
	fields.take(tagContext0) // version
	c.Raw = whole.encoded
	c.serial = fields.take(tagInteger).content
	fields.take(tagSequence) // algorithm
	c.Issuer = fields.take(tagSequence).encoded
	fields.take(tagSequence) // validity
	c.Subject = fields.take(tagSequence).encoded
	return c, c.Subject != nil
}

// Append appends the signature that data starts with, and then those nested in it.
// On an error it still returns those that came before.
func Append(dst []Signature, data []byte) ([]Signature, error) {
	if len(dst) >= maxSignatures {
		return dst, nil
	}
	m, ok := parseMessage(data[:min(len(data), MaxSize)])
	if !ok {
		return dst, errMalformed
	}
	stamp := parseTimestamp(m)
	programName := attribute(m.signer.signed.content, oidOpusInfo).enter(tagSequence).take(tagContext0)
	dst = append(dst, Signature{
		Certificates:   m.certificates,
		Signer:         m.signerCertificate(),
		HasProgramName: programName.encoded != nil,
		Timestamp:      stamp.time,
		Size:           m.size,
		message:        m,
		stamp:          stamp,
	})
	firstNested := len(dst)
	var err error
	for nested := attribute(m.signer.unsigned, oidNestedSignature); len(*nested) > 0 && err == nil; {
		dst, err = Append(dst, nested.next().encoded)
	}
	for i := firstNested; i < len(dst); i++ {
		dst[i].isNested = true
	}
	return dst, err
}
