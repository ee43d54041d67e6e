package pe

import (
	"debug/pe"
	"slices"

	"github.com/malgrain/malgrain/internal/file/signing"
	"github.com/malgrain/malgrain/result"
)

const (
	// maxCertificateEntries bounds the walk of the certificate table, which mostly has one entry.
	maxCertificateEntries = 64
	// directorySize is the length of a data directory: an address and a size.
	directorySize = 8
)

// CertificateSpan returns where the headers say that the certificate table lies. Its directory alone holds an offset, not an address.
func (f *File) CertificateSpan() Span {
	d := f.Optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_SECURITY]
	return Span{int64(d.VirtualAddress), int64(d.VirtualAddress) + int64(d.Size)}
}

// certificateField returns the offset of that directory.
func (f *File) certificateField() int64 {
	return f.HeaderAt + OptionalOffset + int64(f.directoriesAt()) + directorySize*pe.IMAGE_DIRECTORY_ENTRY_SECURITY
}

// IsCutInCertificate reports whether a file of size bytes ends inside its certificate. One that was removed whole is no cut.
func (f *File) IsCutInCertificate(size int64) bool {
	c := f.CertificateSpan()
	return c.Start >= f.ImageEnd() && c.Start < size && size < c.End
}

// Signatures returns the Authenticode signatures, each followed by those nested in it. None is verified.
// If one is malformed, it returns those before it and an error. A table that is itself damaged just ends.
func (f *File) Signatures() ([]signing.Signature, error) {
	signatures, _, err := f.readCertificateTable()
	return signatures, err
}

// readCertificateTable also reports whether the table is clean: that it holds nothing but those signatures and zeros.
func (f *File) readCertificateTable() (signatures []signing.Signature, isClean bool, err error) {
	const headerSize, revision2, signedData = 8, 0x200, 2
	span := f.CertificateSpan()
	if span.Start < f.TableAt || span.End > int64(len(f.data)) {
		return nil, false, nil
	}
	isClean = true
	rest := f.data[span.Start:span.End]
	for n := 0; n < maxCertificateEntries; n++ {
		header := cursor(rest)
		length := int64(header.u32())
		revision := header.u16()
		kind := header.u16()
		if length <= headerSize || revision != revision2 {
			break
		}
		entry := rest[:min(alignUp(length, headerSize), int64(len(rest)))]
		rest = rest[len(entry):]
		body := from(entry, headerSize)
		if kind == signedData {
			first := len(signatures)
			signatures, err = signing.Append(signatures, body[:min(length-headerSize, int64(len(body)))])
			if err != nil {
				return signatures, false, err
			}
			if first < len(signatures) {
				body = body[signatures[first].Size:]
			}
		}
		isClean = isClean && allZero(body)
	}
	return signatures, isClean && allZero(rest), nil
}

// hasCertificateTable is false where the table was cut off whole, as it is in the uninstaller of a signed installer.
func (f *File) hasCertificateTable() bool {
	span := f.CertificateSpan()
	return 0 < span.Start && span.Start < min(span.End, int64(len(f.data)))
}

// Verify checks the signatures of a whole file. It returns the signer of the first that is trusted, or nil.
func (f *File) Verify(roots *signing.Roots) (result.Signature, *signing.Certificate) {
	if !f.hasCertificateTable() {
		return result.Unsigned, nil
	}
	span := f.CertificateSpan()
	checksumAt := f.HeaderAt + checksumField
	directoryEnd := f.certificateField() + directorySize
	endsFile := span.Start >= max(f.ImageEnd(), directoryEnd) && span.End == int64(len(f.data))
	if !endsFile {
		return result.Broken, nil
	}
	signatures, isClean, _ := f.readCertificateTable()
	if !isClean {
		return result.Broken, nil
	}
	// Signing changes the checksum and the table's directory, so the digest leaves them out.
	signed := [][]byte{f.data[:checksumAt], f.data[checksumAt+4 : f.certificateField()], f.data[directoryEnd:span.Start]}
	return signing.Verify(signatures, signed, roots)
}

// WithoutCertificate returns the file as it would be unsigned: a copy with neither the certificate table nor its directory.
// A table that claims bytes of the image keeps them. If the headers name no table, it returns the file's own bytes.
func (f *File) WithoutCertificate() []byte {
	span := f.CertificateSpan()
	if span == (Span{}) {
		return f.data
	}
	var out []byte
	if f.hasCertificateTable() && span.Start >= f.ImageEnd() {
		out = slices.Concat(f.data[:span.Start], from(f.data, span.End))
	} else {
		out = slices.Clone(f.data)
	}
	copy(from(out, f.certificateField()), make([]byte, directorySize))
	return out
}
