package pdf

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"slices"
)

// passwordPadding is from algorithm 2 of ISO 32000-2, 7.6.4.3.
const passwordPadding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"

// A cipherName is as in a crypt filter's entry CFM.
type cipherName string

const (
	noCipher cipherName = ""
	rc4Name  cipherName = "V2"
	aes128   cipherName = "AESV2"
	aes256   cipherName = "AESV3"
)

// A crypt is the standard security handler of one file.
type crypt struct {
	dictionary           object
	revision             int
	fileID               []byte
	leavesMetadata       bool
	ofStreams, ofStrings cipherName
	key                  []byte // nil while it is locked
}

// unlock tries the empty password and then the others, each as the user's and as the owner's.
func (d *Document) unlock(passwords []string) error {
	c := d.findCrypt()
	if c == nil {
		return nil
	}
	d.crypt = c
	c.revision = d.get(c.dictionary, "R").integer()
	c.leavesMetadata = string(d.get(c.dictionary, "EncryptMetadata").value) == "false"
	c.ofStreams, c.ofStrings = rc4Name, rc4Name
	if d.get(c.dictionary, "V").integer() >= 4 {
		c.ofStreams = d.cipherOf(d.get(c.dictionary, "StmF"))
		c.ofStrings = d.cipherOf(d.get(c.dictionary, "StrF"))
	}
	for _, password := range append([]string{""}, passwords...) {
		if c.revision >= 5 {
			c.key = d.modernKey([]byte(password))
		} else {
			c.key = d.oldKey([]byte(password))
		}
		if c.key != nil {
			d.Password = password
			return nil
		}
	}
	return ErrEncrypted
}

// findCrypt returns the last handler in the trailers, and in the streams that stand for them.
// A viewer takes the one that its index leads to, so they must all agree.
func (d *Document) findCrypt() (last *crypt) {
	trailers := d.trailers
	for _, s := range d.Streams {
		trailers = append(trailers, s.dictionary.value)
	}
	handlers := map[string]bool{}
	for _, v := range trailers {
		trailer := object{value: v}
		handler := d.getSure(trailer, "Encrypt")
		if handler.isDictionary() || d.entry(trailer, "Root").value != nil {
			handlers[string(handler.value)] = true
		}
		if !handler.isDictionary() {
			continue
		}
		last = &crypt{dictionary: handler}
		ids := d.list(d.get(trailer, "ID"))
		if len(ids) > 0 {
			last.fileID = ids[0].bytes()
		}
	}
	if len(handlers) > 1 {
		d.noteUnread(errHandlers)
	}
	return last
}

func (d *Document) cipherOf(filterName object) cipherName {
	filter := d.get(d.get(d.crypt.dictionary, "CF"), filterName.name())
	return cipherName(d.get(filter, "CFM").name())
}

// oldKey follows algorithms 2 to 7, for revisions 2 to 4. It returns nil if the password does not fit.
func (d *Document) oldKey(password []byte) []byte {
	c := d.crypt
	owner := d.get(c.dictionary, "O").bytes()
	user := d.get(c.dictionary, "U").bytes()
	if len(owner) < 32 || len(user) < 16 {
		return nil
	}
	keySize := 5
	rehashes := 0
	passes := 1
	proof := [md5.Size]byte([]byte(passwordPadding))
	if c.revision >= 3 {
		keySize = min(max(d.get(c.dictionary, "Length").integer()/8, 5), md5.Size)
		rehashes = 50
		passes = 20
		proof = md5.Sum(append([]byte(passwordPadding), c.fileID...))
	}
	if c.revision == 4 {
		keySize = md5.Size
	}
	padded := append(password, passwordPadding...)[:32]
	ownerKey := md5.Sum(padded)
	for range rehashes {
		ownerKey = md5.Sum(ownerKey[:keySize])
	}
	fromOwner := rc4Passes(ownerKey[:keySize], owner[:32], passes)
	permissions := binary.LittleEndian.AppendUint32(nil, uint32(d.get(c.dictionary, "P").integer()))
	for _, userPassword := range [][]byte{padded, fromOwner} {
		input := slices.Concat(userPassword, owner[:32], permissions, c.fileID)
		if c.revision == 4 && c.leavesMetadata {
			input = append(input, 0xff, 0xff, 0xff, 0xff)
		}
		key := md5.Sum(input)
		for range rehashes {
			key = md5.Sum(key[:keySize])
		}
		if bytes.Equal(rc4Passes(key[:keySize], proof[:], passes), user[:16]) {
			return key[:keySize]
		}
	}
	return nil
}

