package likeness

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// programsIn reads the files of 4 KiB or more, up to their first 256 KiB, under each folder of a list.
func programsIn(tb testing.TB, folders string) (programs [][]byte) {
	for _, dir := range filepath.SplitList(folders) {
		for _, path := range filesIn(tb, dir) {
			if file := must(os.ReadFile(path)); len(file) >= 4<<10 {
				programs = append(programs, slices.Clone(file[:min(len(file), 256<<10)]))
			}
		}
	}
	return programs
}

// variant returns a file of 4 to 36 KiB, and which of programs it descends from. Some programs have thousands of
// descendants and others a few. A descendant has up to all of its body replaced by parts of other programs, and
// half have up to 2% of their bytes changed, so they range from copies to files that share only a header.
func variant(programs [][]byte, seed uint64) (file []byte, parent int) {
	const header, part = 1024, 512
	random := rand.New(rand.NewPCG(seed, 5))
	parent = random.IntN(1 + random.IntN(1+random.IntN(len(programs))))
	file = slices.Clone(programs[parent][:min(len(programs[parent]), 4<<10+parent%8*4<<10+random.IntN(4<<10))])
	replaced := random.Float64() * random.Float64() * 1.5
	for at := header; at < len(file); at += part {
		if donor := programs[random.IntN(len(programs))]; random.Float64() < replaced {
			copy(file[at:], donor[random.IntN(len(donor)-part):][:part])
		}
	}
	for range 4 + random.IntN(2)*random.IntN(len(file)/50) {
		file[64+random.IntN(len(file)-64)] = byte(random.Uint32())
	}
	return file, parent
}

func variants(programs [][]byte, n int) []Signature {
	all := make([]Signature, n)
	for i := range all {
		file, _ := variant(programs, uint64(i))
		all[i] = sign(nataraj, file)
	}
	return all
}

// recall returns the share of queries whose nearest signature x finds and, of those with a near-copy, the share for which it finds one.
func recall(x *Index, queries []Signature) (nearest, copies float64) {
	var withCopy float64
	for i := range queries {
		got, want := x.Nearest(&queries[i], 1)[0].Distance, Nearest(&queries[i], x.all, 1, 0)[0].Distance
		if got == want {
			nearest++
		}
		if want <= CopyDistance {
			withCopy++
		}
		if got <= CopyDistance {
			copies++
		}
	}
	return nearest / float64(len(queries)), copies / withCopy
}

// BenchmarkRecall indexes 100,000 variants of the programs in the list of folders MALGRAIN_PROGRAMS.
// It seeks further ones, and variants of a tenth of the programs that it set aside.
func BenchmarkRecall(b *testing.B) {
	const indexed, sought = 100_000, 2000
	programs := programsIn(b, folderFrom(b, "MALGRAIN_PROGRAMS"))
	rand.New(rand.NewPCG(2, 6)).Shuffle(len(programs), func(i, j int) { programs[i], programs[j] = programs[j], programs[i] })
	all := variants(programs[len(programs)/10:], indexed+sought)
	x := must(NewIndex(b.Context(), all[:indexed], 0))
	for name, queries := range map[string][]Signature{"known": all[indexed:], "set-aside": variants(programs[:len(programs)/10], sought)} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				x.Nearest(&queries[i%sought], 1)
			}
			nearest, copies := recall(x, queries)
			b.ReportMetric(100*nearest, "%nearest")
			b.ReportMetric(100*copies, "%copies")
		})
	}
}
