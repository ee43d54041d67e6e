package rar

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// No free program writes RAR, so the tests do, and have other readers check their work.

type Writer struct {
	RAR5           bool
	Password       string
	EncryptHeaders bool
	NoCheck        bool // of the password
	Power          byte
}

type File struct {
	Name            string
	Content, Packed []byte // it is stored if packed is nil
	Solid, Service  bool
	WindowPower     uint64
}

func (w Writer) key() (salt []byte, key rarKey) {
	if salt = []byte("sixteen-bytes-of"); w.RAR5 {
		return salt, rarKeyRecipe{w.Password, string(salt), min(w.Power, 4)}.stretch5()
	}
	return salt[:8], rarKeyRecipe{w.Password, string(salt[:8]), rar4KeyPower}.stretch4()
}

func encryptedCBC(key, iv, plain []byte) []byte {
	block, _ := aes.NewCipher(key)
	padded := make([]byte, cipherLength(len(plain)))
	copy(padded, plain)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(padded, padded)
	return padded
}

func uvarints(numbers ...uint64) (b []byte) {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func flagIf(condition bool, flag uint64) uint64 {
	if condition {
		return flag
	}
	return 0
}

func (w Writer) Of(files ...File) []byte {
	var salt []byte
	var key rarKey
	if w.Password != "" {
		salt, key = w.key()
	}
	prefix := salt // of each encrypted header
	if w.RAR5 {
		prefix, key.iv = []byte("another sixteen."), []byte("another sixteen.")
	}
	var out []byte
	addHeader := func(header []byte) {
		if w.EncryptHeaders {
			header = slices.Concat(prefix, encryptedCBC(key.aes, key.iv, header))
		}
		out = append(out, header...)
	}
	lock := func(flags uint64, iv []byte) []byte {
		b := slices.Concat(uvarints(0, flags|flagIf(!w.NoCheck, rar5HasCheck)), []byte{w.Power}, salt, iv)
		if sum := sha256.Sum256(key.check); !w.NoCheck {
			b = slices.Concat(b, key.check, sum[:4])
		}
		return b
	}
	if w.RAR5 {
		if out = []byte(rar5Magic); w.EncryptHeaders {
			out = append(out, rar5Header(append(uvarints(rar5Encryption, 0), lock(0, nil)...))...)
		}
		addHeader(rar5Header(uvarints(rar5Main, 0, flagIf(files[len(files)-1].Solid, 4))))
	} else {
		out = append([]byte(rar4Magic), rar4Header(rar4Main, uint16(flagIf(w.EncryptHeaders, rar4EncryptedHeaders)), make([]byte, 6))...)
	}
	for _, f := range files {
		data, crc := f.Content, crc32.ChecksumIEEE(f.Content)
		if f.Packed != nil {
			data = f.Packed
		}
		var extra []byte
		if w.Password != "" {
			if data = encryptedCBC(key.aes, key.iv, data); w.RAR5 {
				record := append(uvarints(rar5EncryptionRecord), lock(rar5MasksCRC, key.iv)...)
				extra, crc = append(uvarints(uint64(len(record))), record...), key.mask(crc)
			}
		}
		if w.RAR5 {
			sizes := uvarints(rar5HasData, uint64(len(data)))
			if extra != nil {
				sizes = uvarints(rar5HasData|rar5HasExtra, uint64(len(extra)), uint64(len(data)))
			}
			compression := flagIf(f.Packed != nil, 1<<7) | flagIf(f.Solid, rar5Solid) | f.WindowPower<<10
			addHeader(rar5Header(slices.Concat(uvarints(rar5File+flagIf(f.Service, 1)), sizes, uvarints(rar5HasCRC, uint64(len(f.Content)), 0),
				le.AppendUint32(nil, crc), uvarints(compression, 0, uint64(len(f.Name))), []byte(f.Name), extra)))
		} else {
			fields := le.AppendUint32(append(le.AppendUint32(le.AppendUint32(nil, uint32(len(data))), uint32(len(f.Content))), 2), crc)
			fields = le.AppendUint32(le.AppendUint16(append(fields, 0, 0, 0, 0, 29, rar4Stored+byte(flagIf(f.Packed != nil, 3))), uint16(len(f.Name))), 0)
			flags := rar4HasData | flagIf(w.Password != "", rar4Encrypted|rar4HasSalt)
			addHeader(rar4Header(rar4File, uint16(flags), slices.Concat(fields, []byte(f.Name), salt)))
		}
		out = append(out, data...)
	}
	if w.RAR5 {
		addHeader(rar5Header(uvarints(rar5End, 0, 0)))
	} else {
		addHeader(rar4Header(rar4End, 0, nil))
	}
	return out
}

type highBitsFirst struct {
	bytes []byte
	count int
}

func (w *highBitsFirst) put(value, bits int) {
	for bits--; bits >= 0; bits, w.count = bits-1, w.count+1 {
		if w.count%8 == 0 {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[w.count/8] |= byte(value>>bits&1) << (7 - w.count%8)
	}
}

// putNineBitCodes writes Huffman tables in which each symbol's code is its own number.
func (w *highBitsFirst) putNineBitCodes(symbols int) {
	for length := range 20 {
		w.put(int(flagIf(length == 9, 1)), 4)
	}
	w.put(0, symbols)
}

// RAR4Packed compresses to one block of literals. With program, they pass through a filter that is "mov r0, r0".
func RAR4Packed(program bool, literals []byte) []byte {
	var w highBitsFirst
	w.put(0, 2)
	w.putNineBitCodes(299 + 60 + 17 + 28)
	if program {
		w.put(257, 9)
		w.put(0x20|(6-1), 8)      // six bytes follow, with a length
		w.put(0<<12|4<<6|3, 18)   // from 0, four bytes, and a program of three
		w.put(0x22_0220<<6, 24+6) // its checksum and its code
	}
	for _, c := range literals {
		w.put(int(c), 9)
	}
	w.put(256<<2, 9+2) // the end of the file
	return append(w.bytes, 0, 0)
}

// RAR5Packed compresses to one block in which every code has 9 bits. With repeat, it starts with a match: 4 bytes from 4 back.
func RAR5Packed(repeat bool, literals []byte) []byte {
	var w highBitsFirst
	w.putNineBitCodes(306 + 64 + 16 + 44)
	if repeat {
		w.put(262+2, 9)
		w.put(3, 9)
	}
	for _, c := range literals {
		w.put(int(c), 9)
	}
	const tablesAndLast, threeSizeBytes = 0xc0, 2 << 3
	flags, size := tablesAndLast|threeSizeBytes|byte((w.count-1)%8), le.AppendUint32(nil, uint32(len(w.bytes)))[:3]
	return slices.Concat([]byte{flags, 0x5a ^ flags ^ size[0] ^ size[1] ^ size[2]}, size, w.bytes)
}
