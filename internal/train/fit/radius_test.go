package fit

import (
	"math/rand/v2"
	"testing"
)

func TestVariedFamiliesReachLessFarWithoutABenignClass(t *testing.T) {
	f := testFitter(10, 10, func(int, []int) {})
	random := rand.NewChaCha8([32]byte{1})
	for i := range f.Entries {
		_, _ = random.Read(f.Entries[i].Signature[:]) // cannot fail
	}
	withBenign := fit(t, f).Rules.Radius[0]
	f.Benign = -1
	without := fit(t, f).Rules.Radius[0]
	if withBenign <= maxRadiusWithoutBenign || without != maxRadiusWithoutBenign {
		t.Errorf("the radius is %v with a benign class, and %v without", withBenign, without)
	}
}
