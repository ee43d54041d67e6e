package learn

import (
	"encoding/binary"
	"slices"
	"testing"
)

// The picture tells a class's upper bit, and the values beside it the lower one.
func TestFusionReadsThePictureAndWhatIsBesideIt(t *testing.T) {
	halves := func(seed uint64) Data {
		pictures, data := clouds(seed, 120, 64, 2, 3), Data{Classes: 4}
		for i, picture := range pictures.X {
			beside := slices.Repeat([]float32{float32(i / 2 % 2)}, 40)
			data.X, data.Y = append(data.X, slices.Concat(beside, picture, beside)), append(data.Y, 2*pictures.Y[i]+i/2%2)
		}
		return data
	}
	config := Config{Classifier: "fusion", Parts: []Part{{Len: 40}, {Len: 64, Picture: true}, {Len: 40}}}
	if got := shareRight(mustFit(t, config, halves(1)), halves(2)); got < 0.95 {
		t.Errorf("accuracy %.2f on new samples", got)
	}
}

func TestAPictureOutsideTheRowIsRefused(t *testing.T) {
	for _, name := range PictureNames() {
		config := contractConfig(name)
		data := shaped(config, clouds(1, 6, 2, 3, 2))
		saved := mustMarshal(t, mustFit(t, config, data))
		for _, features := range []int{1, len(data.X[0]) - 1} {
			binary.LittleEndian.PutUint32(saved[4+len(name):], uint32(features))
			if new(Model).UnmarshalBinary(saved) == nil {
				t.Errorf("%s: read a model of %d features", name, features)
			}
		}
		config.Parts = append(config.Parts[:len(config.Parts)-1], Part{Len: 256, Picture: true})
		if _, err := config.Fit(t.Context(), data); err == nil {
			t.Errorf("%s: fitted rows that are shorter than the picture", name)
		}
	}
}
