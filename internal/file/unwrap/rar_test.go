package unwrap

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/nwaples/rardecode/v2"
)

// No free program writes RAR, so the tests do, and have other readers check their work.

type testRAR struct {
	rar5           bool
	password       string
	encryptHeaders bool
	noCheck        bool // of the password
	power          byte
}

type testRARFile struct {
	name            string
	content, packed []byte // it is stored if packed is nil
	solid, service  bool
	windowPower     uint64
}

func (w testRAR) key() (salt []byte, key rarKey) {
	if salt = []byte("sixteen-bytes-of"); w.rar5 {
		return salt, rarKeyRecipe{w.password, string(salt), min(w.power, 4)}.stretch5()
	}
	return salt[:8], rarKeyRecipe{w.password, string(salt[:8]), rar4KeyPower}.stretch4()
}

func encryptedCBC(key, iv, plain []byte) []byte {
	block, _ := aes.NewCipher(key)
	padded := patched(make([]byte, cipherLength(len(plain))), 0, plain...)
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

func (w testRAR) of(files ...testRARFile) []byte {
	var salt []byte
	var key rarKey
	if w.password != "" {
		salt, key = w.key()
	}
	prefix := salt // of each encrypted header
	if w.rar5 {
		prefix, key.iv = []byte("another sixteen."), []byte("another sixteen.")
	}
	var out []byte
	addHeader := func(header []byte) {
		if w.encryptHeaders {
			header = slices.Concat(prefix, encryptedCBC(key.aes, key.iv, header))
		}
		out = append(out, header...)
	}
	lock := func(flags uint64, iv []byte) []byte {
		b := slices.Concat(uvarints(0, flags|flagIf(!w.noCheck, rar5HasCheck)), []byte{w.power}, salt, iv)
		if sum := sha256.Sum256(key.check); !w.noCheck {
			b = slices.Concat(b, key.check, sum[:4])
		}
		return b
	}
	if w.rar5 {
		if out = []byte(rar5Magic); w.encryptHeaders {
			out = append(out, rar5Header(append(uvarints(rar5Encryption, 0), lock(0, nil)...))...)
		}
		addHeader(rar5Header(uvarints(rar5Main, 0, flagIf(files[len(files)-1].solid, 4))))
	} else {
		out = append([]byte(rar4Magic), rar4Header(rar4Main, uint16(flagIf(w.encryptHeaders, rar4EncryptedHeaders)), make([]byte, 6))...)
	}
	for _, f := range files {
		data, crc := f.content, crc32.ChecksumIEEE(f.content)
		if f.packed != nil {
			data = f.packed
		}
		var extra []byte
		if w.password != "" {
			if data = encryptedCBC(key.aes, key.iv, data); w.rar5 {
				record := append(uvarints(rar5EncryptionRecord), lock(rar5MasksCRC, key.iv)...)
				extra, crc = append(uvarints(uint64(len(record))), record...), key.mask(crc)
			}
		}
		if w.rar5 {
			sizes := uvarints(rar5HasData, uint64(len(data)))
			if extra != nil {
				sizes = uvarints(rar5HasData|rar5HasExtra, uint64(len(extra)), uint64(len(data)))
			}
			compression := flagIf(f.packed != nil, 1<<7) | flagIf(f.solid, rar5Solid) | f.windowPower<<10
			addHeader(rar5Header(slices.Concat(uvarints(rar5File+flagIf(f.service, 1)), sizes, uvarints(rar5HasCRC, uint64(len(f.content)), 0),
				le.AppendUint32(nil, crc), uvarints(compression, 0, uint64(len(f.name))), []byte(f.name), extra)))
		} else {
			fields := le.AppendUint32(append(le.AppendUint32(le.AppendUint32(nil, uint32(len(data))), uint32(len(f.content))), 2), crc)
			fields = le.AppendUint32(le.AppendUint16(append(fields, 0, 0, 0, 0, 29, rar4Stored+byte(flagIf(f.packed != nil, 3))), uint16(len(f.name))), 0)
			flags := rar4HasData | flagIf(w.password != "", rar4Encrypted|rar4HasSalt)
			addHeader(rar4Header(rar4File, uint16(flags), slices.Concat(fields, []byte(f.name), salt)))
		}
		out = append(out, data...)
	}
	if w.rar5 {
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

// rar4Packed compresses to one block of literals. With program, they pass through a filter that is "mov r0, r0".
func rar4Packed(program bool, literals []byte) []byte {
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

// rar5Packed compresses to one block in which every code has 9 bits. With repeat, it starts with a match: 4 bytes from 4 back.
func rar5Packed(repeat bool, literals []byte) []byte {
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

var (
	storedRARFiles = []testRARFile{{name: "dir/tool.exe", content: turnip}, {name: "empty"}, {name: "small.exe", content: smallTurnip}}
	solidRARFiles  = []testRARFile{
		{name: "first", content: turnip[:5000], packed: rar5Packed(false, turnip[:5000])},
		{name: "second", content: turnip[4996:9000], packed: rar5Packed(true, turnip[5000:9000]), solid: true},
	}
)

func TestRAR(t *testing.T) {
	for name, c := range map[string]struct {
		testRAR
		files []testRARFile
	}{
		"4":                   {testRAR{}, storedRARFiles},
		"4, encrypted":        {testRAR{password: "infected"}, storedRARFiles},
		"4, other password":   {testRAR{password: "sécret"}, storedRARFiles},
		"4, headers":          {testRAR{password: "sécret", encryptHeaders: true}, storedRARFiles},
		"4, compressed":       {testRAR{password: "sécret"}, []testRARFile{{name: "a", content: turnip, packed: rar4Packed(false, turnip)}}},
		"5":                   {testRAR{rar5: true}, storedRARFiles},
		"5, solid":            {testRAR{rar5: true}, solidRARFiles},
		"5, encrypted":        {testRAR{rar5: true, password: "infected", power: 4}, storedRARFiles},
		"5, headers":          {testRAR{rar5: true, password: "sécret", power: 4, encryptHeaders: true}, solidRARFiles},
		"5, solid, unchecked": {testRAR{rar5: true, password: "sécret", power: 4, noCheck: true}, solidRARFiles},
	} {
		t.Run(name, func(t *testing.T) {
			data := c.of(c.files...)
			other, err := rardecode.NewReader(bytes.NewReader(data), rardecode.Password(c.password))
			if err != nil {
				t.Fatal(err)
			}
			want := fileSet{}
			for _, f := range c.files {
				want[f.name] = f.content
				if _, err := other.Next(); err != nil {
					t.Fatal(err)
				} else if got, err := io.ReadAll(other); err != nil || !bytes.Equal(got, f.content) {
					t.Fatalf("rardecode alone reads %s otherwise: %v", f.name, err)
				}
			}
			viewWrapper(t, data, "wrong", "sécret").isExactly(t, want)
			if cut := viewWrapper(t, data[:len(data)-100], "sécret"); cut.Err == nil {
				t.Error("no error when it is cut short")
			}
			if c.password != "sécret" {
				return
			}
			v := viewWrapper(t, data)
			if delete(v.files, "empty"); len(v.files) > 0 {
				t.Errorf("%d members with a wrong password", len(v.files))
			}
			if err = v.Err; !c.encryptHeaders {
				err = v.failed[c.files[0].name]
			}
			wantCause(t, err, ErrPassword, "")
		})
	}
}

func TestRARSkipsWithinASolidRun(t *testing.T) {
	s := &Session{Context: t.Context(), Reserve: func(int64) (func(), error) { return func() {}, nil }}
	var got bytes.Buffer
	s.Open("a", InMemory(testRAR{rar5: true}.of(solidRARFiles...)), func(m Member) {
		if m.Name == "second" {
			if err := m.Extract(func(r io.Reader) error { _, err := got.ReadFrom(r); return err }); err != nil {
				t.Error(err)
			}
		}
	})
	if !bytes.Equal(got.Bytes(), solidRARFiles[1].content) {
		t.Error("the second file is wrong when the first is not read")
	}
}

func TestRARClaims(t *testing.T) {
	rar5 := testRAR{rar5: true}
	viewWrapper(t, rar5.of(testRARFile{name: "a"}, testRARFile{name: "STM", content: turnip, service: true})).
		isExactly(t, fileSet{"a": nil, "a:STM": turnip})

	wide := solidRARFiles[0]
	wide.windowPower = 15 // 4 GiB
	viewWrapper(t, rar5.of(wide)).isExactly(t, fileSet{"first": wide.content})

	longer := solidRARFiles[0]
	longer.content = longer.content[:100]
	wantCause(t, viewWrapper(t, rar5.of(longer, solidRARFiles[1])).failed["second"], ErrDamaged, "stated size")

	stored := rar5.of(storedRARFiles...)
	wantCause(t, viewWrapper(t, patched(stored, 1000, ^stored[1000])).failed["dir/tool.exe"], ErrDamaged, "checksum")
	spoilt := viewWrapper(t, patched(stored, len(rar5Magic), 0, 0))
	spoilt.has(t, fileSet{"dir/tool.exe": turnip})
	wantCause(t, spoilt.Err, ErrDamaged, "header")

	slow := testRAR{rar5: true, password: "infected", power: maxKeyPower + 1}
	wantCause(t, viewWrapper(t, slow.of(wide)).failed["first"], ErrLimit, "stretching")
}

func TestRARRunsNoPrograms(t *testing.T) {
	data := testRAR{}.of(testRARFile{name: "a", content: []byte("text"), packed: rar4Packed(true, []byte("text"))})
	wantCause(t, viewWrapper(t, data).failed["a"], rardecode.ErrInvalidVMInstruction, "")
}

func FuzzRAR(f *testing.F) {
	stored := testRARFile{name: "a", content: []byte("stored")}
	packed := testRARFile{name: "b", content: []byte("text"), packed: rar5Packed(false, []byte("text"))}
	solid := testRARFile{name: "c", content: []byte("text"), packed: rar5Packed(true, nil), solid: true}
	fuzzWrapper(f, nil, testRAR{}.of(stored, testRARFile{name: "b", content: []byte("text"), packed: rar4Packed(false, []byte("text"))}),
		testRAR{rar5: true}.of(stored, packed, solid),
		testRAR{rar5: true, password: "infected", encryptHeaders: true}.of(packed, solid))
}
