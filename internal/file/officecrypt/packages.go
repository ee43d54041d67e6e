package officecrypt

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/xml"
	"hash"
	"slices"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

// maxRounds is the most that the format allows.
const maxRounds = 10_000_000

// A method checks a password, and returns what decrypts a package in place, or nil.
type method func(password string) (decrypt func(data []byte))

func packageLock(read func(string, int) []byte) (*Lock, error) {
	const agileVersion, sizeLength = "\x04\x00\x04\x00", 8
	info := read("EncryptionInfo", maxInfoSize)
	parse := parseStandard
	if bytes.HasPrefix(info, []byte(agileVersion)) {
		parse = parseAgile
	}
	try, rounds, err := parse(info)
	if err != nil || len(read(PackageStream, sizeLength)) < sizeLength {
		return nil, ErrMethod
	}
	return &Lock{Rounds: rounds, Open: func(password string) Streams {
		decrypt := try(password)
		if decrypt == nil {
			return nil
		}
		stream := read(PackageStream, wholeStream)
		if len(stream) < sizeLength {
			return nil
		}
		data := wholeBlocks(stream[sizeLength:])
		decrypt(data)
		return Streams{PackageStream: data[:min(uint64(len(data)), le.Uint64(stream))]}
	}}, nil
}

func wholeBlocks(data []byte) []byte { return data[:len(data)/aes.BlockSize*aes.BlockSize] }

func sum(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// stretch hashes a password again and again, each time with the round's number.
func stretch(h hash.Hash, salt []byte, password string, rounds int) []byte {
	input := append(make([]byte, 4), sum(h, salt, utf16le.Bytes(password))...)
	for round := range rounds {
		le.PutUint32(input, uint32(round))
		h.Reset()
		h.Write(input)
		input = h.Sum(input[:4])
	}
	return input[4:]
}

// fit cuts or pads a key or an initial vector.
func fit(key []byte, size int) []byte {
	return slices.Concat(key, bytes.Repeat([]byte{0x36}, size))[:size]
}

func isAESKeySize(size int) bool { return size == 16 || size == 24 || size == 32 }

// parseStandard follows 2.3.4.5 to 2.3.4.9.
func parseStandard(raw []byte) (method, int, error) {
	const rounds = 50_000
	info, err := parseCryptoAPIInfo(raw, 2*aes.BlockSize)
	if err != nil || !isAESKeySize(info.keySize) {
		return nil, 0, ErrMethod
	}
	return func(password string) func([]byte) {
		h := sha1.New()
		final := sum(h, stretch(h, info.salt, password, rounds), make([]byte, 4))
		var key []byte
		for _, fill := range []byte{0x36, 0x5c} {
			padded := bytes.Repeat([]byte{fill}, sha1.BlockSize)
			for i, b := range final {
				padded[i] ^= b
			}
			key = append(key, sum(h, padded)...)
		}
		block, _ := aes.NewCipher(key[:info.keySize]) // the size was checked
		decrypt := func(data []byte) {
			for piece := range slices.Chunk(data, aes.BlockSize) {
				block.Decrypt(piece, piece)
			}
		}
		proof := slices.Concat(info.verifier, info.verifierHash)
		decrypt(proof)
		if !bytes.HasPrefix(proof[aes.BlockSize:], sum(h, proof[:aes.BlockSize])) {
			return nil
		}
		return decrypt
	}, rounds, nil
}

var hashes = map[string]func() hash.Hash{"SHA1": sha1.New, "SHA-1": sha1.New, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New}

// An agileKey is either of the two elements that describe a key (2.3.4.10).
type agileKey struct {
	Cipher       string      `xml:"cipherAlgorithm,attr"`
	Chaining     string      `xml:"cipherChaining,attr"`
	Hash         string      `xml:"hashAlgorithm,attr"`
	Bits         int         `xml:"keyBits,attr"`
	Rounds       int         `xml:"spinCount,attr"`
	Salt         base64Bytes `xml:"saltValue,attr"`
	Verifier     base64Bytes `xml:"encryptedVerifierHashInput,attr"`
	VerifierHash base64Bytes `xml:"encryptedVerifierHashValue,attr"`
	Value        base64Bytes `xml:"encryptedKeyValue,attr"`
}

type base64Bytes []byte

func (b *base64Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = base64.StdEncoding.AppendDecode(nil, text)
	return err
}

func (k agileKey) isSupported() bool {
	return k.Cipher == "AES" && k.Chaining == "ChainingModeCBC" && hashes[k.Hash] != nil && isAESKeySize(k.Bits/8) && k.Rounds <= maxRounds
}

// The block keys of 2.3.4.13.
const (
	forVerifier     = "\xfe\xa7\xd2\x76\x3b\x4b\x9e\x79"
	forVerifierHash = "\xd7\xaa\x0f\x6d\x30\x61\x34\x4e"
	forKeyValue     = "\x14\x6e\x0b\xe7\xab\xac\xd0\xd6"
)

// parseAgile follows 2.3.4.11 to 2.3.4.15.
func parseAgile(raw []byte) (method, int, error) {
	const xmlAt, segmentSize = 8, 4096
	var info struct {
		Data agileKey   `xml:"keyData"`
		Keys []agileKey `xml:"keyEncryptors>keyEncryptor>encryptedKey"`
	}
	err := xml.Unmarshal(raw[min(len(raw), xmlAt):], &info)
	ofPassword := slices.IndexFunc(info.Keys, agileKey.isSupported)
	if err != nil || ofPassword < 0 || !info.Data.isSupported() {
		return nil, 0, ErrMethod
	}
	key := info.Keys[ofPassword]
	return func(password string) func([]byte) {
		h := hashes[key.Hash]()
		stretched := stretch(h, key.Salt, password, key.Rounds)
		open := func(purpose string, data []byte) []byte {
			data = wholeBlocks(bytes.Clone(data))
			decryptCBC(fit(sum(h, stretched, []byte(purpose)), key.Bits/8), key.Salt, data)
			return data
		}
		verifier := fit(open(forVerifier, key.Verifier), len(key.Salt))
		if !bytes.HasPrefix(open(forVerifierHash, key.VerifierHash), sum(h, verifier)) {
			return nil
		}
		dataKey := fit(open(forKeyValue, key.Value), info.Data.Bits/8)
		return func(data []byte) {
			h := hashes[info.Data.Hash]()
			number := uint32(0)
			for segment := range slices.Chunk(data, segmentSize) {
				decryptCBC(dataKey, sum(h, info.Data.Salt, le.AppendUint32(nil, number)), segment)
				number++
			}
		}
	}, key.Rounds, nil
}

func decryptCBC(key, iv, data []byte) {
	block, _ := aes.NewCipher(key) // the size was checked
	cipher.NewCBCDecrypter(block, fit(iv, aes.BlockSize)).CryptBlocks(data, data)
}