// rc4Passes applies RC4 several times, each with the pass's number mixed into the key. It is its own inverse.
func rc4Passes(key, data []byte, passes int) []byte {
	data = bytes.Clone(data)
	for pass := range passes {
		mixed := bytes.Clone(key)
		for i := range mixed {
			mixed[i] ^= byte(pass)
		}
		stream, _ := rc4.NewCipher(mixed) // the key's size is valid
		stream.XORKeyStream(data, data)
	}
	return data
}

// modernKey follows algorithm 2.A, for revisions 5 and 6. It returns nil if the password does not fit.
func (d *Document) modernKey(password []byte) []byte {
	c := d.crypt
	password = password[:min(len(password), 127)]
	var userEntry []byte // the owner's hashes take it in
	for _, role := range []string{"U", "O"} {
		entry := d.get(c.dictionary, role).bytes() // a hash, a salt to check with, and a salt for the key
		wrapped := d.get(c.dictionary, role+"E").bytes()
		if len(entry) < 48 || len(wrapped) < 32 {
			return nil
		}
		if bytes.Equal(c.modernHash(password, entry[32:40], userEntry), entry[:32]) {
			return decryptCBC(c.modernHash(password, entry[40:48], userEntry), make([]byte, aes.BlockSize), wrapped[:32])
		}
		userEntry = entry[:48]
	}
	return nil
}

// modernHash is algorithm 2.B.
func (c *crypt) modernHash(password, salt, userEntry []byte) []byte {
	first := sha256.Sum256(slices.Concat(password, salt, userEntry))
	hash := first[:]
	for round := 1; c.revision >= 6; round++ {
		text := bytes.Repeat(slices.Concat(password, hash, userEntry), 64)
		block, _ := aes.NewCipher(hash[:16]) // the key's size is valid
		cipher.NewCBCEncrypter(block, hash[16:32]).CryptBlocks(text, text)
		sum := 0
		for _, b := range text[:16] {
			sum += int(b)
		}
		next := sha256.New()
		switch sum % 3 {
		case 1:
			next = sha512.New384()
		case 2:
			next = sha512.New()
		}
		next.Write(text)
		hash = next.Sum(nil)
		if round >= 64 && int(text[len(text)-1]) <= round-32 {
			break
		}
	}
	return hash[:32]
}

// decrypt follows algorithms 1 and 1.A. It gives nothing while the file is locked.
func (c *crypt) decrypt(name cipherName, of id, data []byte) []byte {
	if c.key == nil {
		return nil
	}
	input := slices.Concat(c.key, []byte{byte(of.number), byte(of.number >> 8), byte(of.number >> 16)})
	input = binary.LittleEndian.AppendUint16(input, uint16(of.generation))
	if name == aes128 {
		input = append(input, "sAlT"...)
	}
	hash := md5.Sum(input)
	key := hash[:min(len(c.key)+5, md5.Size)]
	switch name {
	case rc4Name:
		return rc4Passes(key, data, 1)
	case aes128:
		return decryptAES(key, data)
	case aes256:
		return decryptAES(c.key, data)
	}
	return data
}

// decryptAES takes data that starts with its initial vector and ends with padding.
func decryptAES(key, data []byte) []byte {
	if len(data) < 2*aes.BlockSize {
		return nil
	}
	plain := decryptCBC(key, data[:aes.BlockSize], data[aes.BlockSize:])
	if len(plain) == 0 {
		return nil
	}
	padding := min(int(plain[len(plain)-1]), aes.BlockSize)
	return plain[:len(plain)-padding]
}

// decryptCBC decrypts the whole blocks. It returns nil for a key of a wrong size.
func decryptCBC(key, iv, data []byte) []byte {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil
	}
	plain := make([]byte, len(data)/aes.BlockSize*aes.BlockSize)
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, data[:len(plain)])
	return plain
}
