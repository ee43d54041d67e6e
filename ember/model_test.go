package ember

import (
	"math"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
)

// small gives -1 up to a size of 100, else 2 for the machines 1 and 32, else 0.5. Its second tree adds 0.25.
const small = `tree
version=v4
num_class=1
max_feature_idx=2567
objective=binary sigmoid:1

Tree=0
num_leaves=3
num_cat=1
split_feature=0 701
threshold=100 0
decision_type=2 1
left_child=-1 -2
right_child=1 -3
leaf_value=-1 2 0.5
leaf_count=2 1 1
cat_boundaries=0 2
cat_threshold=2 1


Tree=1
num_leaves=1
num_cat=0
leaf_value=0.25


end of trees
`

func logOdds(p float64) float64 { return math.Log(p / (1 - p)) }

func TestScore(t *testing.T) {
	for _, text := range []string{small, byteOrderMark + strings.ReplaceAll(small, "\n", "\r\n")} {
		m, err := ParseModel([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for input, want := range map[[2]float32]float64{
			{100, 1}: -0.75, {101, 1}: 2.25, {101, 32}: 2.25, {101, 2}: 0.75, {101, 64}: 0.75, {101, -1}: 0.75, {float32(math.NaN()), 1}: -0.75,
		} {
			x := make([]float32, Len)
			x[0], x[701] = input[0], input[1]
			if got := logOdds(m.Score(x)); math.Abs(got-want) > 1e-9 {
				t.Errorf("%v: got %v, want %v", input, got, want)
			}
		}
	}
}

func TestReasonsSumToTheScore(t *testing.T) {
	m, err := ParseModel(shared(t, "EMBER2024_PE.model"))
	if err != nil {
		t.Fatal(err)
	}
	x := describe(specimen.New(specimen.Benign, 1))
	_, sum := m.contributions(x)
	last := math.Inf(1)
	for _, r := range m.Reasons(x) {
		if r.Feature == "" || math.Abs(r.Weight) > last {
			t.Errorf("%+v follows the weight %v", r, last)
		}
		sum, last = sum+r.Weight, math.Abs(r.Weight)
	}
	if want := logOdds(m.Score(x)); math.Abs(sum-want) > 1e-6 {
		t.Errorf("got %v, want %v", sum, want)
	}
}

func TestBadModelsAreNamed(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"tree\n", "<html>", "not a LightGBM model"},
		{"v4", "v9", `version "v9"`},
		{"2567", "2380", "takes 2381 features"},
		{"binary sigmoid:1", "multiclass num_class:9", "its objective"},
		{"num_class=1", "num_class=1\nfeature_names=age", `named "age"`},
		{"num_class=1", "num_class=1\ntree_sizes=5 5", "tree_sizes"},
		{"end of trees", "", "cut short"},
		{"0 701", "0 2568", "split_feature holds"},
		{"-1 2 0.5", "-1 2", "leaf_value has 2 values"},
		{"-1 2 0.5", "-1 2 nan", "leaf_value holds"},
		{"right_child=1", "right_child=0", "do not make a tree"},
		{"100 0", "100 1", "no set of categories"},
		{"100 0", "100 nan", "threshold holds"},
		{"boundaries=0 2", "boundaries=2 0", "out of order"},
	} {
		if _, err := ParseModel([]byte(strings.Replace(small, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.new, err, c.want)
		}
	}
}

func FuzzParseModel(f *testing.F) {
	f.Add([]byte(small), float32(101))
	f.Fuzz(func(t *testing.T, text []byte, v float32) {
		m, err := ParseModel(text)
		if err != nil {
			return
		}
		x := make([]float32, Len)
		for i := range x {
			x[i] = v
		}
		if m.Reasons(x); !(m.Score(x) >= 0 && m.Score(x) <= 1) {
			t.Fatalf("the score is %v", m.Score(x))
		}
	})
}

func BenchmarkParseModel(b *testing.B) {
	text := shared(b, "EMBER2024_PE.model")
	for b.Loop() {
		if _, err := ParseModel(text); err != nil {
			b.Fatal(err)
		}
	}
}
