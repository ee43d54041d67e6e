package source

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func listTree(t *Tree[[32]byte]) (lines []string) {
	for _, member := range t.Members {
		lines = append(lines, listTree(member)...)
	}
	return append(lines, fmt.Sprintf("%s %d %x %x %+v", t.Path, t.Size, t.SHA256, t.Value, t.Outcome))
}

// oddZip has more members than a backlog, and among them every kind that cannot be unpacked ahead.
func oddZip(t *testing.T) []byte {
	locked := testwrap.Packed(t, "zip -r -P infected out")
	return zipWith(func(w *zip.Writer) {
		for i := range uint64(3 * backlogPerCore) {
			must(must(w.Create(fmt.Sprint(i))).Write(program(i, int(i)*20)))
		}
		spoilt := storedHeader(one)
		spoilt.CRC32++
		addRaw(w, spoilt, one.data)
		padded := storedHeader(two)
		padded.CompressedSize64 += uint64(len(guest))
		addRaw(w, padded, slices.Concat(two.data, guest))
		for _, data := range [][]byte{locked, zipOf(one, two), gzipOf(tarOf(one, two)), slices.Concat(hostExe, guest)} {
			must(must(w.Create("nested")).Write(data))
		}
	})
}

func TestNoResultDependsOnCoresOrBudget(t *testing.T) {
	item := Item{Path: "a", Data: oddZip(t)}
	read := func(r Reader, cores *Cores) []string {
		return listTree(ReadTree(t.Context(), &r, item, cores, func(s *Sample) [32]byte {
			check(s.Reserve(t.Context(), 50_000))
			return sha256.Sum256(s.Data)
		}))
	}
	rapid.Check(t, func(t *rapid.T) {
		r := Reader{Archives: true, Hash: true, Keep: 1000, MaxMember: rapid.SampledFrom([]int64{0, 3500}).Draw(t, "limit")}
		want := read(r, nil)
		r.Budget = NewBudget(1 << rapid.IntRange(12, 22).Draw(t, "budget"))
		cores := &Cores{Limit: rapid.Int32Range(2, 4).Draw(t, "cores")}
		var got [2][]string
		var readers sync.WaitGroup
		for i := range rapid.IntRange(1, 2).Draw(t, "readers") {
			readers.Go(func() { got[i] = read(r, cores) })
		}
		readers.Wait()
		if !slices.Equal(got[0], want) || got[1] != nil && !slices.Equal(got[1], want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		if r.Budget.used != 0 || r.Budget.stalled != 0 || cores.busy.Load() != 0 {
			t.Fatalf("%d bytes, %d of them stalled, and %d cores are left in use", r.Budget.used, r.Budget.stalled, cores.busy.Load())
		}
	})
}

func TestCancelDropsWhatWasUnpackedAhead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := Reader{Archives: true, Budget: NewBudget(1 << 30)}
	var ahead int64
	item := Item{Data: zipOf(one, two, one, two), OnMember: func(string) {
		ahead = r.Budget.stalled
		cancel()
	}}
	tree := ReadTree(ctx, &r, item, &Cores{Limit: 2}, func(*Sample) bool { return true })
	if ahead == 0 || len(tree.Members) != 1 || tree.Err == nil || r.Budget.used != 0 {
		t.Errorf("%d bytes ahead, %d members, error %v, %d bytes left in use", ahead, len(tree.Members), tree.Err, r.Budget.used)
	}
}
