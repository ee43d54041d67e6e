package table

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"
)

func TestEncodingsHoldNoMoreThanTheirHeaderSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1100, 1500).Draw(t, "count")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		numbers, text, offsets := make([]int32, count), []byte{}, []uint32{0}
		for i := range numbers {
			numbers[i] = int32(i/50%2) * random.Int32N(9)
			text = append(text, "shared prefix"[:4+numbers[i]]...)
			offsets = append(offsets, uint32(len(text)))
		}
		for encoding, data := range map[format.Encoding][]byte{
			format.RLEDictionary:        must(parquet.RLEDictionary.EncodeInt32(nil, numbers)),
			format.DeltaBinaryPacked:    must(parquet.DeltaBinaryPacked.EncodeInt32(nil, numbers)),
			format.DeltaLengthByteArray: must(parquet.DeltaLengthByteArray.EncodeByteArray(nil, text, offsets)),
			format.DeltaByteArray:       must(parquet.DeltaByteArray.EncodeByteArray(nil, text, offsets)),
		} {
			shared, err := checkEncoding(encoding, data, count)
			if err != nil || (shared >= int64(4*(count-1))) != (encoding == format.DeltaByteArray) {
				t.Fatalf("%v: %d shared bytes, %v", encoding, shared, err)
			}
			if _, err := checkEncoding(encoding, data, 10); err == nil {
				t.Fatalf("%v: %d values passed as 10", encoding, count)
			}
		}
	})
}

func TestPagesDecompressToTheirStatedSize(t *testing.T) {
	for _, codec := range []format.CompressionCodec{format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw} {
		stored := must(parquet.LookupCompressionCodec(codec).Encode(nil, make([]byte, 5000)))
		for _, size := range []int{4999, 5000, 5001} {
			if err := decompress(codec, make([]byte, size), stored); (err == nil) != (size == 5000) {
				t.Errorf("%v into %d bytes: %v", codec, size, err)
			}
		}
	}
}

func TestThriftClaimsAreBounded(t *testing.T) {
	for name, data := range map[string][]byte{
		"a long list":   binary.AppendUvarint([]byte{0x29, 0xfc}, 1<<23),
		"a long string": binary.AppendUvarint([]byte{0x68}, 1<<30),
		"deep structs":  bytes.Repeat([]byte{0xfc}, 8<<20),
	} {
		checkAllocation(t, func() {
			if decodeThrift(bufio.NewReader(bytes.NewReader(data)), int64(len(data)), new(footer[groupClaims])) == nil {
				t.Errorf("%s: no error", name)
			}
		})
	}
}

// TestDamageCostsLittleMemory writes a huge varint, with and without a list's header, over random places.
func TestDamageCostsLittleMemory(t *testing.T) {
	dir, files := t.TempDir(), [][]byte{encode(schemaOf(2), rowsOf(20, 2))}
	for _, path := range must(filepath.Glob(filepath.Join("testdata", "*.parquet"))) {
		files = append(files, must(os.ReadFile(path)))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		data := slices.Clone(files[i%len(files)])
		copy(data[random.IntN(len(data)):], "\xfc\xfe\xff\xff\xff\x03"[random.IntN(2):])
		checkAllocation(t, func() { _, _, _ = decode(dir, data) })
	}
}

func checkAllocation(t *testing.T, read func()) {
	t.Helper()
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	read()
	if metrics.Read(sample); sample[0].Value.Uint64()-before > 4*spareRoom {
		t.Fatalf("allocated %d bytes", sample[0].Value.Uint64()-before)
	}
}

func TestAHugeRunOfLevelsIsRefused(t *testing.T) {
	data := must(os.ReadFile(filepath.Join("testdata", "rearranged.parquet")))
	const noNulls, hugeRun = "\x02\x00\x00\x00\x44\x01", "\x06\x00\x00\x00\xfe\xff\xff\xff\x03\x01"
	copy(data[bytes.LastIndex(data, []byte(noNulls)):], hugeRun)
	checkAllocation(t, func() {
		if _, _, err := decode(t.TempDir(), data); err == nil {
			t.Error("no error")
		}
	})
}
