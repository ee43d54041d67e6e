package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/learn"
)

// treeCounterparts lists the classifiers that are made for thousands of features, and the library that each is timed beside.
var treeCounterparts = map[string]string{"forest": "scikit-learn", "extra": "scikit-learn", "additive": "LightGBM", "ensemble": "LightGBM"}

type split struct{ Train, Test learn.Data }

type problem struct {
	name string
	data func() split
}

func (b *bench) classifierTable() table {
	t := table{name: "Classifiers", header: "classifier | counterpart | data | training | speed-up | prediction | speed-up | top-1 | its top-1"}
	dense := []problem{b.clouds(5000, 500)}
	trees := []problem{b.clouds(5000, 33)}
	for _, data := range b.realPlots() {
		dense, trees = append(dense, b.described(data, "sfta+gabor")), append(trees, b.described(data, malgrain.DefaultRecipe))
	}
	for _, name := range learn.Names() {
		problems, library := dense, "scikit-learn"
		if treeCounterparts[name] != "" {
			problems, library = trees, treeCounterparts[name]
		}
		for _, p := range problems {
			t.rows = append(t.rows, row{"`" + name + "` | " + library + " | " + p.name, func() []string {
				ours, theirs := b.best(func() timing { return b.classify(name, p.data()) },
					given(b.python, func() timing { return b.counterpart("classifier", name, b.saved(p)) }))
				return []string{
					duration(ours.Seconds), ratio(theirs.Seconds, ours.Seconds),
					duration(ours.Prediction), ratio(theirs.Prediction, ours.Prediction), ours.top1(), theirs.top1(),
				}
			}})
		}
	}
	return t
}

func (t timing) top1() string {
	if t.Seconds == 0 {
		return ""
	}
	return report.Percent(t.Accuracy)
}

// saved returns the path of p as JSON, for counterparts.py.
func (b *bench) saved(p problem) string {
	return b.once(p.name+".json", func(path string) { check(os.WriteFile(path, must(json.Marshal(p.data())), 0o644)) })
}

func (b *bench) classify(classifier string, data split) timing {
	var model *learn.Model
	t := b.clock(1, func() { model = must(learn.Config{Classifier: classifier, Seed: 1, Threads: 1}.Fit(b.ctx, data.Train)) })
	queries, classes := data.Test.X, data.Test.Classes
	probabilities := make([]float64, len(queries)*classes)
	t.Prediction = b.clock(len(queries), func() { model.PredictAllTo(probabilities, queries) }).Seconds
	for i, truth := range data.Test.Y {
		if floats.MaxIdx(probabilities[i*classes:][:classes]) == truth {
			t.Accuracy += 1 / float64(len(queries))
		}
	}
	return t
}

func (b *bench) networkTable() table {
	p := b.described(b.rgbSpecimens(192, 8), "miniature")
	both := sync.OnceValues(func() (timing, timing) {
		return b.best(func() timing { return b.convolve(p.data().Train) },
			given(b.python, given(b.network, func() timing { return b.counterpart("network", b.network, b.saved(p)) })))
	})
	line := func(name string, seconds func(timing) float64) row {
		return row{name, func() []string {
			ours, theirs := both()
			return compared(seconds(ours), seconds(theirs))
		}}
	}
	return table{"The network", "step | malgrain | PyTorch | speed-up", []row{
		line("training, one sample in one epoch", func(t timing) float64 { return t.Seconds }),
		line("predicting one sample", func(t timing) float64 { return t.Prediction }),
	}}
}

func (b *bench) convolve(data learn.Data) timing {
	epochs := b.sized(20, 1)
	config := learn.Config{Classifier: fmt.Sprint("cnn:epochs=", epochs), Seed: 1, Threads: 1, Parts: []learn.Part{{Len: len(data.X[0]), Picture: true}}}
	var model *learn.Model
	t := b.clock(epochs*len(data.X), func() { model = must(config.Fit(b.ctx, data)) })
	probabilities := make([]float64, data.Classes)
	t.Prediction = b.clock(len(data.X), func() {
		for _, x := range data.X {
			model.PredictTo(probabilities, x)
		}
	}).Seconds
	return t
}

// clouds is ten round Gaussian classes that overlap, with 2,000 rows to predict.
func (b *bench) clouds(samples, features int) problem {
	const classes = 10
	return problem{fmt.Sprint(commas(samples), " x ", features), sync.OnceValue(func() split {
		random, features := rand.New(rand.NewPCG(1, 1)), b.sized(features, 4)
		centres := make([]float64, classes*features)
		for i := range centres {
			centres[i] = 3 * random.NormFloat64() / math.Sqrt(float64(features))
		}
		draw := func(count int) learn.Data {
			data := learn.Data{Classes: classes}
			for i := range b.sized(count, 60) {
				x := make([]float32, features)
				for j := range x {
					x[j] = float32(centres[i%classes*features+j] + random.NormFloat64())
				}
				data.X, data.Y = append(data.X, x), append(data.Y, i%classes)
			}
			return data
		}
		return split{draw(samples), draw(2000)}
	})}
}

// described is the features of labelled plots, with every third held out.
func (b *bench) described(plots folder, features string) problem {
	return problem{plots.name + ", `" + features + "`", sync.OnceValue(func() (s split) {
		files := must(malgrain.Collect(b.ctx, []string{plots.path()}, malgrain.CollectOptions{}))
		extractor := must(malgrain.NewExtractor(malgrain.ExtractOptions{Options: files.Options, Features: features}))
		var labels []string
		for i, sample := range slices.Collect(extractor.ExtractAll(b.ctx, files.Samples)) {
			check(sample.Err)
			if !slices.Contains(labels, sample.Label) {
				labels = append(labels, sample.Label)
			}
			x := make([]float32, len(sample.Values))
			for j, v := range sample.Values {
				x[j] = float32(v)
			}
			data := []*learn.Data{&s.Train, &s.Train, &s.Test}[i%3]
			data.X, data.Y = append(data.X, x), append(data.Y, slices.Index(labels, sample.Label))
		}
		s.Train.Classes, s.Test.Classes = len(labels), len(labels)
		return s
	})}
}
