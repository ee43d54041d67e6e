package result

// A Signature says whether a Windows program's Authenticode signature holds. It is empty for an unsigned file.
// The check is offline, so a certificate that was revoked still counts.
type Signature string

// What a signature can be.
const (
	Unsigned Signature = ""
	// Trusted means that the file is as it was signed, by a publisher whose certificate chains to one of Microsoft's roots.
	Trusted Signature = "trusted"
	// Untrusted means that the file is as it was signed, but by someone for whom no such root vouches. Anyone can make one.
	Untrusted Signature = "untrusted"
	// Broken means that the signature is damaged or another file's, or that bytes were changed or added after signing.
	Broken Signature = "broken"
)
