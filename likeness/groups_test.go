package likeness

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestLinksAreTheNearestEarlierSamples(t *testing.T) {
	all := lineage(1, 2*cellLen+9, 200)
	got := make([][]Neighbour, len(all))
	for _, l := range must(findLinks(t.Context(), all, copyGap, quick, 2)) {
		got[l.later] = append(got[l.later], Neighbour{int(l.earlier), distanceAt(int(l.gap))})
	}
	for i := range all {
		want := slices.DeleteFunc(Nearest(&all[i], all[:i], linksEach, 1), func(n Neighbour) bool { return n.Distance > 0.25 })
		if len(want) > 0 && want[0].Distance == 0 {
			want = want[:1]
		}
		if !slices.Equal(got[i], want) {
			t.Fatalf("sample %d: got %v, want %v", i, got[i], want)
		}
	}
}

func TestNearCopiesAreNumberedInOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		all := drawLineage(rt, 0, 150)
		groups := must(NearCopies(t.Context(), all, 1))
		if !slices.Equal(groups, must(NearCopies(t.Context(), all, 3))) {
			rt.Fatal("the groups depend on the threads")
		}
		next := 0
		for i, group := range groups {
			if group > next || group != groups[slices.Index(all, all[i])] {
				rt.Fatalf("sample %d is misplaced in %v", i, groups)
			}
			next = max(next, group+1)
		}
	})
}

func TestNearCopiesJoinEditsButNotRelatives(t *testing.T) {
	const files = 20
	var all []Signature
	for _, edit := range edits {
		for seed := range uint64(files) {
			all = append(all, sign(inert, edit.apply(specimen.New("one family", seed), seed)))
		}
	}
	originals, _ := specimens(inert, []string{"one family"}, 0, files)
	for i, group := range must(NearCopies(t.Context(), append(all, originals...), 0)) {
		if group != i%files {
			t.Errorf("version %d of file %d is in group %d", i/files, i%files, group)
		}
	}
}

func TestNearCopiesDoNotChain(t *testing.T) {
	// Each file is the last with 2% replaced, so those 50 apart share nothing.
	stream := noise(1, 30_000)
	var all []Signature
	for from := 0; from < 20_000; from += 200 {
		all = append(all, sign(inert, stream[from:from+10_000]))
	}
	groups := must(NearCopies(t.Context(), all, 0))
	for i := range groups[50:] {
		if groups[i] == groups[i+50] {
			t.Fatalf("files %d and %d share a group: %v", i, i+50, groups)
		}
	}
}

func TestClustersArePartitions(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		all := drawLineage(rt, 0, 70)
		clusters, threaded := must(Clusters(t.Context(), all, 1)), must(Clusters(t.Context(), all, 3))
		copies := must(NearCopies(t.Context(), all, 1))
		seen, homes := 0, map[int]int{}
		for i, c := range clusters {
			if !slices.IsSorted(c.Members) || !slices.Contains(c.Members, c.Representative) || len(c.Members) > len(clusters[max(i-1, 0)].Members) {
				rt.Fatalf("cluster %d is malformed: %v", i, clusters)
			}
			if !slices.Equal(c.Members, threaded[i].Members) || c.Representative != threaded[i].Representative {
				rt.Fatal("the clusters depend on the threads")
			}
			for _, member := range c.Members {
				if home, ok := homes[copies[member]]; ok && home != i {
					rt.Fatalf("sample %d is apart from its near-copy", member)
				}
				homes[copies[member]] = i
				seen++
			}
		}
		if seen != len(all) {
			rt.Fatalf("%d of %d samples are in clusters", seen, len(all))
		}
	})
}

func TestClustersFindFamiliesAndLoners(t *testing.T) {
	for _, families := range []int{1, 2, 5} {
		all, labels := specimens(inert, specimen.Families(families), 0, 12)
		all = append(all, sign(inert, noise(1, 9000)), sign(inert, noise(2, 9000)))
		purity, ari, count := agreement(must(Clusters(t.Context(), all, 0)), append(labels, "loner", "other loner"))
		if purity != 1 || ari != 1 {
			t.Errorf("%d families: %d clusters, purity %.2f, adjusted Rand index %.2f", families, count, purity, ari)
		}
	}
}

func TestProgramsOfOneToolchainDoNotAllJoin(t *testing.T) {
	// All start alike, and the part that they share shrinks from one to the next.
	var all []Signature
	for i := range 40 {
		all = append(all, sign(inert, slices.Concat(noise(0, 16_000-300*i), noise(uint64(1+i), 4000+300*i))))
	}
	if largest := len(must(Clusters(t.Context(), all, 0))[0].Members); largest > len(all)/2 {
		t.Errorf("%d of %d are in one cluster", largest, len(all))
	}
}

func TestAMaxDistanceTightensClusters(t *testing.T) {
	file := specimen.New("one family", 1)
	all, _ := specimens(inert, []string{"one family"}, 1, 4)
	all = append(all, all[0], sign(inert, edits[2].apply(file, 1)))
	for maxDistance, want := range map[float64]int{1: 1, 0.4: 3, 0: 4} {
		if got := len(must(ClustersWithin(t.Context(), all, maxDistance, 0))); got != want {
			t.Errorf("within %v: %d clusters, want %d", maxDistance, got, want)
		}
	}
	for _, maxDistance := range []float64{-0.1, 40, math.NaN()} {
		if _, err := ClustersWithin(t.Context(), all, maxDistance, 0); err == nil {
			t.Errorf("%v passed for a distance", maxDistance)
		}
	}
}

func TestRepresentativeIsCentral(t *testing.T) {
	file := specimen.New("one family", 1)
	var all []Signature
	for seed := range uint64(9) {
		all = append(all, sign(inert, edits[2].apply(file, seed)))
	}
	all[4] = sign(inert, file)
	if clusters := must(Clusters(t.Context(), all, 0)); len(clusters) != 1 || clusters[0].Representative != 4 {
		t.Errorf("got %v", clusters)
	}
}

func TestLongWorkStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	all := lineage(1, 10, 100)
	_, copiesErr := NearCopies(ctx, all, 0)
	_, clustersErr := Clusters(ctx, all, 0)
	_, surveyErr := FitNovelty(ctx, all, 0)
	for _, err := range []error{copiesErr, clustersErr, surveyErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	if p := must(plot.NewPicture(100, 100, 1, noise(1, 10_000))); Of(ctx, p) == Of(t.Context(), p) {
		t.Error("Of read the whole picture")
	}
}

func BenchmarkNearCopies(b *testing.B) {
	all := population(14_000)
	for b.Loop() {
		must(NearCopies(b.Context(), all, 0))
	}
}

func BenchmarkClusters(b *testing.B) {
	b.Run("distinct", func(b *testing.B) { benchmarkClusters(b, population(100_000)) })
	b.Run("copies", func(b *testing.B) { benchmarkClusters(b, slices.Repeat(population(100), 1000)) })
}

func benchmarkClusters(b *testing.B, all []Signature) {
	b.ReportAllocs()
	for b.Loop() {
		b.ReportMetric(float64(len(must(Clusters(b.Context(), all, 0)))), "clusters")
	}
}
