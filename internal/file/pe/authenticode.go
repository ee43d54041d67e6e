package pe

import (
	"debug/pe"

	"github.com/malgrain/malgrain/internal/file/signing"
)

// maxCertificateEntries bounds the walk of the certificate table, which mostly has one entry.
const maxCertificateEntries = 64

// CertificateSpan returns where the headers say that the certificate table lies. Its directory alone holds an offset, not an address.
func (f *File) CertificateSpan() Span {
	d := f.Optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_SECURITY]
	return Span{int64(d.VirtualAddress), int64(d.VirtualAddress) + int64(d.Size)}
}

// certificateField returns the offset of that directory.
func (f *File) certificateField() int64 {
	return f.HeaderAt + OptionalOffset + int64(f.directoriesAt()) + 8*pe.IMAGE_DIRECTORY_ENTRY_SECURITY
}

// IsCutInCertificate reports whether a file of size bytes ends inside its certificate. One that was removed whole is no cut.
func (f *File) IsCutInCertificate(size int64) bool {
	c := f.CertificateSpan()
	return c.Start >= f.ImageEnd() && c.Start < size && size < c.End
}

// Signatures returns the Authenticode signatures, each followed by those nested in it. None is verified.
// If one is malformed, it returns those before it and an error. A table that is itself damaged just ends.
func (f *File) Signatures() (signatures []signing.Signature, err error) {
	const headerSize, revision2, signedData = 8, 0x200, 2
	at, end := f.CertificateSpan().Start, f.CertificateSpan().End
	if at < f.TableAt || end > int64(len(f.data)) {
		return nil, nil
	}
	for n := 0; n < maxCertificateEntries && at < end && err == nil; n++ {
		c := cursor(f.data[at:])
		length, revision, kind := int64(c.u32()), c.u16(), c.u16()
		if length <= headerSize || revision != revision2 {
			break
		}
		if kind == signedData {
			signatures, err = signing.Append(signatures, c[:min(length-headerSize, int64(len(c)))])
		}
		at += alignUp(length, headerSize)
	}
	return signatures, err
}
