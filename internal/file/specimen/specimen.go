// Package specimen generates seeded, harmless, PE-shaped files in families,
// for the demo and the tests.
//
// A specimen has real headers and nothing to run: no entry point, no imports,
// no executable section, and only filler inside. How well a model tells
// specimens apart says nothing of how it does on malware.
package specimen

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// Benign is the class that stands for ordinary programs. It is more varied than a family.
const Benign = "benign"

var vegetables = [...]string{
	"Turnip", "Radish", "Parsnip", "Leek", "Celery", "Pumpkin", "Endive", "Fennel",
	"Kale", "Okra", "Shallot", "Yam", "Artichoke", "Beet", "Cabbage", "Daikon",
	"Garlic", "Lentil", "Marrow", "Nettle", "Onion", "Pea", "Rhubarb", "Spinach",
	"Taro", "Wasabi", "Zucchini", "Broccoli", "Carrot", "Chard", "Cress", "Sprout",
}

// Families returns the names of the first n invented families.
func Families(n int) []string {
	var names []string
	for i := range n {
		name := "Toy" + vegetables[i%len(vegetables)]
		if round := i / len(vegetables); round > 0 {
			name += strconv.Itoa(round + 1)
		}
		names = append(names, name)
	}
	return names
}

// New returns the member of class that seed selects, of 20 to 120 KB.
// Any name but Benign is a family of its own.
func New(class string, seed uint64) []byte {
	d := newDesign(class, seed)
	return d.build(d.size)
}

// Sized is New with exactly size bytes, up to 1 GiB. Below 1 KiB, the file is cut off.
func Sized(class string, seed uint64, size int) []byte {
	return newDesign(class, seed).build(max(size, minSize))[:size]
}

// WriteDataset writes perClass members of each class as dir/CLASS/NNN.bin.
// They differ from what New gives for small seeds, so those can serve as unseen files.
func WriteDataset(dir string, classes []string, perClass int, seed uint64) error {
	for _, class := range classes {
		folder := filepath.Join(dir, class)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		seeds := random("data set", seed)
		for i := range perClass {
			path := filepath.Join(folder, fmt.Sprintf("%03d.bin", i))
			if err := os.WriteFile(path, New(class, seeds.Uint64()), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// random returns a generator that depends on its arguments alone.
func random(name string, seed uint64) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(hash.Sum64(), seed))
}

// between returns a number from low to high.
func between(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }
