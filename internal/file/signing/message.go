package signing

import (
	"bytes"
	"encoding/asn1"
	"time"
)

// A message is some content with its signer: a SignedData, or a countersignature.
type message struct {
	content      []byte // without its tag and length
	certificates []Certificate
	signer       signerInfo
	size         int
}

type signerInfo struct {
	id              value
	digestAlgorithm string
	signed          value // attributes
	signature       []byte
	unsigned        reader // attributes
}

// A timestamp is an authority's word that it saw a signature at some time.
type timestamp struct {
	message
	time time.Time
	// imprint is the digest of the signature that was seen.
	imprint digest
	// isToken is set for RFC 3161, and not for a countersignature.
	isToken bool
}

// A digest is a hash's value, with the object identifier of its algorithm.
type digest struct {
	algorithm string
	sum       []byte
}

// parseMessage reads a ContentInfo that holds a SignedData.
func parseMessage(data reader) (m message, ok bool) {
	whole := data.take(tagSequence)
	m.size = len(whole.encoded)
	if string(whole.content.take(tagOID).content) != oidSignedData {
		return m, false
	}
	fields := whole.content.enter(tagContext0).enter(tagSequence)
	fields.take(tagInteger) // version
	fields.take(tagSet)     // digest algorithms
	contentInfo := fields.enter(tagSequence)
	certificates := fields.take(tagContext0).content
	fields.take(tagContext1) // revocation lists
	m.signer = parseSigner(fields.enter(tagSet).take(tagSequence).content)

	contentInfo.take(tagOID) // the content's type, which counts only as the signer repeats it
	content := contentInfo.enter(tagContext0).next()
	if content.tag == tagOctets|tagConstructed {
		content = content.content.next()
	}
	m.content = content.content

	for n := 0; len(certificates) > 0 && n < maxCertificates; n++ {
		element := certificates.next()
		if element.tag != tagSequence { // an attribute certificate
			continue
		}
		c, ok := ParseCertificate(element.encoded)
		if !ok {
			return m, false
		}
		m.certificates = append(m.certificates, c)
	}
	return m, m.signer.id.encoded != nil
}

func parseSigner(fields reader) (s signerInfo) {
	fields.take(tagInteger) // version
	s.id = fields.next()
	s.digestAlgorithm = parseAlgorithm(&fields)
	s.signed = fields.take(tagContext0)
	fields.take(tagSequence) // the signature's algorithm, which the key implies
	s.signature = fields.take(tagOctets).content
	s.unsigned = fields.take(tagContext1).content
	return s
}

func parseAlgorithm(fields *reader) string {
	return string(fields.enter(tagSequence).take(tagOID).content)
}

func parseDigest(fields *reader) digest {
	info := fields.enter(tagSequence)
	algorithm := parseAlgorithm(info)
	return digest{algorithm, info.take(tagOctets).content}
}

// signerCertificate returns the certificate that the signer names, or nil.
func (m *message) signerCertificate() *Certificate {
	id := m.signer.id.content
	issuer := id.take(tagSequence).encoded
	serial := id.take(tagInteger).content
	for i, c := range m.certificates {
		if bytes.Equal(c.Issuer, issuer) && bytes.Equal(c.serial, serial) {
			return &m.certificates[i]
		}
	}
	return nil
}

// contentDigest returns the digest that the signer gives for the content.
func (s *signerInfo) contentDigest() digest {
	return digest{s.digestAlgorithm, attribute(s.signed.content, oidMessageDigest).take(tagOctets).content}
}

func (s *signerInfo) signsType(oid string) bool {
	return string(attribute(s.signed.content, oidContentType).take(tagOID).content) == oid
}

// attribute returns the values of the first attribute of a type.
func attribute(attributes reader, oid string) *reader {
	for len(attributes) > 0 {
		fields := attributes.next().content
		if string(fields.take(tagOID).content) == oid {
			return fields.enter(tagSet)
		}
	}
	return &attributes
}

// parseTimestamp reads a message's countersignature or, failing that, its RFC 3161 token. With neither, the time is zero.
func parseTimestamp(m message) timestamp {
	countersigner := parseSigner(attribute(m.signer.unsigned, oidCountersignature).take(tagSequence).content)
	if when := attribute(countersigner.signed.content, oidSigningTime).next(); when.encoded != nil {
		countersignature := message{content: m.signer.signature, certificates: m.certificates, signer: countersigner}
		return timestamp{message: countersignature, time: parseTime(when), imprint: countersigner.contentDigest()}
	}
	token, _ := parseMessage(*attribute(m.signer.unsigned, oidTimestampToken)) // a damaged one does not verify
	content := reader(token.content)
	fields := content.enter(tagSequence)
	fields.next() // version
	fields.next() // policy
	imprint := parseDigest(fields)
	fields.next() // serial number
	return timestamp{message: token, time: parseTime(fields.next()), imprint: imprint, isToken: true}
}

func parseTime(v value) (t time.Time) {
	if _, err := asn1.Unmarshal(v.encoded, &t); err != nil {
		return time.Time{}
	}
	return t
}
