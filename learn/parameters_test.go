package learn

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestEveryParameterChangesThePredictionsAndIsSaved(t *testing.T) {
	for _, c := range registry {
		for _, p := range c.parameters {
			config := contractConfig(c.name)
			data, queries := shaped(config, clouds(1, 40, 4, 3, 0.5)), shaped(config, clouds(2, 10, 4, 3, 0.5)).X
			usual := mustFit(t, config, data)
			config.Classifier = c.name + ":" + p.name + "=" + formatValue(p.fallback)
			if !bytes.Equal(mustMarshal(t, usual), mustMarshal(t, mustFit(t, config, data))) {
				t.Errorf("%s is not the default", config.Classifier)
			}
			config.Classifier = c.name + ":" + p.name + "=" + formatValue(p.least)
			changed := mustFit(t, config, data)
			if slices.EqualFunc(predictRows(usual, queries), predictRows(changed, queries), slices.Equal) {
				t.Errorf("%s changes nothing", config.Classifier)
			}
			if err := checkSoundAndStorable(changed, queries); err != nil {
				t.Errorf("%s: %v", config.Classifier, err)
			}
		}
	}
}

func TestMoreNeighboursThanSamples(t *testing.T) {
	data := Data{X: [][]float32{{0}, {3}}, Y: []int{0, 1}, Classes: 2}
	if p := predictRows(mustFit(t, Config{Classifier: "knn:k=9"}, data), [][]float32{{1}})[0]; p[0] < 0.799 || p[0] > 0.801 {
		t.Errorf("got %v, want the weights 1 and 1/4", p)
	}
}

func TestParametersInAnySpelling(t *testing.T) {
	for _, text := range []string{"fusion:epochs=30:c=0.5", "Fusion:C=.5:Epochs=30", " fusion : c = 5e-1 : epochs = 30.0 "} {
		if c, given, err := parseClassifier(text); err != nil || c.format(given) != "fusion:epochs=30:c=0.5" {
			t.Errorf("%q gives %v, %v", text, given, err)
		}
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	sfta, miniature, dct := Part{Name: "sfta", Len: 21}, Part{"miniature", 4096, true}, Part{"dct", 4096, true}
	for want, config := range map[string]Config{
		`"c": knn takes k, a whole number from 1 to 1000 (default 5)`: {Classifier: "knn:c=1"},

		"gda takes no parameters":          {Classifier: "gda:k=1"},
		"k needs a value, as in k=5":       {Classifier: "knn:k"},
		`k cannot be "0"`:                  {Classifier: "knn:k=0"},
		`k cannot be "2.5"`:                {Classifier: "knn:k=2.5"},
		`c cannot be "nan"`:                {Classifier: "svm:c=NaN"},
		"trees is given twice":             {Classifier: "extra:trees=1:trees=2"},
		"cnn needs a picture":              {Classifier: "cnn", Parts: []Part{sfta}},
		"would ignore sfta":                {Classifier: "cnn", Parts: []Part{miniature, sfta}},
		"choose between miniature and dct": {Classifier: "fusion", Parts: []Part{miniature, sfta, dct}},
		"odd has 100 values":               {Classifier: "cnn", Parts: []Part{{"odd", 100, true}}},
	} {
		if err := config.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzClassifierName(f *testing.F) {
	f.Add("fusion:epochs=30:c=1e-2")
	f.Fuzz(func(t *testing.T, text string) {
		if c, given, err := parseClassifier(text); err == nil {
			if again, reread, err := parseClassifier(c.format(given)); err != nil || again.format(reread) != c.format(given) {
				t.Errorf("%q is saved as %q, which gives %v, %v", text, c.format(given), reread, err)
			}
		}
	})
}
