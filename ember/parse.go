package ember

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxModelSize is the most bytes that ParseModel takes. The authors' model has under 4 MiB.
	MaxModelSize = 256 << 20
	// maxLeaf bounds a leaf's value and the sigmoid's scale, so that no sum overflows. Real ones are near 1.
	maxLeaf = 1e6

	byteOrderMark = "\ufeff"
)

var errCut = errors.New("the LightGBM model is cut short")

// IsModel reports whether a file that starts with head, of 16 bytes or more, is in LightGBM's text format.
func IsModel(head []byte) bool {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(bytes.TrimPrefix(head, []byte(byteOrderMark))), []byte("tree"))
	return ok && len(rest) > 0 && rest[0] <= ' ' && bytes.HasPrefix(bytes.TrimSpace(rest), []byte("version="))
}

// ParseModel reads a binary classifier over this package's vector, in LightGBM's text format. It keeps no part of data.
func ParseModel(data []byte) (*Model, error) {
	if !IsModel(data) {
		return nil, errors.New("not a LightGBM model in text form")
	}
	if len(data) > MaxModelSize {
		return nil, fmt.Errorf("the LightGBM model is larger than %d MiB", MaxModelSize>>20)
	}
	text, trailer, whole := strings.Cut(string(data), "\nend of trees")
	if !whole || strings.TrimSpace(trailer) != "" && !strings.Contains(trailer, "\nend of parameters") {
		return nil, errCut
	}
	const treeStart = "\nTree="
	head, text, more := strings.Cut(text, treeStart)
	header := block{}
	header.read(head)
	scale, err := checkHeader(header)
	if err != nil {
		return nil, err
	}
	m := &Model{scale: scale}
	sizes := strings.Fields(header["tree_sizes"])
	fields := block{}
	for i := 0; more; i++ {
		head, text, more = strings.Cut(text, treeStart)
		const blankLines = 2
		size := len("Tree=") + fields.read(head) + blankLines
		t, err := parseTree(fields)
		if err == nil && i < len(sizes) && sizes[i] != strconv.Itoa(size) {
			err = errors.New("its length is not the one in tree_sizes")
		}
		if err != nil {
			return nil, fmt.Errorf("the LightGBM model is damaged: tree %d: %w", i, err)
		}
		m.trees = append(m.trees, t)
	}
	if len(m.trees) == 0 {
		return nil, errors.New("the LightGBM model has no trees")
	}
	if len(sizes) > 0 && len(sizes) != len(m.trees) {
		return nil, fmt.Errorf("the LightGBM model is damaged: it has %d of its %d trees", len(m.trees), len(sizes))
	}
	return m, nil
}

// A block holds the lines of the header or of a tree, by key.
type block map[string]string

// read replaces the block's lines, and returns their length as LightGBM wrote them.
func (b block) read(text string) (size int) {
	clear(b)
	const maxKeys = 64 // LightGBM writes about twenty
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && len(b) < maxKeys {
			key, value, _ := strings.Cut(line, "=")
			b[key] = value
			size += len(line) + 1
		}
	}
	return size
}

// checkHeader returns the scale of the model's sigmoid.
func checkHeader(header block) (scale float64, err error) {
	foreign := func(format string, args ...any) (float64, error) {
		return 0, fmt.Errorf("a LightGBM model, but none of EMBER2024's: "+format, args...)
	}
	if version := header["version"]; !slices.Contains([]string{"v2", "v3", "v4"}, version) {
		return foreign("its format has version %.20q", version)
	}
	last, err := strconv.Atoi(header["max_feature_idx"])
	if err != nil {
		return 0, errors.New("the LightGBM model is damaged: it does not say how many features it takes")
	}
	if last != Len-1 {
		return foreign("it takes %d features, not %d", last+1, Len)
	}
	sigmoid, isBinary := strings.CutPrefix(header["objective"], "binary sigmoid:")
	scale, err = strconv.ParseFloat(sigmoid, 64)
	hasScale := err == nil && 0 < scale && scale < maxLeaf
	if !isBinary || !hasScale || header["num_class"] != "1" {
		return foreign("its objective is %.40q, not binary with one output", header["objective"])
	}
	if _, averaged := header["average_output"]; averaged {
		return foreign("it is a random forest")
	}
	for i, name := range strings.Fields(header["feature_names"]) {
		if i >= Len || name != "Column_"+strconv.Itoa(i) && name != columns()[i].name {
			return foreign("it takes a feature named %.40q", name)
		}
	}
	return scale, nil
}

