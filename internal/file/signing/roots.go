package signing

import (
	_ "embed"
	"encoding/pem"
	"sync"
)

// codeSigningRoots are the roots that Microsoft's Trusted Root Program accepts for code signing.
// The file is sdk/10.0.401/trustedroots/codesignctl.pem of the .NET SDK, unchanged.
//
//go:embed roots/codesignctl.pem
var codeSigningRoots []byte

// Microsoft holds the roots that Windows trusts.
var Microsoft = NewRoots(codeSigningRoots)

// Roots are the certificates at which a trusted chain ends.
type Roots struct {
	bySubject func() map[string][]Certificate
}

// NewRoots takes certificates in PEM. It reads them only when a signature first needs them.
func NewRoots(text []byte) *Roots {
	return &Roots{sync.OnceValue(func() map[string][]Certificate {
		bySubject := map[string][]Certificate{}
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if c, ok := ParseCertificate(block.Bytes); ok {
				bySubject[string(c.Subject)] = append(bySubject[string(c.Subject)], c)
			}
		}
		return bySubject
	})}
}

func (r *Roots) named(subject Name) []Certificate { return r.bySubject()[string(subject)] }
