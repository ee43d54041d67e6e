package result

import "time"

// Facts are what can be read from a file itself. Those that do not apply are empty.
// Names and descriptions are the file's own text, and may be anything.
type Facts struct {
	Type    FileType `json:"type"`
	MD5     string   `json:"md5"`
	SHA1    string   `json:"sha1"`
	Imphash string   `json:"imphash,omitempty"`
	TLSH    string   `json:"tlsh,omitempty"`
	SSDeep  string   `json:"ssdeep"`
	// Entropy is Shannon's, from 0 to 8 bits a byte.
	Entropy float64 `json:"entropy"`
	// Packer names the packer or installer that a program is wrapped in.
	Packer    string    `json:"packer,omitempty"`
	Toolchain Toolchain `json:"toolchain,omitempty"`
	// Machine is a Windows program's processor: x86, x64, ARM64, ARM, Itanium, or else the header's number.
	Machine string `json:"machine,omitempty"`
	// Compiled is the time in a Windows program's header. It can be forged, and a reproducible build puts a hash there.
	Compiled time.Time `json:"compiled,omitzero"`
	// VersionInfo is what a Windows program says of itself, under keys such as CompanyName and OriginalFilename.
	VersionInfo map[string]string `json:"version_info,omitempty"`
	Imports     []Import          `json:"imports,omitempty"`
	// Signature is checked for Windows programs only.
	Signature Signature `json:"signature,omitempty"`
	// Signer is the name in Certificate. Unless Signature is Trusted, it is only a claim.
	Signer      string       `json:"signer,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`
	Sections    []Section    `json:"sections,omitempty"`
}

// An Import is a library that a Windows program loads as it starts.
type Import struct {
	DLL string `json:"dll"`
	// Functions are names or, for those imported by ordinal, numbers such as #17.
	Functions []string `json:"functions"`
}

// A Certificate is the one that a file is signed with, or claims to be.
type Certificate struct {
	// Name is the subject's common name or, failing that, its organisation or the whole of it.
	Name    string `json:"-"`
	Subject string `json:"subject"`
	Issuer  string `json:"issuer"`
	SHA256  string `json:"sha256"`
	// Verified is whether this is the certificate of a Trusted signature.
	Verified bool `json:"verified"`
}

// A Section is an entry of a PE file's section table.
type Section struct {
	Name string `json:"name"`
	// Offset and Size give the bytes that the loader would read, as far as they are there.
	Offset  int64   `json:"offset"`
	Size    int64   `json:"size"`
	Entropy float64 `json:"entropy"`
	// Kind is "code", "writable data" or "read-only data".
	Kind string `json:"kind"`
}

// A Toolchain is what a PE file seems to have been built with. A file can forge or hide the signs.
type Toolchain string

// The toolchains that are known.
const (
	MSVC   Toolchain = "MSVC"
	MinGW  Toolchain = "MinGW"
	DotNet Toolchain = ".NET"
	Go     Toolchain = "Go"
	Rust   Toolchain = "Rust"
	Delphi Toolchain = "Delphi"
)