// A numberReader reads a block's lists of numbers, and keeps the first error.
type numberReader struct {
	block
	err error
}

// list returns n numbers from least to most. Unless they are fractions, they must be whole.
func (r *numberReader) list(key string, n int, least, most float64, fractions bool) []float64 {
	text := r.block[key]
	if r.err != nil || n == 0 {
		return nil
	}
	if found := strings.Count(text, " ") + min(len(text), 1); found != n {
		r.err = fmt.Errorf("%s has %d values, not %d", key, found, n)
		return nil
	}
	values := make([]float64, 0, n)
	for word := range strings.SplitSeq(text, " ") {
		v, err := parseNumber(word, fractions)
		if err != nil || !(least <= v && v <= most) {
			r.err = fmt.Errorf("%s holds %.30q", key, word)
			return nil
		}
		values = append(values, v)
	}
	return values
}

func parseNumber(word string, fraction bool) (float64, error) {
	if fraction {
		return strconv.ParseFloat(word, 64)
	}
	n, err := strconv.ParseInt(word, 10, 64)
	return float64(n), err
}

func (r *numberReader) integers(key string, n int, least, most float64) []float64 {
	return r.list(key, n, least, most, false)
}

func (r *numberReader) count(key string, least float64) int {
	if values := r.integers(key, 1, least, MaxModelSize); values != nil {
		return int(values[0])
	}
	return int(least)
}

func parseTree(fields block) (t tree, err error) {
	if linear := fields["is_linear"]; linear != "" && linear != "0" {
		return t, errors.New("it has linear leaves")
	}
	r := numberReader{block: fields}
	leaves := r.count("num_leaves", 1)
	sets := r.count("num_cat", 0)
	n := leaves - 1
	t.leaves = r.list("leaf_value", leaves, -maxLeaf, maxLeaf, true)
	columns := r.integers("split_feature", n, 0, Len-1)
	rules := r.integers("decision_type", n, 0, greatestOfRule)
	thresholds := r.list("threshold", n, math.Inf(-1), math.Inf(1), true)
	left := r.integers("left_child", n, -float64(leaves), float64(n-1))
	right := r.integers("right_child", n, -float64(leaves), float64(n-1))
	if sets > 0 {
		t.categories = r.categories(sets)
	}
	if r.err != nil || n == 0 {
		return t, r.err
	}
	// files holds how many training files reached each leaf, in reverse, and then each split.
	files := slices.Repeat([]float64{1}, leaves)
	if fields["leaf_count"] != "" {
		files = r.integers("leaf_count", leaves, 0, math.MaxInt64)
		if r.err != nil {
			return t, r.err
		}
	}
	slices.Reverse(files)
	files = append(files, make([]float64, n)...)

	t.splits = make([]split, n)
	hasParent := make([]bool, len(files))
	for i := n - 1; i >= 0; i-- {
		s := &t.splits[i]
		*s = split{threshold: thresholds[i], left: int32(left[i]), right: int32(right[i]), column: uint16(columns[i]), rule: uint8(rules[i])}
		if s.rule&categorical != 0 && (s.threshold < 0 || s.threshold >= float64(sets)) {
			return t, fmt.Errorf("split %d has no set of categories", i)
		}
		for _, child := range [...]int32{s.left, s.right} {
			at := leaves + int(child)
			if child >= 0 && int(child) <= i || hasParent[at] {
				return t, fmt.Errorf("the children of split %d do not make a tree", i)
			}
			hasParent[at] = true
			s.mean += files[at] * t.mean(child)
			files[leaves+i] += files[at]
		}
		s.mean /= max(files[leaves+i], 1)
	}
	return t, nil
}

func (r *numberReader) categories(sets int) (categories [][]uint32) {
	bounds := r.integers("cat_boundaries", sets+1, 0, MaxModelSize)
	if r.err == nil && !slices.IsSorted(bounds) {
		r.err = errors.New("cat_boundaries is out of order")
	}
	if r.err != nil {
		return nil
	}
	var words []uint32
	for _, word := range r.integers("cat_threshold", int(bounds[sets]), 0, math.MaxUint32) {
		words = append(words, uint32(word))
	}
	for i := 0; i < sets && r.err == nil; i++ {
		categories = append(categories, words[int(bounds[i]):int(bounds[i+1])])
	}
	return categories
}
