package facts

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/signing"
	"github.com/malgrain/malgrain/result"
)

// Verify checks a Windows program's Authenticode signature. Any other file is unsigned. data must be the whole file.
// The publisher is nil unless the signature is trusted.
func Verify(data []byte) (signature result.Signature, publisher *result.Certificate) {
	f := pe.Parse(data)
	if f == nil {
		return result.Unsigned, nil
	}
	signature, signer := f.Verify(signing.Microsoft)
	if signature != result.Trusted {
		return signature, nil
	}
	publisher = describeCertificate(signer)
	publisher.Verified = true
	return signature, publisher
}

// claimedSigner returns the certificate of the first signer of a PE file, an APK or a JAR, or nil. It verifies nothing.
func claimedSigner(data []byte) *result.Certificate {
	var c *signing.Certificate
	if f := pe.Parse(data); f != nil {
		c = firstSigner(f.Signatures())
	} else if bytes.HasPrefix(data, []byte("PK")) {
		c = zipSigner(data)
	}
	if c == nil {
		return nil
	}
	return describeCertificate(c)
}

func describeCertificate(c *signing.Certificate) *result.Certificate {
	subject, _ := c.Subject.Parse()
	issuer, _ := c.Issuer.Parse()
	wholeSubject := subject.String()
	return &result.Certificate{
		Name:    cmp.Or(subject.CommonName, strings.Join(subject.Organization, ", "), wholeSubject),
		Subject: wholeSubject,
		Issuer:  issuer.String(),
		SHA256:  fmt.Sprintf("%x", sha256.Sum256(c.Raw)),
	}
}

// firstSigner does not mind a fault in a later signature.
func firstSigner(signatures []signing.Signature, _ error) *signing.Certificate {
	if len(signatures) == 0 {
		return nil
	}
	return signatures[0].Signer
}
