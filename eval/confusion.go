package eval

// A Confusion counts predictions: c[truth][guess].
type Confusion [][]int

// NewConfusion counts the guesses against the truth, both below classes.
func NewConfusion(classes int, truth, guess []int) Confusion {
	c := make(Confusion, classes)
	for class := range c {
		c[class] = make([]int, classes)
	}
	for i, class := range truth {
		c[class][guess[i]]++
	}
	return c
}

// Share returns part/whole, or 0 for an empty whole.
func Share(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Support returns how many samples belong to class.
func (c Confusion) Support(class int) int {
	n := 0
	for _, count := range c[class] {
		n += count
	}
	return n
}

// Guessed returns how many samples were taken for class.
func (c Confusion) Guessed(class int) int {
	n := 0
	for _, row := range c {
		n += row[class]
	}
	return n
}

// Total returns the number of samples.
func (c Confusion) Total() int {
	n := 0
	for class := range c {
		n += c.Support(class)
	}
	return n
}

// Top1 returns the share of right guesses.
func (c Confusion) Top1() float64 {
	right := 0
	for class := range c {
		right += c[class][class]
	}
	return Share(right, c.Total())
}

// Majority returns the top-1 of always guessing the largest class.
func (c Confusion) Majority() float64 {
	largest := 0
	for class := range c {
		largest = max(largest, c.Support(class))
	}
	return Share(largest, c.Total())
}

// Precision returns the share of the guesses of class that were right.
func (c Confusion) Precision(class int) float64 { return Share(c[class][class], c.Guessed(class)) }

// Recall returns the share of class that was found.
func (c Confusion) Recall(class int) float64 { return Share(c[class][class], c.Support(class)) }

// F1 returns the harmonic mean of Precision and Recall.
func (c Confusion) F1(class int) float64 {
	return Share(2*c[class][class], c.Support(class)+c.Guessed(class))
}

// MacroF1 returns the mean F1 of the classes that occur as truth or as guess, as scikit-learn does.
func (c Confusion) MacroF1() float64 {
	sum := 0.0
	occurring := 0
	for class := range c {
		if c.Support(class)+c.Guessed(class) > 0 {
			sum += c.F1(class)
			occurring++
		}
	}
	return sum / float64(max(occurring, 1))
}

// OneVersusRest returns (TP + TN) / all for class: the paper's Equation 3.
// With many classes it is high for any model, since true negatives swamp it.
func (c Confusion) OneVersusRest(class int) float64 {
	wrong := c.Support(class) + c.Guessed(class) - 2*c[class][class]
	return Share(c.Total()-wrong, c.Total())
}
