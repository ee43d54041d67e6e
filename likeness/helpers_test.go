package likeness

import (
	"context"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
)

var (
	nataraj = plot.Layout{Channels: 1}
	inert   = plot.Layout{Channels: 1, Width: 256, Bits: 4, MaxBytes: 768 << 10}
	resized = plot.Layout{Channels: 3, Width: 224, Resize: [2]int{224, 224}}
)

// sign returns the signature of a file that is not empty.
func sign(layout plot.Layout, file []byte) Signature {
	p, err := layout.Draw(file, int64(len(file)))
	if err != nil {
		panic(err)
	}
	return Of(context.Background(), p)
}

func noise(seed uint64, n int) []byte {
	data := make([]byte, n)
	random := rand.New(rand.NewPCG(seed, 1))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// edits are the small changes after which a file is still the same file.
var edits = []struct {
	name  string
	apply func(file []byte, seed uint64) []byte
}{
	{"append-noise", func(file []byte, seed uint64) []byte { return slices.Concat(file, noise(seed, len(file)/20)) }},
	{"append-zeros", func(file []byte, _ uint64) []byte { return slices.Concat(file, make([]byte, len(file)/20)) }},
	{"change", func(file []byte, seed uint64) []byte {
		changed, random := slices.Clone(file), rand.New(rand.NewPCG(seed, 2))
		for left := len(file) / 100; left > 0; {
			if i := random.IntN(len(file)); changed[i] == file[i] {
				changed[i] ^= byte(1 + random.IntN(255))
				left--
			}
		}
		return changed
	}},
}

// specimens returns the signatures of members from to to-1 of each class, and their classes.
func specimens(layout plot.Layout, classes []string, from, to int) (all []Signature, labels []string) {
	for seed := from; seed < to; seed++ {
		for _, class := range classes {
			all, labels = append(all, sign(layout, specimen.New(class, uint64(seed)))), append(labels, class)
		}
	}
	return all, labels
}

// lineage returns n signatures, each an earlier one with up to drift bytes replaced.
func lineage(seed uint64, n, drift int) []Signature {
	all, random := make([]Signature, n), rand.New(rand.NewPCG(seed, 3))
	for i := range all {
		all[i] = all[random.IntN(i+1)]
		for range random.IntN(drift + 1) {
			all[i][random.IntN(Size)] = byte(random.Uint32())
		}
	}
	return all
}

// drawLineage draws signatures that range from all equal to unrelated.
func drawLineage(t *rapid.T, least, most int) []Signature {
	drift := rapid.SampledFrom([]int{0, 1, 60, 300, 3000}).Draw(t, "drift")
	return lineage(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(least, most).Draw(t, "n"), drift)
}

// population returns n distinct signatures in 40 families, without making n files.
func population(n int) []Signature {
	founders, _ := specimens(inert, specimen.Families(40), 0, 10)
	all, random := make([]Signature, n), rand.New(rand.NewPCG(1, 4))
	for i := range all {
		all[i] = founders[random.IntN(len(founders))]
		for range 80 {
			all[i][random.IntN(openingAt)] = byte(random.Uint32())
		}
	}
	return all
}
