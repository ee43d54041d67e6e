package gen

import (
	"strings"
	"testing"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// keepLive returns a kernel's body that needs count vectors at once.
func keepLive(count int, newVector func(*reg.Collection) reg.VecVirtual) func(*build.Context) {
	return func(c *build.Context) {
		vectors := make([]reg.VecVirtual, count)
		for i := range vectors {
			vectors[i] = newVector(&c.Collection)
			c.VXORPS(vectors[i], vectors[i], vectors[i])
		}
		for _, v := range vectors {
			c.VADDPS(v, vectors[0], vectors[0])
		}
	}
}

func TestKernelsStayInTheirTier(t *testing.T) {
	ymm, zmm := (*reg.Collection).YMM, (*reg.Collection).ZMM
	for _, test := range []struct {
		kernel  string
		body    func(*build.Context)
		refusal string
	}{
		{"sixteenAVX2", keepLive(16, ymm), ""},
		{"seventeenAVX2", keepLive(17, ymm), "the register Y16"},
		{"seventeenAVX512", keepLive(17, zmm), ""},
		{"narrowAVX512", keepLive(17, ymm), "the register Y16"},
		{"wideAVX2", keepLive(1, zmm), "needs AVX512"},
		{"rotateAVX2", func(c *build.Context) { c.VPROLVD(reg.Y0, reg.Y1, reg.Y2) }, "needs AVX512"},
		{"bytesAVX512", func(c *build.Context) { c.VPADDB(reg.Z0, reg.Z1, reg.Z2) }, "needs AVX512BW"},
		{"plain", keepLive(1, ymm), "needs AVX,"},
	} {
		c := build.NewContext()
		c.Function(test.kernel)
		test.body(c)
		c.RET()
		file, err := c.Result()
		if err != nil {
			t.Fatal(err)
		}
		err = pass.Compile.Execute(file)
		if err == nil && test.refusal != "" {
			t.Errorf("%s was accepted", test.kernel)
		}
		if err != nil && (test.refusal == "" || !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%s: %v", test.kernel, err)
		}
	}
}
