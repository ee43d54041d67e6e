package facts

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/signing"
)

// maxZipDirectory bounds the directory of a zip file in which a signature is sought. It has room for some 150,000 members.
const maxZipDirectory = 16 << 20

var le = binary.LittleEndian

// zipSigner prefers the newest scheme, as Android does.
func zipSigner(data []byte) *signing.Certificate {
	const endSize, maxComment = 22, 1<<16 - 1
	tail := data[max(len(data)-endSize-maxComment, 0):]
	at := bytes.LastIndex(tail, []byte("PK\x05\x06"))
	if at < 0 || at+endSize > len(tail) {
		return nil
	}
	directoryAt := min(int64(le.Uint32(tail[at+16:])), int64(len(data)))
	if c := apkSigner(data[:directoryAt]); c != nil {
		return c
	}
	return jarSigner(data)
}

// apkSigner reads the APK Signing Block, with which front ends if there is one.
func apkSigner(front []byte) *signing.Certificate {
	const magic, footerSize = "APK Sig Block 42", 24
	const v2, v3, maxPairs = 0x7109871a, 0xf05368c0, 64
	if len(front) < footerSize || !bytes.HasSuffix(front, []byte(magic)) {
		return nil
	}
	size := le.Uint64(front[len(front)-footerSize:])
	if size < footerSize || size > uint64(len(front)) {
		return nil
	}
	var found *signing.Certificate
	pairs := front[len(front)-int(size) : len(front)-footerSize]
	for n := 0; n < maxPairs && len(pairs) >= 12; n++ {
		length, id := le.Uint64(pairs), le.Uint32(pairs[8:])
		if length < 4 || length > uint64(len(pairs)-8) {
			break
		}
		if id == v3 || id == v2 && found == nil {
			signers, _ := prefixed(pairs[12 : 8+length])
			signer, _ := prefixed(signers)
			signed, _ := prefixed(signer)
			_, afterDigests := prefixed(signed)
			certificates, _ := prefixed(afterDigests)
			first, _ := prefixed(certificates)
			if c, ok := signing.ParseCertificate(first[:min(len(first), signing.MaxSize)]); ok {
				found = &c
			}
		}
		pairs = pairs[8+length:]
	}
	return found
}

// prefixed splits off a field that starts with its 32-bit length.
func prefixed(data []byte) (field, rest []byte) {
	if len(data) < 4 || int64(le.Uint32(data)) > int64(len(data)-4) {
		return nil, nil
	}
	return data[4:][:le.Uint32(data)], data[4:][le.Uint32(data):]
}

// jarSigner reads the first signature block in META-INF, which is also an APK's v1 signature.
func jarSigner(data []byte) *signing.Certificate {
	archive, _ := zip.NewReader(&rationedReader{bytes.NewReader(data), maxZipDirectory}, int64(len(data)))
	if archive == nil {
		return nil
	}
	for _, member := range archive.File {
		folder, name := path.Split(strings.ToUpper(member.Name))
		if folder != "META-INF/" || !slices.Contains([]string{".RSA", ".DSA", ".EC"}, path.Ext(name)) {
			continue
		}
		r, err := member.Open()
		if err != nil {
			return nil
		}
		block, _ := io.ReadAll(io.LimitReader(r, signing.MaxSize)) // a damaged block fails to parse
		r.Close()
		return firstSigner(signing.Append(nil, block))
	}
	return nil
}

// A rationedReader fails once it has given a number of bytes, as archive/zip would keep a directory of any size.
type rationedReader struct {
	io.ReaderAt
	left int
}

func (r *rationedReader) ReadAt(p []byte, at int64) (int, error) {
	r.left -= len(p)
	if r.left < 0 {
		return 0, io.ErrShortBuffer
	}
	return r.ReaderAt.ReadAt(p, at)
}
