package officecrypt

import (
	"bytes"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha1"
	"slices"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

// rc4Keys gives the key for each block of a stream.
type rc4Keys func(block uint32) []byte

// decrypt returns a decrypted copy.
func (keys rc4Keys) decrypt(data []byte, blockSize int) []byte {
	data = bytes.Clone(data)
	number := uint32(0)
	for block := range slices.Chunk(data, blockSize) {
		stream, _ := rc4.NewCipher(keys(number)) // the size was checked
		stream.XORKeyStream(block, block)
		number++
	}
	return data
}

// rc4Lock reads either header of RC4 (2.3.5.1 and 2.3.6.1). open is called once a password fits.
func rc4Lock(raw []byte, open func(rc4Keys) Streams) (*Lock, error) {
	const firstVersion, firstSize, shortKey = "\x01\x00\x01\x00", 52, 5
	var info cryptoAPIInfo
	var err error
	isFirst := bytes.HasPrefix(raw, []byte(firstVersion)) && len(raw) >= firstSize
	if isFirst {
		info = cryptoAPIInfo{salt: raw[4:20], verifier: raw[20:36], verifierHash: raw[36:52]}
	} else {
		info, err = parseCryptoAPIInfo(raw, sha1.Size)
	}
	if err != nil || info.keySize > md5.Size {
		return nil, ErrMethod
	}
	return &Lock{Rounds: 1, Open: func(password string) Streams {
		h := sha1.New()
		base := sum(h, info.salt, utf16le.Bytes(password))
		if isFirst {
			h = md5.New()
			salted := slices.Concat(sum(h, utf16le.Bytes(password))[:shortKey], info.salt)
			base = sum(h, bytes.Repeat(salted, 16))[:shortKey]
		}
		keys := rc4Keys(func(block uint32) []byte {
			key := sum(h, base, le.AppendUint32(nil, block))
			switch {
			case isFirst:
				return key
			case info.keySize <= shortKey:
				return append(key[:shortKey], make([]byte, md5.Size-shortKey)...)
			}
			return key[:info.keySize]
		})
		proof := slices.Concat(info.verifier, info.verifierHash)
		proof = keys.decrypt(proof, len(proof))
		if !bytes.Equal(sum(h, proof[:len(info.verifier)]), proof[len(info.verifier):]) {
			return nil
		}
		return open(keys)
	}}, nil
}

// The types of record, from [MS-XLS] 2.3.
const (
	recordFilePass   = 0x2f
	recordContinue   = 0x3c
	recordBoundSheet = 0x85
)

// plainRecords are never encrypted: BOF, UsrExcl, FileLock, InterfaceHdr, RRDInfo and RRDHead.
var plainRecords = []uint16{0x809, 0x194, 0x195, 0xe1, 0x196, 0x138}

// eachRecord visits a workbook's records, each with its header of four bytes, and its offset.
func eachRecord(stream []byte, visit func(kind uint16, record []byte, offset int)) {
	for at := 0; at+4 <= len(stream); {
		end := min(at+4+int(le.Uint16(stream[at+2:])), len(stream))
		visit(le.Uint16(stream[at:]), stream[at:end], at)
		at = end
	}
}

// workbookLock follows [MS-XLS] 2.2.10.
func workbookLock(read func(string, int) []byte, name string) (*Lock, error) {
	const blockSize, usesRC4 = 1024, "\x01\x00"
	var filePass []byte
	eachRecord(read(name, maxInfoSize), func(kind uint16, record []byte, _ int) {
		if kind == recordFilePass && filePass == nil {
			filePass = record[4:]
		}
	})
	if filePass == nil {
		return nil, nil
	}
	header, isRC4 := bytes.CutPrefix(filePass, []byte(usesRC4))
	if !isRC4 {
		return nil, ErrMethod
	}
	return rc4Lock(header, func(keys rc4Keys) Streams {
		stream := read(name, wholeStream)
		decrypted := keys.decrypt(stream, blockSize)
		isPastFilePass := false
		eachRecord(stream, func(kind uint16, record []byte, offset int) {
			plain := 4
			if kind == recordBoundSheet {
				plain = min(8, len(record))
			}
			if isPastFilePass && !slices.Contains(plainRecords, kind) {
				copy(record[plain:], decrypted[offset+plain:])
			}
			if kind == recordFilePass && !isPastFilePass {
				le.PutUint16(record, recordContinue) // it is no longer true
				isPastFilePass = true
			}
		})
		return Streams{name: stream}
	})
}

// wordLock follows [MS-DOC] 2.2.6.
func wordLock(read func(string, int) []byte) (*Lock, error) {
	const name, plainSize, flagsAt, blockSize = "WordDocument", 68, 10, 512
	const isEncrypted, usesTable1, isObfuscated = 0x100, 0x200, 0x8000
	head := read(name, plainSize)
	if len(head) < plainSize || le.Uint16(head[flagsAt:])&isEncrypted == 0 {
		return nil, nil
	}
	flags := le.Uint16(head[flagsAt:])
	if flags&isObfuscated != 0 {
		return nil, ErrMethod
	}
	table := "0Table"
	if flags&usesTable1 != 0 {
		table = "1Table"
	}
	le.PutUint16(head[flagsAt:], flags&^isEncrypted)
	return rc4Lock(read(table, maxInfoSize), func(keys rc4Keys) Streams {
		streams := Streams{}
		for _, stream := range []string{name, table, "Data"} {
			streams[stream] = keys.decrypt(read(stream, wholeStream), blockSize)
		}
		copy(streams[name], head)
		return streams
	})
}
