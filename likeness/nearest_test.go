package likeness

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
)

func sortedByDistance(query *Signature, among []Signature) []Neighbour {
	all := make([]Neighbour, len(among))
	for i := range among {
		all[i] = Neighbour{i, Distance(query, &among[i])}
	}
	slices.SortStableFunc(all, func(a, b Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
	return all
}

func TestNearestEqualsSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawLineage(t, 1, 100)
		query, among := &all[len(all)-1], all[:len(all)-1]
		k := rapid.OneOf(rapid.IntRange(-1, 110), rapid.Just(math.MaxInt)).Draw(t, "k")
		want := sortedByDistance(query, among)[:max(0, min(k, len(among)))]
		if got := Nearest(query, among, k, 0); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestNearestIgnoresThreads(t *testing.T) {
	all := lineage(1, 3*batchLen+5, 2)
	want := sortedByDistance(&all[batchLen], all)
	for _, threads := range []int{1, 2, 7} {
		for _, k := range []int{1, 50, 2 * batchLen} {
			if !slices.Equal(Nearest(&all[batchLen], all, k, threads), want[:k]) {
				t.Errorf("wrong %d nearest on %d threads", k, threads)
			}
		}
	}
}

func TestEditedFilesFindTheirOriginals(t *testing.T) {
	classes := specimen.Families(2)
	originals, _ := specimens(inert, classes, 0, 20)
	for _, edit := range edits {
		for i := range originals {
			query := sign(inert, edit.apply(specimen.New(classes[i%2], uint64(i/2)), 1))
			if got := Nearest(&query, originals, 1, 1)[0]; got.Index != i {
				t.Errorf("%s: file %d found %v", edit.name, i, got)
			}
		}
	}
}

func BenchmarkNearest(b *testing.B) {
	for _, n := range []int{700, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			all, query := population(n), sign(inert, noise(1, 50_000))
			for b.Loop() {
				Nearest(&query, all, 10, 0)
			}
		})
	}
}
