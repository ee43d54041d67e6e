package ember

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/twmb/murmur3"

	"github.com/malgrain/malgrain/internal/file/pe"
)

const (
	dllsAt        = importsAt + 2
	functionsAt   = dllsAt + 256
	exportNamesAt = exportsAt + 1
)

// hashInto returns the bucket and the sign that scikit-learn's FeatureHasher gives a key.
func hashInto(buckets []float64, key []byte) (bucket *float64, sign float64) {
	h := murmur3.Sum32(key)
	if int32(h) < 0 {
		return &buckets[-h%uint32(len(buckets))], -1
	}
	return &buckets[h%uint32(len(buckets))], 1
}

func addSigned(buckets []float64, key []byte, value float64) {
	bucket, sign := hashInto(buckets, key)
	*bucket += sign * value
}

func addOne(buckets []float64, key []byte) {
	bucket, _ := hashInto(buckets, key)
	*bucket++
}

func appendOrdinal(key []byte, s pe.Symbol) []byte {
	return strconv.AppendInt(append(key, "ordinal"...), s.Ordinal, 10)
}

func (x *vector) describeImports(dlls []pe.ImportedDLL) {
	seen, seenLowered := map[string]bool{}, map[string]bool{}
	key := make([]byte, 0, 128)
	for _, dll := range slices.Backward(dlls) { // of entries with one name, only the last counts
		if seen[string(dll.Name)] {
			continue
		}
		lowered := bytes.ToLower(dll.Name)
		if !seenLowered[string(lowered)] {
			addOne(x[dllsAt:functionsAt], lowered)
		}
		seen[string(dll.Name)], seenLowered[string(lowered)] = true, true
		for _, f := range dll.Functions {
			key = append(append(append(key[:0], lowered...), ':'), f.Name...)
			if len(f.Name) == 0 {
				key = appendOrdinal(append(append(key, dll.Name...), ':'), f)
			}
			addOne(x[functionsAt:exportsAt], key)
		}
		x[importsAt] += float64(len(dll.Functions))
	}
	x[importsAt+1] = float64(len(seenLowered))
}

func (x *vector) describeExports(exports []pe.Symbol) {
	buckets := x[exportNamesAt:directoriesAt]
	var room [32]byte
	for _, s := range exports {
		x[exportsAt] = float64(len(buckets)) // thrember counts the buckets, not the names
		if len(s.Name) == 0 {
			s.Name = appendOrdinal(room[:0], s)
		}
		addSigned(buckets, s.Name, 1)
	}
}

func (x *vector) describeRich(entries []pe.RichEntry) {
	x[richAt] = float64(len(entries))
	var room [10]byte
	for _, e := range entries {
		addSigned(x[richAt+1:][:richBuckets], strconv.AppendUint(room[:0], uint64(e.ID), 10), float64(e.Count))
	}
}
