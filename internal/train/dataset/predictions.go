package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// A Prediction is a row of a file in the format of evaluate --predictions. What the file leaves out is empty, or NaN.
type Prediction struct {
	Line                int
	Path, Label, Guess  string
	Probability, Malice float64
	Verdict             result.Verdict
	Family              string
	Repeat, Fold        string // as FoldName spells them
	Recipe              string
}

// predictionColumns holds the place of each column, or -1.
type predictionColumns struct {
	columns
	guess, probability, malice, verdict, family, repeat, recipe int
}

var guessHeadings = []string{"predicted", "prediction"}

// ReadPredictions reads a CSV that has at least the columns path and predicted.
func ReadPredictions(path string) ([]Prediction, error) {
	t, file, err := openTable(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c, err := findPredictionColumns(t)
	if err != nil {
		return nil, err
	}
	var predictions []Prediction
	for r, err := range t.rows(c.delimiter) {
		isAboveTable := r.line > 0 && r.line <= c.header.line
		if isAboveTable || c.isFiller(r) {
			continue
		}
		if err != nil {
			return nil, err
		}
		p, err := c.prediction(r)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		predictions = append(predictions, p)
	}
	if len(predictions) == 0 {
		return nil, fmt.Errorf("no predictions after line %d", c.header.line)
	}
	return predictions, nil
}

func findPredictionColumns(t table) (predictionColumns, error) {
	header, delimiter, _ := t.findHeader(func(r row) bool { return r.has(pathHeadings) && r.has(guessHeadings) })
	if header.cells == nil {
		return predictionColumns{}, errors.New(`no header has the columns "path" and "predicted"`)
	}
	find := columnFinder{header: header, remarks: new(notes)}
	c := predictionColumns{
		columns: columns{
			header: header, delimiter: delimiter, width: len(header.cells),
			path:  find.best(pathHeadings...),
			label: find.best("label"),
			fold:  find.best(foldHeadings...),
		},
		guess:       find.best(guessHeadings...),
		probability: find.best("probability"),
		malice:      find.best("malwareprobability"),
		verdict:     find.best("verdict"),
		family:      find.best("family"),
		repeat:      find.best("repeat"),
		recipe:      find.best("recipe"),
	}
	return c, find.err
}

func (c predictionColumns) prediction(r row) (Prediction, error) {
	p := Prediction{
		Line:    r.line,
		Path:    r.cell(c.path),
		Label:   r.cell(c.label),
		Guess:   r.cell(c.guess),
		Verdict: result.Verdict(strings.ToLower(r.value(c.verdict))),
		Family:  r.value(c.family),
		Repeat:  FoldName(r.cell(c.repeat)),
		Fold:    FoldName(r.cell(c.fold)),
		Recipe:  r.cell(c.recipe),
	}
	if err := c.checkWidth(r); err != nil {
		return p, err
	}
	if !slices.Contains([]result.Verdict{"", result.Benign, result.Unknown, result.Suspicious, result.Malicious}, p.Verdict) {
		return p, fmt.Errorf("the verdict %.40q is not malicious, suspicious, unknown or benign", p.Verdict)
	}
	var err error
	p.Probability, err = c.readProbability(r.value(c.probability))
	if err != nil {
		return p, err
	}
	p.Malice, err = c.readProbability(r.value(c.malice))
	return p, err
}

func (c predictionColumns) readProbability(cell string) (float64, error) {
	const roundingSlack = 1e-5 // a sum of probabilities may pass 1
	if cell == "" {
		return math.NaN(), nil
	}
	numbers := numberReader{delimiter: c.delimiter} // a new one each time, as no mark can be for thousands
	p, err := numbers.read(cell)
	if err != nil {
		return 0, err
	}
	if p < -roundingSlack || p > 1+roundingSlack {
		return 0, fmt.Errorf("the probability %s is not between 0 and 1", cell)
	}
	return min(max(p, 0), 1), nil
}
