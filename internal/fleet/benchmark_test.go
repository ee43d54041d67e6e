package fleet_test

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// BenchmarkQueue measures how many samples a second the fleet carries when scanning costs nothing.
// The server is a process of its own; the submitter and the worker share this one.
func BenchmarkQueue(b *testing.B) {
	model, err := malgrain.LoadModel(modelPath)
	check(b, err)
	scanner, err := malgrain.NewScanner(model, malgrain.ScanOptions{})
	check(b, err)
	typical := scanner.ScanFile(b.Context(), filepath.Join(dataset, "benign", "000.bin"))
	noScan := func(item malgrain.Item) malgrain.Result {
		if item.Stream != nil {
			_, _ = io.Copy(io.Discard, item.Stream)
		}
		result := typical
		result.Path = item.Path
		return result
	}
	for _, server := range []string{"embedded", "installed"} {
		for _, send := range []fleet.Send{fleet.Paths, fleet.Bytes} {
			for _, size := range []int{4_000, 200_000, 8_000_000} {
				b.Run(fmt.Sprintf("%s/%s/%dKB", server, send, size/1000), func(b *testing.B) {
					program, dir := "", b.TempDir()
					if server == "installed" {
						program = testenv.Program(b, "nats-server")
					}
					s, paths := startServer(b, program, "-js"), smallFiles(b, dir, 8, size)
					root, err := fleet.OpenRoot(dir)
					check(b, err)
					go s.client().WorkWith(b.Context(), root, 8, noScan)
					items := func(yield func(malgrain.Item) bool) {
						for i := range b.N {
							if !yield(malgrain.Item{Path: paths[i%len(paths)]}) {
								return
							}
						}
					}
					submitter := s.client()
					b.ResetTimer()
					for result, err := range submitter.ScanAll(b.Context(), scanner, items, send) {
						if err != nil || result.Verdict != typical.Verdict {
							b.Fatal(result, err)
						}
					}
					b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "samples/s")
				})
			}
		}
	}
}
