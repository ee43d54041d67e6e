package facts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// creatorParts are the signs of who made a file, and how many values each takes, which is also its weight in a distance.
var creatorParts = [...]struct {
	name  string
	width int
}{{"certificate", 16}, {"subject", 32}, {"issuer", 16}, {"rich", 32}, {"toolchain", 16}, {"linker", 16}}

// CreatorColumns names the values of DescribeCreator.
func CreatorColumns() (names []string) {
	for _, part := range creatorParts {
		for i := range part.width {
			names = append(names, fmt.Sprintf("creator_%s_%d", part.name, i))
		}
	}
	return names
}

// DescribeCreator describes who a file seems to be from (after Kang et al., 2015): the unverified certificate of a PE
// file, an APK or a JAR, and a PE file's Rich header, toolchain and linker. What a file lacks is zero.
func DescribeCreator(_ context.Context, dst []float64, data []byte) error {
	signs := map[string][]string{}
	if c := claimedSigner(data); c != nil {
		signs["certificate"] = []string{c.SHA256}
		signs["subject"] = []string{c.Subject}
		signs["issuer"] = []string{c.Issuer}
	}
	if f := pe.Parse(data); f != nil {
		for _, entry := range f.Rich() {
			signs["rich"] = append(signs["rich"], fmt.Sprint(entry.ID))
		}
		if t := toolchain(f, f.View()); t != "" {
			signs["toolchain"] = []string{string(t)}
		}
		signs["linker"] = []string{fmt.Sprint(f.Optional.MajorLinkerVersion, f.Optional.MinorLinkerVersion)}
	}
	for _, part := range creatorParts {
		encode(dst[:part.width], signs[part.name])
		dst = dst[part.width:]
	}
	return nil
}

// encode sums, for each name, the bits of its hash as 1 and -1. Unlike a bucket for each name, that puts
// any two names about equally far apart, even if training met neither.
func encode(dst []float64, names []string) {
	clear(dst)
	step := 1 / math.Sqrt(float64(len(names)))
	for _, name := range names {
		sum := sha256.Sum256([]byte(name))
		for i := range dst {
			dst[i] += step * float64(2*int(sum[i/8]>>(i%8)&1)-1)
		}
	}
}
