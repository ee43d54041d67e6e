package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// runsOfBytes draws up to limit bytes, from nearly constant to random.
func runsOfBytes(t *rapid.T, limit int) []byte {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	run := rapid.SampledFrom([]int{1, 3, 50, 1 << 20}).Draw(t, "run")
	data, b := make([]byte, random.IntN(limit+1)), byte(random.Uint32())
	for i := range data {
		if random.IntN(run) == 0 {
			b = byte(random.Uint32())
		}
		data[i] = b
	}
	return data
}

func TestHashShinglesEqualsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, floor := runsOfBytes(t, 300), rapid.Int32().Draw(t, "floor")
		want := make([]int32, len(data))
		want = want[:hashShinglesGo(want, data, floor)]
		room := max(0, len(data)-ShingleLen+1)
		dst := make([]int32, room+8)
		got := HashShingles(dst[:room:room], data, floor)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || [8]int32(dst[room:]) != [8]int32{} {
			t.Fatalf("got %v followed by %v, want %v", got, dst[room:], want)
		}
	})
}

func plainGap(a, b *[SignatureLen]byte) (gap int) {
	for i := range a {
		switch {
		case a[i] == b[i]:
		case i < MajorHashes:
			gap += majorCost
		case i < MajorHashes+MinorHashes:
			gap += minorCost
		default:
			gap += int(max(a[i], b[i]) - min(a[i], b[i]))
		}
	}
	return gap
}

func TestNextWithinFollowsItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := make([][SignatureLen]byte, rapid.IntRange(1, 8).Draw(t, "n"))
		for i := range all {
			copy(all[i][:], runsOfBytes(t, 2*SignatureLen))
		}
		query, among := &all[0], all[1:]
		limit := plainGap(query, &all[len(all)/2]) + rapid.IntRange(-1, 1).Draw(t, "slack")
		wantIndex, wantGap := len(among), 0
		for i := range slices.Backward(among) {
			if gap := plainGap(query, &among[i]); gap <= limit {
				wantIndex, wantGap = i, gap
			}
		}
		if index, gap := NextWithin(query, among, limit); index != wantIndex || gap != wantGap {
			t.Fatalf("got %d, %d; want %d, %d", index, gap, wantIndex, wantGap)
		}
		if index, gap := nextWithinGo(query, among, limit); index != wantIndex || gap != wantGap {
			t.Fatalf("the twin gave %d, %d; want %d, %d", index, gap, wantIndex, wantGap)
		}
	})
}
