package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/cnn"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// cnnEpochs is the number of passes over the training samples.
var cnnEpochs = parameter{name: "epochs", fallback: 20, least: 1, most: 1000, whole: true}

// A Part is a run of values in each row.
type Part struct {
	Name    string // for error messages
	Len     int
	Picture bool // the values are a square picture, row by row
}

func (p Part) side() int { return int(math.Sqrt(float64(p.Len))) }

// findPicture returns the only picture among parts, and where it starts in a row.
func findPicture(parts []Part) (picture Part, start int, err error) {
	isPicture := func(p Part) bool { return p.Picture }
	at := slices.IndexFunc(parts, isPicture)
	if at < 0 {
		return Part{}, 0, errors.New("needs a picture among its features, such as miniature or dct")
	}
	picture, after := parts[at], parts[at+1:]
	if other := slices.IndexFunc(after, isPicture); other >= 0 {
		return Part{}, 0, fmt.Errorf("reads one picture, so choose between %s and %s", picture.Name, after[other].Name)
	}
	if side := picture.side(); side*side != picture.Len || !cnn.TakesSide(side) {
		return Part{}, 0, fmt.Errorf("needs a square picture whose side is a multiple of %d up to %d, but %s has %d values", cnn.SideUnit, cnn.MaxSide, picture.Name, picture.Len)
	}
	return picture, totalLen(parts[:at]), nil
}

func totalLen(parts []Part) (total int) {
	for _, p := range parts {
		total += p.Len
	}
	return total
}

func checkOnePicture(parts []Part) error {
	_, _, err := findPicture(parts)
	return err
}

func checkOnlyPicture(parts []Part) error {
	if err := checkOnePicture(parts); err != nil {
		return err
	}
	if at := slices.IndexFunc(parts, func(p Part) bool { return !p.Picture }); at >= 0 {
		return fmt.Errorf("reads only a picture, and would ignore %s: fusion reads both", parts[at].Name)
	}
	return nil
}

// convolutional is a network that reads the picture in a row.
type convolutional struct {
	network *cnn.Network
	start   int
}

func fitCNN(ctx context.Context, data Data, config settings) (predictor, error) {
	return trainCNN(ctx, data, config)
}

func trainCNN(ctx context.Context, data Data, config settings) (convolutional, error) {
	picture, start, err := findPicture(config.Parts)
	if err != nil {
		return convolutional{}, err
	}
	pictures := make([][]float32, len(data.X))
	for i, row := range data.X {
		pictures[i] = row[start:][:picture.Len]
	}
	training := cnn.Config{Side: picture.side(), Classes: data.Classes, Epochs: config.count(cnnEpochs), Seed: config.Seed, Threads: config.Threads}
	network, err := training.Train(ctx, pictures, data.Y)
	return convolutional{network, start}, err
}

func (c convolutional) end() int { return c.start + c.network.Pixels() }

func (c convolutional) hiddenTo(dst, x []float32) { c.network.HiddenTo(dst, x[c.start:c.end()]) }

func (c convolutional) predict(dst []float64, x []float32) {
	hidden := float32Pool.get(cnn.Hidden)
	defer float32Pool.put(hidden)
	c.hiddenTo(*hidden, x)
	c.network.ScoresTo(dst, *hidden)
	posterior(dst)
}

func (c convolutional) encode(w *wire.Writer) {
	c.network.Encode(w)
	w.Int(c.start)
}

func decodeCNN(r *wire.Reader, features, classes int) predictor {
	return readCNN(r, features, classes)
}

func readCNN(r *wire.Reader, features, classes int) convolutional {
	c := convolutional{cnn.Decode(r, classes), r.Int()}
	r.Require(c.start <= features-c.network.Pixels(), "the picture lies outside the features")
	return c
}
