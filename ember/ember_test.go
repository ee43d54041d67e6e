package ember

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func describe(data []byte) []float32 {
	x := make([]float32, Len)
	_ = DescribeTo(context.Background(), x, data)
	return x
}

func shared(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "ember/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// TestAgreesWithThrember takes every file of the reference, or every eighth under -short.
func TestAgreesWithThrember(t *testing.T) {
	dir := testenv.Benign(t)
	model, err := ParseModel(shared(t, "EMBER2024_PE.model"))
	if err != nil {
		t.Fatal(err)
	}
	text, err := gzip.NewReader(bytes.NewReader(shared(t, "expected.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for lines, n := bufio.NewScanner(text), 0; lines.Scan(); n++ {
		if testing.Short() && n%8 != 0 {
			continue
		}
		var want struct {
			File, SHA256 string
			Score        float64
			Features     []float32
		}
		if err := json.Unmarshal(lines.Bytes(), &want); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(filepath.Join(dir, want.File))
		if fmt.Sprintf("%x", sha256.Sum256(data)) != want.SHA256 { // its package has changed
			continue
		}
		compared++
		x := describe(data)
		for i, v := range want.Features {
			if math.Abs(float64(x[i]-v)) > 2e-7*math.Abs(float64(v)) {
				t.Errorf("%s: %s is %v, want %v", want.File, Columns()[i], x[i], v)
			}
		}
		if got := model.Score(x); math.Abs(got-want.Score) > 1e-6 {
			t.Errorf("%s scores %v, want %v", want.File, got, want.Score)
		}
	}
	if t.Logf("compared %d files", compared); compared < 20 {
		t.Error("too few of the reference's files are there")
	}
}

func TestColumnsAreDistinct(t *testing.T) {
	if names := slices.Compact(slices.Sorted(slices.Values(Columns()))); len(columns()) != Len || len(names) != Len {
		t.Errorf("%d columns with %d names", len(columns()), len(names))
	}
	for at, want := range map[int]string{headerAt: "ember_header_timedatestamp", importsAt: "ember_imports", signaturesAt: "ember_signatures"} {
		if got := Columns()[at]; got != want {
			t.Errorf("column %d is %s, want %s", at, got, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := DescribeTo(ctx, make([]float32, Len), specimen.New(specimen.Benign, 1)); err == nil {
		t.Error("no error")
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte("MZ see http://10.0.0.1/ or C:/a"))
	f.Add(specimen.Sized(specimen.Benign, 1, 3000))
	f.Fuzz(func(t *testing.T, data []byte) {
		x := describe(data)
		for i, v := range x {
			if v-v != 0 || v != 0 && i >= headerAt && !IsPE(x) {
				t.Fatalf("%s is %v", Columns()[i], v)
			}
		}
	})
}

func BenchmarkDescribe(b *testing.B) {
	data, x := specimen.Sized(specimen.Benign, 1, 1<<20), make([]float32, Len)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_ = DescribeTo(b.Context(), x, data)
	}
}
