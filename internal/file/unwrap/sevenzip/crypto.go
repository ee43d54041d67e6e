package sevenzip

import (
	"bufio"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/bodgit/sevenzip"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Keys are derived here, and not by package sevenzip, so that the work of deriving them can be bounded.

// unstretchedKey stands in place of the power: the key is the salt and the password as they are.
const unstretchedKey = 0x3f

// coderKeyedAES is a method of our own, whose properties are the key and the IV. No archive may name it.
const coderKeyedAES = "\x7fkeyedAES"

var errKeyStretching = fmt.Errorf("%w on the rounds of 7z key stretching", archive.ErrLimit)

func init() { sevenzip.RegisterDecompressor([]byte(coderKeyedAES), newCBCReader) }

// recentKeys serves a folder of archives that share a password: 7-Zip uses no salt, so they share the key.
var recentKeys, _ = lru.New[archive.KeyRecipe, [32]byte](16) // fails only for a size below 1

// unlock turns 7z's AES coder into coderKeyedAES.
func unlock(s *archive.Session, k coder, password string) (coder, error) {
	properties := &cursor{rest: k.properties}
	flags, lengths := properties.byte(), byte(0)
	if flags>>6 != 0 {
		lengths = properties.byte()
	}
	salt := properties.bytes(int64(flags>>7 + lengths>>4))
	var iv [aes.BlockSize]byte
	copy(iv[:], properties.bytes(int64(flags>>6&1+lengths&0x0f)))
	if properties.err != nil {
		return k, properties.err
	}
	key, err := deriveKey(s, archive.KeyRecipe{Password: password, Salt: string(salt), Power: flags & 0x3f})
	k.method, k.properties = coderKeyedAES, slices.Concat(key[:], iv[:])
	return k, err
}

// deriveKey counts each of a session's keys once. That does not depend on recentKeys, so neither does any result.
func deriveKey(s *archive.Session, recipe archive.KeyRecipe) ([32]byte, error) {
	key, ok := s.Keys[recipe]
	switch {
	case ok:
		return key, nil
	case recipe.Power == unstretchedKey:
		copy(key[:], seed(recipe))
		return key, nil
	case !s.AdmitKey(recipe):
		return key, errKeyStretching
	}
	key, ok = recentKeys.Get(recipe)
	if !ok {
		key = stretch(recipe)
		recentKeys.Add(recipe, key)
	}
	if s.Keys == nil {
		s.Keys = map[archive.KeyRecipe][32]byte{}
	}
	s.Keys[recipe] = key
	return key, nil
}

func seed(r archive.KeyRecipe) []byte { return append([]byte(r.Salt), archive.Wide(r.Password)...) }

// stretch hashes the seed and a counter 2^power times over.
func stretch(r archive.KeyRecipe) [32]byte {
	hash := sha256.New()
	batched := bufio.NewWriter(hash)
	round := le.AppendUint64(seed(r), 0)
	for i := range uint64(1) << r.Power {
		le.PutUint64(round[len(round)-8:], i)
		_, _ = batched.Write(round) // a hash takes everything
	}
	_ = batched.Flush()
	return [32]byte(hash.Sum(nil))
}

func newCBCReader(keyAndIV []byte, _ uint64, inputs []io.ReadCloser) (io.ReadCloser, error) {
	block, err := aes.NewCipher(keyAndIV[:32])
	if err != nil {
		return nil, err
	}
	mode := cipher.NewCBCDecrypter(block, keyAndIV[32:])
	var plain []byte
	chunk := make([]byte, 4096)
	return io.NopCloser(archive.ReaderFunc(func(p []byte) (int, error) {
		if len(plain) == 0 {
			n, err := io.ReadFull(inputs[0], chunk)
			if plain = chunk[:n-n%aes.BlockSize]; len(plain) == 0 {
				return 0, err
			}
			mode.CryptBlocks(plain, plain)
		}
		n := copy(p, plain)
		plain = plain[n:]
		return n, nil
	})), nil
}
