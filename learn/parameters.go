package learn

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
)

// A parameter is a number that may follow a classifier's name, as in "knn:k=3".
type parameter struct {
	name                  string
	fallback, least, most float64 // saved models leave out a fallback, so it must never change
	whole                 bool
}

func formatValue(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func (p parameter) String() string {
	kind := "a number"
	if p.whole {
		kind = "a whole number"
	}
	return fmt.Sprintf("%s, %s from %s to %s (default %s)", p.name, kind, formatValue(p.least), formatValue(p.most), formatValue(p.fallback))
}

// arguments holds the values that parameters were given.
type arguments map[parameter]float64

func (a arguments) value(p parameter) float64 {
	if v, given := a[p]; given {
		return v
	}
	return p.fallback
}

func (a arguments) count(p parameter) int { return int(a.value(p)) }

// parseClassifier reads a classifier's name and its arguments, as in "fusion:epochs=30:c=1".
// Letter case and spaces around a word make no difference.
func parseClassifier(text string) (classifier, arguments, error) {
	fields := strings.Split(strings.ToLower(text), ":")
	c, err := lookup(strings.TrimSpace(fields[0]))
	if err != nil {
		return classifier{}, nil, err
	}
	given := arguments{}
	for _, field := range fields[1:] {
		if err := given.add(field, c.parameters); err != nil {
			return classifier{}, nil, fmt.Errorf("%w: %s", err, c.choices())
		}
	}
	return c, given, nil
}

func (a arguments) add(field string, parameters []parameter) error {
	name, text, _ := strings.Cut(field, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	at := slices.IndexFunc(parameters, func(p parameter) bool { return p.name == name })
	if at < 0 {
		return fmt.Errorf("unknown parameter %q", name)
	}
	p := parameters[at]
	if _, given := a[p]; given {
		return fmt.Errorf("%s is given twice", name)
	}
	if text == "" {
		return fmt.Errorf("%s needs a value, as in %s=%s", name, name, formatValue(p.fallback))
	}
	v, err := strconv.ParseFloat(text, 64)
	inRange := p.least <= v && v <= p.most
	if err != nil || !inRange || p.whole && v != math.Trunc(v) {
		return fmt.Errorf("%s cannot be %q", name, text)
	}
	a[p] = v
	return nil
}

func (c classifier) choices() string {
	if len(c.parameters) == 0 {
		return c.name + " takes no parameters"
	}
	return c.name + " takes " + strings.Join(slice.Map(c.parameters, parameter.String), " and ")
}

// format is the inverse of parseClassifier. It leaves out whatever is at its default.
func (c classifier) format(a arguments) string {
	fields := []string{c.name}
	for _, p := range c.parameters {
		if v := a.value(p); v != p.fallback {
			fields = append(fields, p.name+"="+formatValue(v))
		}
	}
	return strings.Join(fields, ":")
}
