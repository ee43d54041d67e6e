package signing

import (
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"slices"
	"sync"
)

// The roots of Microsoft's Trusted Root Program, as the .NET SDK 10.0.401 ships them in its folder trustedroots.
var (
	// codeSigningRoots is its codesignctl.pem, unchanged.
	//go:embed roots/codesigning.pem
	codeSigningRoots []byte
	// timestampingRoots are the certificates of its timestampctl.pem that codesignctl.pem lacks.
	//go:embed roots/timestamping.pem
	timestampingRoots []byte
)

// Microsoft holds the roots that Windows trusts.
var Microsoft = NewRoots(codeSigningRoots, timestampingRoots)

// Roots are the certificates at which a trusted chain ends.
type Roots struct {
	general, timestampsOnly func() bySubject
}

type bySubject map[string][]Certificate

// NewRoots takes roots in PEM: those trusted for both code and timestamps, and those for timestamps only.
// It reads them when a signature first needs them.
func NewRoots(general, timestampsOnly []byte) *Roots {
	return &Roots{
		general:        sync.OnceValue(func() bySubject { return parseRoots(general) }),
		timestampsOnly: sync.OnceValue(func() bySubject { return parseRoots(timestampsOnly) }),
	}
}

func parseRoots(text []byte) bySubject {
	roots := bySubject{}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if c, ok := ParseCertificate(block.Bytes); ok {
			roots[string(c.Subject)] = append(roots[string(c.Subject)], c)
		}
	}
	return roots
}

func (r *Roots) named(subject Name, usage x509.ExtKeyUsage) []Certificate {
	roots := r.general()[string(subject)]
	if usage == x509.ExtKeyUsageTimeStamping {
		return slices.Concat(roots, r.timestampsOnly()[string(subject)])
	}
	return roots
}
