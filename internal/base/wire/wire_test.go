package wire

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestRoundTripAndTruncation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, text := rapid.IntRange(0, math.MaxInt32).Draw(t, "n"), rapid.String().Draw(t, "text")
		shorts, reals := rapid.SliceOf(rapid.Int16()).Draw(t, "shorts"), rapid.SliceOf(rapid.Float64()).Draw(t, "reals")
		var w Writer
		w.Int(n)
		w.Text(text)
		Put(&w, shorts)
		Put(&w, reals)
		read := func(data []byte) (bool, error) {
			r := NewReader(data)
			same := r.Int() == n && r.Text() == text && slices.Equal(Get[int16](r), shorts) && slices.Equal(GetN[float64](r, len(reals)), reals)
			return same, r.Close()
		}
		if same, err := read(w.Bytes()); !same || err != nil {
			t.Fatalf("same %v, error %v", same, err)
		}
		if _, err := read(w.Bytes()[:rapid.IntRange(0, len(w.Bytes())-1).Draw(t, "cut")]); err == nil {
			t.Fatal("read a cut-off input")
		}
	})
}

func TestHostileInput(t *testing.T) {
	huge := []byte{0xff, 0xff, 0xff, 0x7f, 0, 0, 0, 0}
	reals := func(values ...float64) []byte {
		var w Writer
		Put(&w, values)
		return w.Bytes()
	}
	for _, c := range []struct {
		data []byte
		read func(r *Reader)
		want string
	}{
		{[]byte{0, 0, 0, 0x80}, func(r *Reader) { r.Int() }, "number out of range"},
		{huge, func(r *Reader) { r.Count() }, "cut short"},
		{huge, func(r *Reader) { r.Blob() }, "cut short"},
		{huge, func(r *Reader) { Get[uint64](r) }, "cut short"},
		{huge, func(r *Reader) { r.Int() }, "bytes left over"},
		{reals(1, math.NaN()), func(r *Reader) { Get[float64](r) }, "a value is not finite"},
		{reals(math.Inf(-1)), func(r *Reader) { Get[float64](r) }, "a value is not finite"},
		{reals(1, 2), func(r *Reader) { GetN[float64](r, 3) }, "a table has the wrong size"},
	} {
		r := NewReader(c.data)
		c.read(r)
		if err := r.Close(); err == nil || err.Error() != c.want {
			t.Errorf("% x: got %v, want %q", c.data, err, c.want)
		}
	}
}

func TestFirstErrorSticks(t *testing.T) {
	r := NewReader([]byte{1, 0, 0, 0, 7, 0, 0, 0})
	r.Require(false, "first")
	if r.Require(true, "second") || r.Int() != 0 || r.Blob() != nil || Get[uint8](r) != nil || r.Close().Error() != "first" {
		t.Errorf("reading went on after %v", r.Err())
	}
}
