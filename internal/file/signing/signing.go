// Package signing reads who signed a program or an archive, and when. It verifies nothing.
//
// smallstep/pkcs7 (0.3.0) refuses a whole SignedData for one certificate that crypto/x509 does not parse, as it did
// with 115 of 128 timestamp tokens in real programs. This reader takes only the fields that it reports
// (RFC 5652, RFC 3161 and Microsoft's Authenticode format).
package signing

import (
	"bytes"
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
	oidSignedData       = "\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"     // 1.2.840.113549.1.7.2
	oidSigningTime      = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x05"     // 1.2.840.113549.1.9.5
	oidCountersignature = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x06"     // 1.2.840.113549.1.9.6
	oidOpusInfo         = "\x2b\x06\x01\x04\x01\x82\x37\x02\x01\x0c" // 1.3.6.1.4.1.311.2.1.12
	oidNestedSignature  = "\x2b\x06\x01\x04\x01\x82\x37\x02\x04\x01" // 1.3.6.1.4.1.311.2.4.1
	oidTimestampToken   = "\x2b\x06\x01\x04\x01\x82\x37\x03\x03\x01" // 1.3.6.1.4.1.311.3.3.1
)

var errMalformed = errors.New("malformed signature")

// A Signature is a PKCS #7 SignedData, with its first signer.
type Signature struct {
	Certificates []Certificate
	// Signer is the one of them that the signer names, or nil.
	Signer *Certificate
	// HasProgramName is whether an Authenticode signature describes its program.
	HasProgramName bool
	// Timestamp is when a timestamping authority saw the signature, or zero.
	Timestamp time.Time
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
	c.Raw, c.serial = whole.encoded, fields.take(tagInteger).content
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
	_, certificates, signers := openSignedData(data[:min(len(data), MaxSize)])
	signer := openSigner(signers.take(tagSequence).content)
	if signer.id.encoded == nil {
		return dst, errMalformed
	}
	var s Signature
	issuer, serial := signer.id.content.take(tagSequence).encoded, signer.id.content.take(tagInteger).content
	for n := 0; len(certificates) > 0 && n < maxCertificates; n++ {
		if element := certificates.next(); element.tag == tagSequence { // the others are attribute certificates
			c, ok := ParseCertificate(element.encoded)
			if !ok {
				return dst, errMalformed
			}
			if s.Certificates = append(s.Certificates, c); s.Signer == nil && bytes.Equal(c.Issuer, issuer) && bytes.Equal(c.serial, serial) {
				s.Signer = &c
			}
		}
	}
	s.HasProgramName = attribute(signer.signed, oidOpusInfo).enter(tagSequence).take(tagContext0).encoded != nil
	s.Timestamp = timestamp(signer.unsigned)
	dst = append(dst, s)
	var err error
	for nested := attribute(signer.unsigned, oidNestedSignature); len(*nested) > 0 && err == nil; {
		dst, err = Append(dst, nested.next().encoded)
	}
	return dst, err
}

// openSignedData returns the fields of a ContentInfo that holds a SignedData.
func openSignedData(data reader) (content, certificates, signers reader) {
	info := data.enter(tagSequence)
	if string(info.take(tagOID).content) != oidSignedData {
		return nil, nil, nil
	}
	fields := info.enter(tagContext0).enter(tagSequence)
	fields.take(tagInteger) // version
	fields.take(tagSet)     // digest algorithms
	content, certificates = fields.take(tagSequence).content, fields.take(tagContext0).content
	fields.take(tagContext1) // revocation lists
	return content, certificates, fields.take(tagSet).content
}

type signerInfo struct {
	id               value
	signed, unsigned reader // attributes
}

func openSigner(fields reader) (s signerInfo) {
	fields.take(tagInteger) // version
	s.id = fields.next()
	fields.take(tagSequence) // digest algorithm
	s.signed = fields.take(tagContext0).content
	fields.take(tagSequence) // signature algorithm
	fields.take(tagOctets)   // signature
	s.unsigned = fields.take(tagContext1).content
	return s
}

// attribute returns the values of the first attribute of a type.
func attribute(attributes reader, oid string) *reader {
	for len(attributes) > 0 {
		if fields := attributes.next().content; string(fields.take(tagOID).content) == oid {
			return fields.enter(tagSet)
		}
	}
	return &attributes
}

// timestamp reads a countersignature or, failing that, an RFC 3161 token.
func timestamp(unsigned reader) (t time.Time) {
	countersigner := openSigner(attribute(unsigned, oidCountersignature).take(tagSequence).content)
	when := attribute(countersigner.signed, oidSigningTime).next()
	if when.encoded == nil {
		content, _, _ := openSignedData(*attribute(unsigned, oidTimestampToken))
		content.take(tagOID)
		octets := content.enter(tagContext0).next()
		if octets.tag == tagOctets|tagConstructed {
			octets = octets.content.next()
		}
		fields := octets.content.enter(tagSequence)
		for range 5 { // it follows the version, the policy, the imprint and the serial number
			when = fields.next()
		}
	}
	if _, err := asn1.Unmarshal(when.encoded, &t); err != nil {
		return time.Time{}
	}
	return t
}
