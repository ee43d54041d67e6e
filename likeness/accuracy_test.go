package likeness

import (
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/plot"
)

// folderFrom returns the folder that an environment variable names, or skips.
func folderFrom(b *testing.B, variable string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		b.Skipf("needs a folder in %s", variable)
	}
	return dir
}

// filesIn lists the regular files under dir.
func filesIn(tb testing.TB, dir string) (paths []string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return paths
}

// plotsIn returns the signatures of the plots under dir, and their folders' names.
func plotsIn(tb testing.TB, dir string) (all []Signature, labels []string) {
	for _, path := range filesIn(tb, dir) {
		if plot.HasImageExtension(path) {
			all = append(all, Of(tb.Context(), must(plot.Decode(must(os.ReadFile(path))))))
			labels = append(labels, filepath.Base(filepath.Dir(path)))
		}
	}
	return all, labels
}

// agreement scores clusters against labels: purity, and Hubert and Arabie's adjusted Rand index.
func agreement(clusters []Cluster, labels []string) (purity, ari float64, count int) {
	pairs := func(n int) float64 { return float64(n) * float64(n-1) / 2 }
	var majority int
	var inBoth, inClusters, inClasses float64
	classes := map[string]int{}
	for _, c := range clusters {
		counts := map[string]int{}
		for _, i := range c.Members {
			counts[labels[i]]++
			classes[labels[i]]++
		}
		for _, n := range counts {
			inBoth += pairs(n)
		}
		inClusters += pairs(len(c.Members))
		majority += slices.Max(slices.Collect(maps.Values(counts)))
	}
	for _, n := range classes {
		inClasses += pairs(n)
	}
	chance := inClusters * inClasses / pairs(len(labels))
	return float64(majority) / float64(len(labels)), (inBoth - chance) / ((inClusters+inClasses)/2 - chance), len(clusters)
}

func TestAgreementMatchesScikitLearn(t *testing.T) {
	purity, ari, _ := agreement([]Cluster{{Members: []int{0, 1}}, {Members: []int{2, 3}}, {Members: []int{4, 5}}}, []string{"a", "a", "a", "b", "b", "b"})
	if purity != 5.0/6 || math.Abs(ari-0.24242424) > 1e-8 {
		t.Errorf("purity %v, adjusted Rand index %v", purity, ari)
	}
}

// sameFamily returns the share of the malware whose nearest other sample has its label.
func sameFamily(all []Signature, labels []string) float64 {
	var right, queries float64
	for i, label := range labels {
		if label == "Benign" {
			continue
		}
		others := slices.DeleteFunc(Nearest(&all[i], all, 2, 1), func(n Neighbour) bool { return n.Index == i })
		if queries++; labels[others[0].Index] == label {
			right++
		}
	}
	return right / queries
}

func malwareOf(all []Signature, labels []string) (malware []Signature, families []string) {
	for i, label := range labels {
		if label != "Benign" {
			malware, families = append(malware, all[i]), append(families, label)
		}
	}
	return malware, families
}

// heldOutInside returns the share of samples inside the detector of the other nine tenths.
func heldOutInside(tb testing.TB, all []Signature) float64 {
	var count float64
	for fold := range 10 {
		var training, heldOut []Signature
		for i, s := range all {
			if i%10 == fold {
				heldOut = append(heldOut, s)
			} else {
				training = append(training, s)
			}
		}
		count += inside(must(FitNovelty(tb.Context(), training, 0)), heldOut, training) * float64(len(heldOut))
	}
	return count / float64(len(all))
}

func TestRealMalware(t *testing.T) {
	all, labels := plotsIn(t, testenv.Shared(t, "data/windows"))
	if share := sameFamily(malwareOf(all, labels)); share < 0.74 {
		t.Errorf("the nearest sample is of the same family for %.3f", share)
	}
	if share := heldOutInside(t, all); share < 0.97 {
		t.Errorf("%.3f of held-out samples are inside", share)
	}
	detector := must(FitNovelty(t.Context(), all, 0))
	for kind, file := range outliers {
		if s := sign(inert, file); detector.IsInlier(&s, all) {
			t.Errorf("%v holds %s", detector, kind)
		}
	}
}

// BenchmarkFamilies scores neighbours, clusters and the detector on each
// folder of labelled plots in the list MALGRAIN_PLOTS.
func BenchmarkFamilies(b *testing.B) {
	score := func(name string, all []Signature, labels []string) {
		b.Run(name, func(b *testing.B) {
			var clusters []Cluster
			for b.Loop() {
				clusters = must(Clusters(b.Context(), all, 0))
			}
			purity, ari, count := agreement(clusters, labels)
			b.ReportMetric(100*sameFamily(all, labels), "%same-family")
			b.ReportMetric(100*purity, "%purity")
			b.ReportMetric(ari, "ARI")
			b.ReportMetric(float64(count), "clusters")
			b.ReportMetric(float64(slices.Max(must(NearCopies(b.Context(), all, 0)))+1), "copy-groups")
			b.ReportMetric(100*heldOutInside(b, all), "%inside")
		})
	}
	for _, dir := range filepath.SplitList(folderFrom(b, "MALGRAIN_PLOTS")) {
		all, labels := plotsIn(b, dir)
		score(filepath.Base(dir), all, labels)
		if malware, families := malwareOf(all, labels); len(malware) < len(all) {
			score(filepath.Base(dir)+"-malware", malware, families)
		}
	}
}

// BenchmarkOutliers reports how many of the files in each folder of the list
// MALGRAIN_FILES are inside the detector of the plots in MALGRAIN_PLOTS, a
// single folder with a layout.json.
func BenchmarkOutliers(b *testing.B) {
	plots, folders := folderFrom(b, "MALGRAIN_PLOTS"), folderFrom(b, "MALGRAIN_FILES")
	layout := must(plot.LoadLayout(filepath.Join(plots, "layout.json")))
	training, _ := plotsIn(b, plots)
	detector := must(FitNovelty(b.Context(), training, 0))
	for _, dir := range filepath.SplitList(folders) {
		b.Run(filepath.Base(dir), func(b *testing.B) {
			var queries []Signature
			for _, path := range filesIn(b, dir) {
				if file := must(os.ReadFile(path)); len(file) > 0 {
					queries = append(queries, sign(layout, file))
				}
			}
			for b.Loop() {
				b.ReportMetric(100*inside(detector, queries, training), "%inside")
			}
			b.ReportMetric(float64(len(queries)), "files")
		})
	}
}
