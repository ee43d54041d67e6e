package likeness

import (
	"bytes"
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/plot"
)

// scores is indexed by an edited file's name, then an original's. Lower is
// nearer, and absent is no match.
type scores map[string]map[string]float64

func (s scores) add(edited, original string, score float64) {
	name := filepath.Base(edited)
	if s[name] == nil {
		s[name] = map[string]float64{}
	}
	s[name][filepath.Base(original)] = score
}

// A ranker scores the files of one folder against those of another.
type ranker func(b *testing.B, originals, edited string) scores

// BenchmarkOriginals edits each file in the folder MALGRAIN_PROGRAMS, and reports
// how often the edited file finds its original first: alone, and alone or tied.
func BenchmarkOriginals(b *testing.B) {
	originals := testenv.Programs(b)
	paths := filesIn(b, originals)
	rankers := []struct {
		name string
		rank ranker
	}{{"nataraj", bySignature(nataraj)}, {"inert", bySignature(inert)}, {"resized", bySignature(resized)}, {"tlsh", byTLSH}, {"ssdeep", bySsdeep}}
	for _, edit := range edits {
		b.Run(edit.name, func(b *testing.B) {
			edited := b.TempDir()
			for i, path := range paths {
				if err := os.WriteFile(filepath.Join(edited, filepath.Base(path)), edit.apply(must(os.ReadFile(path)), uint64(i)), 0o600); err != nil {
					b.Fatal(err)
				}
			}
			for _, r := range rankers {
				b.Run(r.name, func(b *testing.B) {
					for b.Loop() {
						alone, tied := countFirsts(r.rank(b, originals, edited))
						b.ReportMetric(100*float64(alone)/float64(len(paths)), "%first")
						b.ReportMetric(100*float64(alone+tied)/float64(len(paths)), "%first-or-tied")
					}
				})
			}
		})
	}
}

func countFirsts(all scores) (alone, tied int) {
	for name, row := range all {
		own, found := row[name]
		better, equal := 0, 0
		for _, score := range row {
			if score < own {
				better++
			} else if score == own {
				equal++
			}
		}
		switch {
		case !found || better > 0:
		case equal == 1:
			alone++
		default:
			tied++
		}
	}
	return alone, tied
}

func bySignature(layout plot.Layout) ranker {
	return func(b *testing.B, originals, edited string) scores {
		paths, all := filesIn(b, originals), scores{}
		var known []Signature
		for _, path := range paths {
			known = append(known, sign(layout, must(os.ReadFile(path))))
		}
		for _, path := range filesIn(b, edited) {
			query := sign(layout, must(os.ReadFile(path)))
			for _, n := range Nearest(&query, known, 2, 1) {
				all.add(path, paths[n.Index], n.Distance)
			}
		}
		return all
	}
}

func output(b *testing.B, program string, args ...string) []byte {
	return must(exec.Command(testenv.Program(b, program), args...).Output())
}

// saved returns the path of a temporary file that holds text.
func saved(b *testing.B, text []byte) string {
	path := filepath.Join(b.TempDir(), "digests")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// table runs a program and splits its output into rows and fields.
func table(b *testing.B, separator rune, program string, args ...string) [][]string {
	r := csv.NewReader(bytes.NewReader(output(b, program, args...)))
	r.Comma = separator
	return must(r.ReadAll())
}

func byTLSH(b *testing.B, originals, edited string) scores {
	list, all := saved(b, output(b, "tlsh", "-r", originals)), scores{}
	for _, path := range filesIn(b, edited) {
		for _, row := range table(b, '\t', "tlsh", "-c", path, "-l", list) {
			all.add(path, row[1], must(strconv.ParseFloat(row[2], 64)))
		}
	}
	return all
}

func bySsdeep(b *testing.B, originals, edited string) scores {
	list, all := saved(b, output(b, "ssdeep", "-r", originals)), scores{}
	for _, row := range table(b, ',', "ssdeep", "-c", "-m", list, "-r", edited) {
		all.add(row[0], row[1], -must(strconv.ParseFloat(row[2], 64)))
	}
	return all
}
