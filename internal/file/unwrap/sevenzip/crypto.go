package sevenzip

import (
	"bufio"
	"crypto/aes"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// unstretchedKey stands in place of the power: the key is the salt and the password as they are.
const unstretchedKey = 0x3f

var errKeyStretching = fmt.Errorf("%w on the rounds of 7z key stretching", archive.ErrLimit)

// recentKeys serves a folder of archives that share a password: 7-Zip uses no salt, so they share the key.
var recentKeys, _ = lru.New[archive.KeyRecipe, [32]byte](16) // fails only for a size below 1

// keyAndIV returns the properties that openAES takes, in place of those that the coder states.
func keyAndIV(s *archive.Session, k coder, password string) ([]byte, error) {
	properties := &cursor{rest: k.properties}
	flags, lengths := properties.byte(), byte(0)
	if flags>>6 != 0 {
		lengths = properties.byte()
	}
	salt := properties.bytes(int64(flags>>7 + lengths>>4))
	var iv [aes.BlockSize]byte
	copy(iv[:], properties.bytes(int64(flags>>6&1+lengths&0x0f)))
	if properties.err != nil {
		return nil, properties.err
	}
	key, err := deriveKey(s, archive.KeyRecipe{Password: password, Salt: string(salt), Power: flags & 0x3f})
	return slices.Concat(key[:], iv[:]), err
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

func seed(r archive.KeyRecipe) []byte { return append([]byte(r.Salt), utf16le.Bytes(r.Password)...) }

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

func openAES(k coder, in []*bufio.Reader) (io.Reader, error) {
	key, iv := k.properties[:32], k.properties[32:]
	return archive.DecryptCBC(io.LimitReader(in[0], k.size+aes.BlockSize-1), key, iv)
}
