package learn

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

var knnNeighbours = parameter{name: "k", fallback: 5, least: 1, most: 1000, whole: true}

const (
	// knnTouching is added to squared distances, so that an exact copy has a huge but finite vote.
	knnTouching = 1e-12
	// knnBlockValues of samples and their distances, 24 KiB, fit the first-level cache.
	knnBlockValues = 6 << 10
)

// knn lets the nearest training samples vote, each with weight 1 / distance². The distance is Euclidean, after standardising.
type knn struct {
	scaler     scaler
	samples    points
	classes    []uint32 // of each sample
	labels     int      // the number of classes
	neighbours int
}

func fitKNN(ctx context.Context, data Data, config settings) (predictor, error) {
	k := &knn{scaler: newScaler(measureMoments(data)), classes: make([]uint32, len(data.Y)), labels: data.Classes}
	k.restore(config.arguments)
	k.samples = scalePoints(k.scaler, data.X)
	for i, class := range data.Y {
		k.classes[i] = uint32(class)
	}
	return k, ctx.Err()
}

func (k *knn) restore(a arguments) { k.neighbours = a.count(knnNeighbours) }

type knnVoter struct {
	distance float64 // squared
	class    uint32
}

// knnVoters holds the closest samples so far, closest first; of equals, the earliest. Unfilled places are infinitely far.
type knnVoters []knnVoter

var knnVoterPool slicePool[knnVoter]

// admit considers further samples, by their classes and their distances.
func (v knnVoters) admit(classes []uint32, distances []float64) {
	farthest := v[len(v)-1].distance
	for i, distance := range distances[:len(classes)] {
		if distance < farthest {
			at := len(v) - 1
			for ; at > 0 && distance < v[at-1].distance; at-- {
				v[at] = v[at-1]
			}
			v[at] = knnVoter{distance, classes[i]}
			farthest = v[len(v)-1].distance
		}
	}
}

func (v knnVoters) vote(dst []float64) {
	clear(dst)
	for _, voter := range v {
		dst[voter.class] += 1 / (voter.distance + knnTouching)
	}
	if floats.Sum(dst) == 0 { // every distance overflowed, or x holds NaN
		floats.AddConst(1, dst)
	}
	normalise(dst)
}

func (k *knn) predict(dst []float64, x []float32) { k.predictBatch(oneRow(dst), [][]float32{x}) }

// predictBatch takes the samples in blocks, each of which stays in cache while every row meets it.
func (k *knn) predictBatch(dst matrix, rows [][]float32) {
	const group = kernel.GroupSize
	features, grouped := k.samples.features, len(rows)/group*group
	points := float32Pool.get(len(rows) * features) // interleaved by group, then the rows left over one by one
	defer float32Pool.put(points)
	places := knnVoterPool.get(len(rows) * k.neighbours)
	defer knnVoterPool.put(places)
	var voters [batchRows]knnVoters
	for i, x := range rows {
		if i < grouped {
			k.scaler.narrow((*points)[i/group*group*features+i%group:], group, x)
		} else {
			k.scaler.narrow((*points)[i*features:], 1, x)
		}
		voters[i] = (*places)[i*k.neighbours:][:k.neighbours]
		for j := range voters[i] {
			voters[i][j] = knnVoter{distance: math.Inf(1)}
		}
	}
	step := roundUp(knnBlockValues/(features+2*group)+1, kernel.PanelRows)
	distances, loan := scratchMatrix(group, step)
	defer float64Pool.put(loan)
	for lo := 0; lo < k.samples.count; lo += step {
		block := k.samples.panels[lo*features : min(lo+step, k.samples.padded())*features]
		classes := k.classes[lo:min(lo+step, k.samples.count)]
		for i := range grouped {
			if i%group == 0 {
				kernel.GroupDistances(distances.values, step, (*points)[i*features:][:group*features], block)
			}
			voters[i].admit(classes, distances.row(i%group))
		}
		for i := grouped; i < len(rows); i++ {
			kernel.PanelDistances(distances.values, (*points)[i*features:][:features], block)
			voters[i].admit(classes, distances.values)
		}
	}
	for i := range rows {
		voters[i].vote(dst.row(i)[:k.labels])
	}
}

func (k *knn) encode(w *wire.Writer) {
	k.scaler.encode(w)
	k.samples.encode(w)
	wire.Put(w, k.classes)
}

func decodeKNN(r *wire.Reader, features, classes int) predictor {
	k := &knn{scaler: decodeScaler(r, features), samples: decodePoints(r, features), labels: classes}
	k.classes = wire.GetN[uint32](r, k.samples.count)
	for _, class := range k.classes {
		r.Require(class < uint32(classes), "a sample's class is out of range")
	}
	return k
}
