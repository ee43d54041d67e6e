package unwrap

import (
	"bufio"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"

	"github.com/bodgit/sevenzip"
	lru "github.com/hashicorp/golang-lru/v2"
)

// Keys are derived here, and not by package sevenzip, so that the work of deriving them can be bounded.
const (
	maxKeyPower    = 24      // 7-Zip itself writes 19, and reads no more than this
	maxKeyRounds   = 1 << 27 // over all the keys of one password in a top-level archive
	unstretchedKey = 0x3f    // in place of the power: the key is the salt and the password as they are
)

// coderKeyedAES is a method of our own, whose properties are the key and the IV. No archive may name it.
const coderKeyedAES = "\x7fkeyedAES"

var errKeyStretching = fmt.Errorf("%w on the rounds of 7z key stretching", ErrLimit)

func init() { sevenzip.RegisterDecompressor([]byte(coderKeyedAES), newCBCReader) }

type keyRecipe struct {
	password, salt string
	power          byte
}

// recentKeys serves a folder of archives that share a password: 7-Zip uses no salt, so they share the key.
var recentKeys, _ = lru.New[keyRecipe, [32]byte](16) // fails only for a size below 1

// keyCache holds a session's keys. Its limit does not depend on recentKeys, so neither does any result.
type keyCache struct {
	keys   map[keyRecipe][32]byte
	rounds map[string]int // by password
}

// unlock turns 7z's AES coder into coderKeyedAES.
func (c *keyCache) unlock(k coder, password string) (coder, error) {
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
	key, err := c.key(keyRecipe{password, string(salt), flags & 0x3f})
	k.method, k.properties = coderKeyedAES, slices.Concat(key[:], iv[:])
	return k, err
}

func (c *keyCache) key(recipe keyRecipe) ([32]byte, error) {
	key, ok := c.keys[recipe]
	switch {
	case ok:
		return key, nil
	case recipe.power == unstretchedKey:
		copy(key[:], recipe.seed())
		return key, nil
	case recipe.power > maxKeyPower, c.rounds[recipe.password]+1<<recipe.power > maxKeyRounds:
		return key, errKeyStretching
	}
	if key, ok = recentKeys.Get(recipe); !ok {
		key = recipe.stretch()
		recentKeys.Add(recipe, key)
	}
	if c.keys == nil {
		c.keys, c.rounds = map[keyRecipe][32]byte{}, map[string]int{}
	}
	c.keys[recipe] = key
	c.rounds[recipe.password] += 1 << recipe.power
	return key, nil
}

func (r keyRecipe) seed() []byte {
	seed := []byte(r.salt)
	for _, unit := range utf16.Encode([]rune(r.password)) {
		seed = le.AppendUint16(seed, unit)
	}
	return seed
}

// stretch hashes the seed and a counter 2^power times over.
func (r keyRecipe) stretch() [32]byte {
	hash := sha256.New()
	batched := bufio.NewWriter(hash)
	round := le.AppendUint64(r.seed(), 0)
	for i := range uint64(1) << r.power {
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
	return io.NopCloser(readerFunc(func(p []byte) (int, error) {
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
