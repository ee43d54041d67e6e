package input

// A ListEntry gives the verdict on a known file, or clears all that a publisher has signed. Set Hash or Publisher.
type ListEntry struct {
	// Deny makes the file malicious. Otherwise it is benign, unless another entry denies it.
	Deny bool
	// Hash is the file's MD5, SHA-1 or SHA-256, as bytes.
	Hash []byte
	// Publisher is the name in the certificate of a trusted signature, in any letter case.
	Publisher string
	// Family names a denied file's, if that is known.
	Family string
}
