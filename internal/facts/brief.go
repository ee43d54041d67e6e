package facts

import (
	"github.com/malgrain/malgrain/internal/packer"
	"github.com/malgrain/malgrain/internal/pe"
)

// Brief returns the facts that are cheap: all but the whole file's hashes, its entropy and its sections.
func Brief(data []byte) Facts {
	facts := Facts{Type: Type(data), Certificate: SignerOf(data)}
	if facts.Certificate != nil {
		facts.Signer = facts.Certificate.Name
	}
	if f := pe.Parse(data); f != nil {
		view := f.View()
		facts.Packer, _ = packer.Of(f, data)
		facts.Imphash, facts.Toolchain = imphash(view), toolchain(f, view)
	}
	return facts
}
