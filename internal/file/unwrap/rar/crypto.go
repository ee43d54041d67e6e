package rar

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

const rar4KeyPower = 18

var errRARStretching = fmt.Errorf("%w on the rounds of RAR key stretching", archive.ErrLimit)

// A rarLock says how a file or the headers are encrypted.
type rarLock struct {
	salt     string
	power    byte
	iv       []byte // RAR 4 derives it with the key
	check    []byte // what the right password derives, if the archive says
	masksCRC bool
}

type rarKeyRecipe archive.KeyRecipe

type rarKey struct{ aes, iv, mac, check []byte }

// tryPasswords calls try with each password until one works. Without a check value, only damage shows a wrong one.
func (r *rarArchive) tryPasswords(lock *rarLock, try func(password string) error) error {
	failure := archive.ErrPassword
	for _, password := range r.Candidates() {
		switch err := try(password); {
		case err == nil:
			r.Unlocked(password)
			return nil
		case errors.Is(err, archive.ErrPassword):
		case errors.Is(err, errRARStretching):
			failure = err
		case errors.Is(err, archive.ErrDamaged) && lock.check == nil:
			if errors.Is(failure, archive.ErrPassword) {
				failure = archive.ErrWrongOrSpoilt
			}
		default:
			return err
		}
	}
	return failure
}

// key counts its rounds toward the same limit as 7z's.
func (r *rarArchive) key(lock *rarLock, password string) (rarKey, error) {
	recipe := rarKeyRecipe{Password: password, Salt: lock.salt, Power: lock.power}
	key, ok := r.derived[recipe]
	if !ok {
		if !r.AdmitKey(archive.KeyRecipe(recipe)) {
			return key, errRARStretching
		}
		if err := r.Context.Err(); err != nil {
			return key, err
		}
		if r.isRAR5 {
			key = recipe.stretch5()
		} else {
			key = recipe.stretch4()
		}
		r.derived[recipe] = key
	}
	if lock.check != nil && !bytes.Equal(lock.check, key.check) {
		return key, archive.ErrPassword
	}
	return key, nil
}

// stretch5 is PBKDF2 with HMAC-SHA-256, carried on for 16 more rounds to the key of the checksums, and 16 to the check.
func (r rarKeyRecipe) stretch5() rarKey {
	mac := hmac.New(sha256.New, []byte(r.Password))
	u := append([]byte(r.Salt), 0, 0, 0, 1)
	sum := make([]byte, sha256.Size)
	after := func(rounds int) []byte {
		for range rounds {
			mac.Reset()
			mac.Write(u)
			u = mac.Sum(u[:0])
			subtle.XORBytes(sum, sum, u)
		}
		return slices.Clone(sum)
	}
	return rarKey{aes: after(1 << r.Power), mac: after(16), check: foldTo(8, after(16))}
}

// stretch4 hashes the password in UTF-16, the salt and a counter with SHA-1. Each sixteenth of the way gives a byte of the IV.
func (r rarKeyRecipe) stretch4() (key rarKey) {
	const rounds = 1 << rar4KeyPower
	hash := sha1.New()
	batched := bufio.NewWriter(hash)
	round := append(append(utf16le.Bytes(r.Password), r.Salt...), 0, 0, 0, 0)
	for i := range uint32(rounds) {
		le.PutUint32(round[len(round)-4:], i)
		_, _ = batched.Write(round[:len(round)-1]) // a hash takes everything
		if i%(rounds/aes.BlockSize) == 0 {
			_ = batched.Flush()
			key.iv = append(key.iv, hash.Sum(nil)[sha1.Size-1])
		}
	}
	_ = batched.Flush()
	key.aes = hash.Sum(nil)[:16]
	for word := range slices.Chunk(key.aes, 4) {
		slices.Reverse(word)
	}
	return key
}

func foldTo(length int, b []byte) []byte {
	folded := make([]byte, length)
	for i, c := range b {
		folded[i%length] ^= c
	}
	return folded
}

// mask makes a CRC depend on the key, as RAR 5 does so that it tells nothing of an encrypted file.
func (k rarKey) mask(crc uint32) uint32 {
	mac := hmac.New(sha256.New, k.mac)
	mac.Write(le.AppendUint32(nil, crc))
	return le.Uint32(foldTo(4, mac.Sum(nil)))
}

// unlocked reads part of the archive, and decrypts it if there is a lock.
func (r *rarArchive) unlocked(part archive.Extent, lock *rarLock, password string) (io.Reader, error) {
	data := r.ExtentReader(archive.Extents{part})
	if lock == nil {
		return data, nil
	}
	key, err := r.key(lock, password)
	if err != nil {
		return nil, err
	}
	if r.isRAR5 {
		return archive.DecryptCBC(data, key.aes, lock.iv)
	}
	return archive.DecryptCBC(data, key.aes, key.iv)
}

// cipherLength is how long that many bytes are once encrypted.
func cipherLength(plain int) int64 { return int64((plain + aes.BlockSize - 1) &^ (aes.BlockSize - 1)) }

// restFrom is all of the archive from an offset, which may be past its end.
func (r *rarArchive) restFrom(at int64) archive.Extent {
	return archive.Extent{Start: at, Length: max(r.Content.Size-at, 0)}
}
