package trained

import (
	"math"
	"slices"

	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// marginUnit is a margin that is worth about as much as a factor of e in the odds.
const marginUnit = 0.1

// A Naming gives the probability that the likeliest family is the right one. It is a logistic model of
// two inputs that err in different places: the classifier, and the nearest training samples.
type Naming struct {
	// Weights applies to NamingInputs.
	Weights [3]float64 `json:"weights"`
	// Above is the probability above which the family is named.
	Above float64 `json:"above"`
}

// NamingInputs are 1, the family's log odds among the families, and its margin in marginUnits.
type NamingInputs [3]float64

// NamingInputsOf takes calibrated probabilities whose best class is a family. The margin is
// how much nearer the file lies to a training sample of that family than to one of any other class.
func NamingInputsOf(probabilities []float64, benign int, margin float64) NamingInputs {
	const tiny = 1e-4 // keeps the odds finite, as with a single family
	best := slices.Max(probabilities)
	otherFamilies := max(Malice(probabilities, benign)-best, 0)
	return NamingInputs{1, math.Log((best + tiny) / (otherFamilies + tiny)), margin / marginUnit}
}

// Confidence returns the probability that the name is right.
func (n Naming) Confidence(x NamingInputs) float64 {
	return logistic(n.Weights[0]*x[0] + n.Weights[1]*x[1] + n.Weights[2]*x[2])
}

// Names reports whether the best class, a family with the given margin, is sure enough to name.
func (n Naming) Names(probabilities []float64, benign int, margin float64) bool {
	return slices.Max(probabilities) > 0.5 && n.Confidence(NamingInputsOf(probabilities, benign, margin)) > n.Above
}

// likeliestFamily returns the best class if it is a family that is sure enough to name, or else "".
func (m *Model) likeliestFamily(probabilities []float64, signature *likeness.Signature) string {
	best := Best(probabilities)
	if best == m.Benign || m.Classes[best].Samples < result.MinClassSize {
		return ""
	}
	own, other := m.Distances(signature, best)
	isNear := own <= m.Rules.Radius[best] && own < other
	if !isNear || !m.Rules.Policy.Naming.Names(probabilities, m.Benign, other-own) {
		return ""
	}
	return m.familyName(best)
}

// familyName returns a class's label, or "" for malware of no known family.
func (m *Model) familyName(class int) string {
	label := m.Classes[class].Label
	if label == result.NoFamily {
		return ""
	}
	return label
}

// copiedFamily returns the class of the nearest training sample in index, if that is a near-copy and malware.
func (m *Model) copiedFamily(index *likeness.Index, signature *likeness.Signature) (class int, ok bool) {
	nearest := index.Nearest(signature, 1)
	if len(nearest) == 0 || nearest[0].Distance > likeness.CopyDistance {
		return 0, false
	}
	end := 0
	for class, c := range m.Classes {
		end += c.Samples
		if nearest[0].Index < end {
			return class, class != m.Benign
		}
	}
	return 0, false
}

// Distances returns how far a signature lies from the nearest training sample of class, and of any other class.
func (m *Model) Distances(signature *likeness.Signature, class int) (own, other float64) {
	start, end := m.Span(class)
	return m.Index.Distances(signature, start, end)
}

// Span returns where a class's signatures are in the index.
func (m *Model) Span(class int) (start, end int) {
	for _, c := range m.Classes[:class] {
		start += c.Samples
	}
	return start, start + m.Classes[class].Samples
}
