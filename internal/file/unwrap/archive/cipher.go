package archive

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"io"
)

// DecryptCBC reads the whole blocks of data, decrypted with AES. Their padding is left to the caller.
func DecryptCBC(data io.Reader, key, iv []byte) (io.Reader, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	mode := cipher.NewCBCDecrypter(block, iv)
	chunk := make([]byte, 4096)
	return ChunkReader(func() ([]byte, error) {
		n, err := io.ReadFull(data, chunk)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = io.EOF
		}
		plain := chunk[:n-n%aes.BlockSize]
		mode.CryptBlocks(plain, plain)
		return plain, err
	}), nil
}
