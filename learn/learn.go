// Package learn fits classifiers to vectors. It knows nothing of malware.
//
// Every classifier takes constant or collinear features, identical samples, more features than samples, and a
// class of one. The seed decides every random choice. The probabilities are not calibrated.
package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/wire"
)

// Config chooses a classifier. The fitted model never depends on Threads.
type Config struct {
	// Classifier is one of Names or PictureNames, perhaps with parameters, as in "knn:k=3" or "fusion:epochs=30:c=1".
	Classifier string
	Seed       uint64
	Threads    int // 0 means all cores
	// Parts says what each row is made of, in order. Only cnn and fusion need it, to find their picture.
	Parts []Part
}

// settings are a checked Config.
type settings struct {
	Config
	arguments
}

// A predictor is what each classifier fits.
type predictor interface {
	// predict sets dst to one finite probability a class, summing to 1.
	// It is safe for concurrent use.
	predict(dst []float64, x []float32)
	encode(w *wire.Writer)
}

// A batchPredictor is quicker with several rows at once.
type batchPredictor interface {
	// predictBatch takes from 1 to batchRows rows, and starts each row of dst with just what predict would give.
	predictBatch(dst matrix, rows [][]float32)
}

// A restorer needs its arguments to predict. They are saved with the classifier's name, so it gets them after decode.
type restorer interface{ restore(arguments) }

// batchRows is enough to spread the cost of reading a model, and few enough to stay in cache.
// The kernels take rows in fours and sixes.
const batchRows = 36

// A classifier is one way to fit a predictor.
type classifier struct {
	name string
	// fit gets checked data in which every class has a row.
	fit func(ctx context.Context, data Data, config settings) (predictor, error)
	// decode reads what encode wrote. The bytes may be hostile: it reports,
	// through r, anything on which predict could panic, loop or give NaN.
	decode     func(r *wire.Reader, features, classes int) predictor
	parameters []parameter
	// binned says that fit reads its rows through binData alone. Any other gets them in X.
	binned bool
	// checkParts, if set, refuses rows that fit would misread. Its error reads on from the classifier's name.
	checkParts func([]Part) error
}

// Names lists the classifiers that take any vector.
func Names() []string { return names(false) }

// PictureNames lists the classifiers that need a picture among Config.Parts.
func PictureNames() []string { return names(true) }

func names(needPicture bool) (names []string) {
	for _, c := range registry {
		if needPicture == (c.checkParts != nil) {
			names = append(names, c.name)
		}
	}
	return names
}

func lookup(name string) (classifier, error) {
	at := slices.IndexFunc(registry, func(c classifier) bool { return c.name == name })
	if at < 0 {
		return classifier{}, fmt.Errorf("unknown classifier %q: choose from %s", name, strings.Join(append(Names(), PictureNames()...), ", "))
	}
	return registry[at], nil
}

// Check reports whether the classifier exists, takes those parameters, and can read rows of those Parts.
func (c Config) Check() error {
	_, _, err := c.parse()
	return err
}

func (c Config) parse() (classifier, settings, error) {
	kind, given, err := parseClassifier(c.Classifier)
	if err == nil && kind.checkParts != nil {
		if err := kind.checkParts(c.Parts); err != nil {
			return kind, settings{}, fmt.Errorf("%s %w", kind.name, err)
		}
	}
	return kind, settings{c, given}, err
}

// Fit fits the classifier to data.
func (c Config) Fit(ctx context.Context, data Data) (*Model, error) {
	kind, config, err := c.parse()
	if err != nil {
		return nil, err
	}
	features, err := data.check(ctx)
	if err == nil && !kind.binned {
		data.X, err = data.allRows()
	}
	if err != nil {
		return nil, err
	}
	negative := slices.ContainsFunc(c.Parts, func(p Part) bool { return p.Len < 0 })
	if len(c.Parts) > 0 && (negative || totalLen(c.Parts) != features) {
		return nil, fmt.Errorf("the parts do not make up a row of %d values", features)
	}
	dense, present := data.withoutEmptyClasses()
	fitted, err := kind.fit(ctx, dense, config)
	if err != nil {
		return nil, fmt.Errorf("fit %s: %w", kind.name, err)
	}
	return &Model{classifier: kind.format(config.arguments), features: features, classes: data.Classes, present: present, predictor: fitted}, nil
}
