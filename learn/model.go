package learn

import (
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/base/wire"
)

// A Model is a fitted classifier. It never changes, and is safe for concurrent use.
type Model struct {
	classifier        string // with its arguments
	features, classes int
	present           []int // the classes that had rows, ascending; the predictor knows only these
	predictor         predictor
}

// Features returns the length of the vectors that the model takes.
func (m *Model) Features() int { return m.features }

// Classes returns the number of classes.
func (m *Model) Classes() int { return m.classes }

// PredictTo sets dst, of length Classes, to each class's probability for x, of length Features.
func (m *Model) PredictTo(dst []float64, x []float32) {
	m.predictor.predict(dst[:len(m.present)], x)
	m.spread(dst)
}

// PredictAllTo gives just what PredictTo gives for each of rows, one after another in dst, and is often quicker.
func (m *Model) PredictAllTo(dst []float64, rows [][]float32) {
	batcher, takesBatches := m.predictor.(batchPredictor)
	if !takesBatches {
		for i, x := range rows {
			m.PredictTo(dst[i*m.classes:][:m.classes], x)
		}
		return
	}
	for batch := range slices.Chunk(rows, batchRows) {
		out := matrix{len(batch), m.classes, dst[:len(batch)*m.classes]}
		batcher.predictBatch(out, batch)
		for i := range batch {
			m.spread(out.row(i))
		}
		dst = dst[len(out.values):]
	}
}

// spread moves the probabilities of the present classes, which start dst, to their places.
func (m *Model) spread(dst []float64) {
	clear(dst[len(m.present):])
	for i := len(m.present) - 1; i >= 0 && m.present[i] != i; i-- {
		dst[m.present[i]], dst[i] = dst[i], 0
	}
}

// MarshalBinary returns the model in the form that UnmarshalBinary reads.
func (m *Model) MarshalBinary() ([]byte, error) {
	var w wire.Writer
	w.Text(m.classifier)
	w.Int(m.features)
	w.Int(m.classes)
	w.Int(len(m.present))
	for _, class := range m.present {
		w.Int(class)
	}
	m.predictor.encode(&w)
	return w.Bytes(), nil
}

// UnmarshalBinary reads a model. Damaged or hostile data gives an error.
func (m *Model) UnmarshalBinary(data []byte) error {
	r := wire.NewReader(data)
	read := Model{classifier: r.Text(), features: r.Int(), classes: r.Int()}
	read.present = make([]int, r.Count())
	for i := range read.present {
		read.present[i] = r.Int()
		r.Require(read.present[i] < read.classes && (i == 0 || read.present[i-1] < read.present[i]), "classes out of order")
	}
	r.Require(read.features > 0 && len(read.present) > 0, "no features or no classes")
	if err := r.Err(); err != nil {
		return fmt.Errorf("read classifier: %w", err)
	}
	kind, given, err := parseClassifier(read.classifier)
	if err != nil {
		return err
	}
	read.predictor = kind.decode(r, read.features, len(read.present))
	if err := r.Close(); err != nil {
		return fmt.Errorf("read %s classifier: %w", kind.name, err)
	}
	if p, ok := read.predictor.(restorer); ok {
		p.restore(given)
	}
	*m = read
	return nil
}
