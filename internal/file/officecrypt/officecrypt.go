// Package officecrypt decrypts Office files. The methods are those of [MS-OFFCRYPTO].
//
// Decrypt of xuri/excelize returns noise and no error for a wrong password, reads no XLS or DOC, and adds 4 MB to the binary.
package officecrypt

import (
	"encoding/binary"
	"errors"
)

// DefaultPassword is the one that Excel tries without asking.
const DefaultPassword = "VelvetSweatshop"

// PackageStream is the stream that holds an encrypted DOCX, XLSX or PPTX.
const PackageStream = "EncryptedPackage"

// ErrMethod says that a file is encrypted in a way that no password opens here.
var ErrMethod = errors.New("its method of encryption is not read")

var le = binary.LittleEndian

// Streams are decrypted streams of a compound file's root, by name.
type Streams map[string][]byte

// A Lock is the encryption of one file.
type Lock struct {
	// Rounds is how many hashes each password costs.
	Rounds int
	// Open returns nil if the password does not fit.
	Open func(password string) Streams
}

// Find returns nil for a compound file that is not encrypted.
// read returns a copy of up to limit bytes of a stream of the root, or nil if there is none of that name.
func Find(read func(name string, limit int) []byte) (*Lock, error) {
	if len(read(PackageStream, 1)) > 0 {
		return packageLock(read)
	}
	for _, name := range []string{"Workbook", "Book"} {
		if lock, err := workbookLock(read, name); lock != nil || err != nil {
			return lock, err
		}
	}
	// From [MS-PPT] 2.3.2.
	const tokenAt, encryptedToken = 12, 0xf3d1c4df
	user := read("Current User", tokenAt+4)
	if len(user) == tokenAt+4 && le.Uint32(user[tokenAt:]) == encryptedToken {
		return nil, ErrMethod
	}
	return wordLock(read)
}

// The limits to give to read.
const (
	maxInfoSize = 64 << 10
	wholeStream = 1<<31 - 1
)

// A cryptoAPIInfo is a header and a verifier (2.3.2 and 2.3.3).
type cryptoAPIInfo struct {
	keySize                      int
	salt, verifier, verifierHash []byte
}

func parseCryptoAPIInfo(info []byte, hashSize int) (cryptoAPIInfo, error) {
	const headerSizeAt, headerAt, keyBitsAt, beforeHash = 8, 12, 28, 40
	if len(info) < keyBitsAt+4 {
		return cryptoAPIInfo{}, ErrMethod
	}
	verifierAt := headerAt + int64(le.Uint32(info[headerSizeAt:]))
	if verifierAt+beforeHash+int64(hashSize) > int64(len(info)) {
		return cryptoAPIInfo{}, ErrMethod
	}
	v := info[verifierAt:]
	return cryptoAPIInfo{int(le.Uint32(info[keyBitsAt:]) / 8), v[4:20], v[20:36], v[beforeHash:][:hashSize]}, nil
}
