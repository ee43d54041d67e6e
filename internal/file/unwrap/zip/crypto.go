package zip

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/subtle"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// passwordEncodings lists the bytes that a password may have been set as. Zip does not say, and Windows programs
// use the ANSI or the DOS code page, here those of western Europe.
func passwordEncodings(password string) []string {
	all := []string{password}
	for _, page := range []*charmap.Charmap{charmap.Windows1252, charmap.CodePage850} {
		if encoded, err := page.NewEncoder().String(password); err == nil && !slices.Contains(all, encoded) {
			all = append(all, encoded)
		}
	}
	return all
}

// zipCrypto is the traditional cipher of APPNOTE 6.1.
type zipCrypto struct{ k0, k1, k2 uint32 }

func newZipCrypto(password string) zipCrypto {
	z := zipCrypto{0x12345678, 0x23456789, 0x34567890}
	for _, b := range []byte(password) {
		z = z.absorb(b)
	}
	return z
}

func (z zipCrypto) absorb(plain byte) zipCrypto {
	table := crc32.IEEETable
	z.k0 = table[byte(z.k0)^plain] ^ z.k0>>8
	z.k1 = (z.k1+z.k0&0xff)*134775813 + 1
	z.k2 = table[byte(z.k2^z.k1>>24)] ^ z.k2>>8
	return z
}

func (z zipCrypto) keyByte() byte {
	t := z.k2 | 2
	return byte(t * (t ^ 1) >> 8)
}

func (z zipCrypto) decrypt(p []byte) zipCrypto {
	for i, b := range p {
		b ^= z.keyByte()
		p[i], z = b, z.absorb(b)
	}
	return z
}

func decryptZipCrypto(e *entry, stored *io.SectionReader, password string) (entryData, error) {
	var header [12]byte
	if _, err := io.ReadFull(stored, header[:]); err != nil {
		return entryData{}, archive.Unexpected(err)
	}
	z := newZipCrypto(password).decrypt(header[:])
	// Writers that do not know the CRC yet use the time in its place.
	if check := header[11]; check != byte(e.CRC32>>24) && check != byte(e.ModifiedTime>>8) { //nolint:staticcheck // the raw field is needed
		return entryData{}, archive.ErrPassword
	}
	return entryData{method: e.Method, Reader: archive.ReaderFunc(func(p []byte) (int, error) {
		n, err := stored.Read(p)
		z = z.decrypt(p[:n])
		return n, err
	})}, nil
}

// decryptWinZipAES follows WinZip's AE-1 and AE-2: a salt, a password verifier, the data and an authentication code.
func decryptWinZipAES(e *entry, stored *io.SectionReader, password string) (entryData, error) {
	const fieldID, verifierSize, codeSize, rounds = 0x9901, 2, 10, 1000
	field := extraField(e.Extra, fieldID) // version, "AE", strength, method
	if len(field) < 7 || field[4] < 1 || field[4] > 3 {
		return entryData{}, fmt.Errorf("%w: bad AES header", archive.ErrDamaged)
	}
	keySize := 8 + 8*int(field[4])
	saltSize := keySize / 2
	header := make([]byte, saltSize+verifierSize)
	dataSize := stored.Size() - int64(len(header)) - codeSize
	if _, err := io.ReadFull(stored, header); err != nil || dataSize < 0 {
		return entryData{}, archive.ErrTruncated
	}
	keys, err := pbkdf2.Key(sha1.New, password, header[:saltSize], rounds, 2*keySize+verifierSize)
	if err != nil {
		return entryData{}, err
	}
	if !hmac.Equal(keys[2*keySize:], header[saltSize:]) {
		return entryData{}, archive.ErrPassword
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return entryData{}, err
	}
	mac := hmac.New(sha1.New, keys[keySize:2*keySize])
	return entryData{
		Reader: cipher.StreamReader{S: &winZipCTR{block: block}, R: io.TeeReader(io.LimitReader(stored, dataSize), mac)},
		method: le.Uint16(field[5:]),
		noCRC:  le.Uint16(field) == 2,
		authenticate: func() error {
			var code [codeSize]byte
			if _, err := io.ReadFull(stored, code[:]); err != nil || !hmac.Equal(code[:], mac.Sum(nil)[:codeSize]) {
				return archive.ErrChecksum
			}
			return nil
		},
	}, nil
}

func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := min(4+int(le.Uint16(extra[2:])), len(extra))
		if le.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

// winZipCTR is counter mode with a little-endian counter that starts at 1; cipher.NewCTR's is big-endian.
type winZipCTR struct {
	block   cipher.Block
	counter uint64
	stream  [32 * aes.BlockSize]byte
	unused  []byte
}

func (c *winZipCTR) XORKeyStream(dst, src []byte) {
	for len(src) > 0 {
		if len(c.unused) == 0 {
			c.refill()
		}
		n := subtle.XORBytes(dst, src, c.unused)
		dst = dst[n:]
		src = src[n:]
		c.unused = c.unused[n:]
	}
}

func (c *winZipCTR) refill() {
	clear(c.stream[:])
	for i := 0; i < len(c.stream); i += aes.BlockSize {
		c.counter++
		le.PutUint64(c.stream[i:], c.counter)
	}
	for i := 0; i < len(c.stream); i += aes.BlockSize {
		c.block.Encrypt(c.stream[i:], c.stream[i:])
	}
	c.unused = c.stream[:]
}
