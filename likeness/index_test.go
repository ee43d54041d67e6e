package likeness

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
)

// large returns an index with cells, and further signatures of its kind.
var large = sync.OnceValues(func() (*Index, []Signature) {
	var programs [][]byte
	for i, class := range specimen.Families(150) {
		programs = append(programs, specimen.Sized(class, uint64(i), 8<<10))
	}
	all := variants(programs, exactLen+700)
	return must(NewIndex(context.Background(), all[300:], 1)), all[:300]
})

func TestASmallIndexIsExact(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		all := drawLineage(rt, 1, 100)
		query, all := &all[0], all[1:]
		x, start := must(NewIndex(t.Context(), all, 1)), rapid.IntRange(0, len(all)).Draw(rt, "start")
		end := rapid.IntRange(start, len(all)).Draw(rt, "end")
		if got, want := x.Nearest(query, 5), Nearest(query, all, 5, 1); !slices.Equal(got, want) {
			rt.Fatalf("got %v, want %v", got, want)
		}
		want := map[bool]float64{true: 1, false: 1}
		for i := range all {
			isInside := start <= i && i < end
			want[isInside] = min(want[isInside], Distance(query, &all[i]))
		}
		if inside, outside := x.Distances(query, start, end); inside != want[true] || outside != want[false] {
			rt.Fatalf("got %v and %v, want %v", inside, outside, want)
		}
	})
}

func TestALargeIndexFindsNearlyAllNeighbours(t *testing.T) {
	x, queries := large()
	if nearest, copies := recall(x, queries); nearest < 0.95 || copies < 0.99 {
		t.Errorf("it finds %.3f of the nearest, and %.3f of the near-copies", nearest, copies)
	}
	for _, span := range [][2]int{{0, 0}, {10, 15}, {1000, 3000}, {1, len(x.all)}} {
		excess := 0.0
		for i := range queries {
			inside, outside := x.Distances(&queries[i], span[0], span[1])
			wantInside, wantOutside := ExactIndex(x.all).Distances(&queries[i], span[0], span[1])
			if inside < wantInside || outside < wantOutside {
				t.Fatalf("query %d is nearer than it can be", i)
			}
			excess += (inside - wantInside + outside - wantOutside) / float64(len(queries))
		}
		if excess > 0.005 {
			t.Errorf("for %v, distances are too great by %.4f", span, excess)
		}
	}
}

func TestAMissMakesNoInlier(t *testing.T) {
	x, queries := large()
	detector := must(x.FitNovelty(t.Context(), 0))
	if exact := must(FitNovelty(t.Context(), x.all, 0)); detector != exact {
		t.Errorf("got %v, want %v", detector, exact)
	}
	strict := detector
	strict.Tone, strict.Shape = detector.Tone/2, detector.Shape/2
	for _, file := range outliers {
		queries = append(slices.Clip(queries), sign(nataraj, file))
	}
	for _, d := range []NoveltyDetector{detector, strict} {
		missed := 0
		for i := range queries {
			switch got, want := x.IsInlier(d, &queries[i]), d.IsInlier(&queries[i], x.all); {
			case got && !want:
				t.Errorf("%v holds query %d only by the index", d, i)
			case got != want:
				missed++
			}
		}
		if missed > 1 {
			t.Errorf("%v turns away %d more by the index", d, missed)
		}
	}
}

func TestTheToneTreeMissesNothing(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		all := drawLineage(rt, 1, 200)
		p, own := ExactIndex(all).newProbe(&all[0]), all[0].tones()
		p.limit = rapid.IntRange(0, 3000).Draw(rt, "limit")
		var count int
		p.found = func(*Signature, int) bool { count++; return true }
		byTone(p)
		want := count
		if p.offerTree(p.toneTree(), &own); count != 2*want {
			rt.Fatalf("found %d of %d", count-want, want)
		}
	})
}

func TestAnIndexIsTheSameOnAnyThreadsAndOnceOpened(t *testing.T) {
	x, queries := large()
	if !bytes.Equal(must(NewIndex(t.Context(), x.all, 3)).Cells(), x.Cells()) {
		t.Error("the index depends on the threads")
	}
	opened := must(OpenIndex(x.all, x.Cells()))
	for i := range queries {
		if !slices.Equal(opened.Nearest(&queries[i], 3), x.Nearest(&queries[i], 3)) {
			t.Fatalf("query %d finds others", i)
		}
	}
	if _, err := OpenIndex(x.all[1:], x.Cells()); err == nil {
		t.Error("the cells of other signatures were taken")
	}
}

func TestEqualSignaturesShareAGroupInALargeSet(t *testing.T) {
	x, _ := large()
	all := slices.Concat(x.all, slices.Repeat(x.all[:2], 1000), x.all)
	groups := must(NearCopies(t.Context(), all, 0))
	if !slices.Equal(groups[:len(x.all)], groups[len(all)-len(x.all):]) || groups[len(x.all)+1998] != groups[0] {
		t.Error("equal signatures are apart")
	}
}

func FuzzOpenIndex(f *testing.F) {
	all := lineage(1, thorough+cellLen, 60)
	f.Add(must(divide(f.Context(), all, 1)).Cells())
	f.Add(ExactIndex(all).Cells())
	f.Fuzz(func(_ *testing.T, cells []byte) {
		if x, err := OpenIndex(all, cells); err == nil {
			x.Nearest(&all[0], 3)
			x.Distances(&all[0], 5, 800)
			x.IsInlier(NoveltyDetector{255, 9000, 0, 0}, new(Signature))
		}
	})
}

func TestASearchGetsPastEmptyCells(t *testing.T) {
	x := ExactIndex(lineage(1, 2*thorough, 60))
	x.centres, x.cells = ExactIndex(make([]Signature, 100)), make([][]int32, 100)
	x.cells[99] = ExactIndex(x.all).order()
	if got := x.Nearest(&x.all[7], 1); len(got) != 1 || got[0].Distance != 0 {
		t.Errorf("got %v", got)
	}
}

func TestAnUnclearMarginGetsALongerSearch(t *testing.T) {
	all := make([]Signature, exactLen+1)
	for i := range all {
		copy(all[i][:], noise(uint64(i), Size))
	}
	x := must(NewIndex(t.Context(), all, 1))
	query := Signature(noise(1<<32, Size))
	// A copy of the query is put, behind the index's back, where only the longer search looks.
	for i := range all {
		was := all[i]
		all[i] = query
		short, _ := x.distances(&query, 0, len(all)-thorough, thorough)
		long, _ := x.distances(&query, 0, len(all)-thorough, 4*thorough)
		if short > 0 && long == 0 {
			if inside, _ := x.Distances(&query, 0, len(all)-thorough); inside != 0 {
				t.Errorf("the copy lies at %v", inside)
			}
			return
		}
		all[i] = was
	}
	t.Fatal("the longer search looks nowhere else")
}
