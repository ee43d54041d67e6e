package signing

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Chains are built here because crypto/x509's Verify refuses SHA-1, on which most older signatures rest.

// Limits on a hostile file.
const (
	maxChain = 8
	// maxLinks is how many pairs of a certificate and its possible issuer are tried for one file.
	maxLinks   = 128
	maxRSABits = 8192
	// minRSABits is the least that crypto/rsa accepts.
	minRSABits = 1024
)

// A few authorities sign for nearly all programs, so what is learnt of them is kept. Only a size below 1 is an error.
var (
	// links has whether one certificate signed another, by the hash of both.
	links, _ = lru.New[[sha256.Size]byte, bool](1024)
	// decoded has the certificates of up to maxKeptSize bytes, by their hashes. They must not be changed.
	decoded, _ = lru.New[[sha256.Size]byte, *x509.Certificate](256)
)

// maxKeptSize is twice that of a large certificate.
const maxKeptSize = 4 << 10

// decode returns nil for a certificate that is missing, malformed or has a key that cannot be used.
func (c *Certificate) decode() *x509.Certificate {
	if c == nil {
		return nil
	}
	if len(c.Raw) > maxKeptSize {
		return parseUsable(c.Raw)
	}
	sum := sha256.Sum256(c.Raw)
	certificate, isKnown := decoded.Get(sum)
	if !isKnown {
		certificate = parseUsable(bytes.Clone(c.Raw)) // it outlives the file's bytes
		decoded.Add(sum, certificate)
	}
	return certificate
}

func parseUsable(raw []byte) *x509.Certificate {
	certificate, err := x509.ParseCertificate(raw)
	if err != nil {
		return nil
	}
	switch key := certificate.PublicKey.(type) {
	case *rsa.PublicKey:
		if minRSABits <= key.N.BitLen() && key.N.BitLen() <= maxRSABits {
			return certificate
		}
	case *ecdsa.PublicKey:
		return certificate
	}
	return nil
}

// trusts reports whether the signer of a message that holds had a chain to a root, for a usage, at a time.
func (v *verifier) trusts(m *message, usage x509.ExtKeyUsage, at time.Time) bool {
	signer := m.signerCertificate().decode()
	if usage == x509.ExtKeyUsageTimeStamping && !slices.Contains(signer.ExtKeyUsage, usage) {
		return false // RFC 3161 wants this usage stated
	}
	chain := v.extend([]*x509.Certificate{signer}, m.certificates, usage, at)
	if chain == nil {
		return false
	}
	v.covered += len(m.content) + len(m.signer.signed.encoded) + len(m.signer.signature)
	for _, c := range chain {
		v.covered += len(c.Raw)
	}
	return true
}

// extend completes a chain, which starts at the signer, up to but without its root. It returns nil if it cannot.
func (v *verifier) extend(chain []*x509.Certificate, pool []Certificate, usage x509.ExtKeyUsage, at time.Time) []*x509.Certificate {
	last := chain[len(chain)-1]
	if len(chain) > maxChain || !isUsable(last, usage, at) {
		return nil
	}
	for _, root := range v.roots.named(last.RawIssuer, usage) {
		issuer := v.issuerOf(last, &root)
		if issuer != nil && isUsable(issuer, usage, at) {
			return chain
		}
	}
	for _, candidate := range pool {
		isSelfIssued := bytes.Equal(candidate.Subject, candidate.Issuer)
		if isSelfIssued || !bytes.Equal(candidate.Subject, last.RawIssuer) {
			continue
		}
		issuer := v.issuerOf(last, &candidate)
		if issuer == nil || !mayIssue(issuer, len(chain)-1) {
			continue
		}
		if whole := v.extend(append(chain, issuer), pool, usage, at); whole != nil {
			return whole
		}
	}
	return nil
}

// issuerOf returns the candidate, decoded, if its key signed the certificate.
func (v *verifier) issuerOf(c *x509.Certificate, candidate *Certificate) *x509.Certificate {
	if v.linksLeft == 0 {
		return nil
	}
	v.linksLeft--
	issuer := candidate.decode()
	if issuer == nil {
		return nil
	}
	pair := sha256.Sum256(slices.Concat(c.Raw, issuer.Raw))
	isSigned, isKnown := links.Get(pair)
	if !isKnown {
		isSigned = issuer.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
		links.Add(pair, isSigned)
	}
	if !isSigned {
		return nil
	}
	return issuer
}

func isUsable(c *x509.Certificate, usage x509.ExtKeyUsage, at time.Time) bool {
	isCurrent := !at.Before(c.NotBefore) && !at.After(c.NotAfter)
	isUnrestricted := len(c.ExtKeyUsage)+len(c.UnknownExtKeyUsage) == 0 || slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageAny)
	allowsUsage := isUnrestricted || slices.Contains(c.ExtKeyUsage, usage)
	return isCurrent && allowsUsage && len(c.UnhandledCriticalExtensions) == 0
}

// mayIssue reports whether a certificate is an authority's that may have so many other authorities below it.
func mayIssue(c *x509.Certificate, authoritiesBelow int) bool {
	signsCertificates := c.KeyUsage == 0 || c.KeyUsage&x509.KeyUsageCertSign != 0
	allowsDepth := c.MaxPathLen < 0 || authoritiesBelow <= c.MaxPathLen
	return c.IsCA && signsCertificates && allowsDepth
}
