package result

import "github.com/malgrain/malgrain/plot"

// Evidence is what the models can show for their verdict on a file's own bytes.
type Evidence struct {
	// Regions holds those that most support the verdict, the weightiest first. Occlusion says how to read them.
	Regions   []Region
	Occlusion *Occlusion
	// LeftOut holds the padding and the overlay that the model did not see.
	LeftOut []Gap
	// Reasons holds EMBER2024's weightiest features.
	Reasons []FeatureWeight
	// Thumbnail shows the file as Nearest were found for it.
	Thumbnail plot.Picture
	// Nearest holds the training samples that are near enough to mean something, nearest first.
	Nearest []LookAlike
}

// A Region is a part of a file that swayed a model: bytes Start to End-1, or rows of a plot that has no offsets.
type Region struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Weight is by how much the natural log odds of what the region supports fall when it alone is set to zeros.
	Weight float64 `json:"weight"`
	// Without is the probability of that then.
	Without float64 `json:"probability_without"`
	// Sections names the parts of a PE file that it touches.
	Sections []string `json:"sections,omitempty"`
}

// Occlusion is what a model makes of a file with parts of its picture blanked.
type Occlusion struct {
	// Model is the model's hash.
	Model string `json:"model"`
	// Supports is "malware", "benign" or, for a model with no benign class, the family.
	Supports string `json:"supports"`
	// Probability is that of Supports, with nothing blanked.
	Probability float64 `json:"probability"`
	// InRows marks regions that count a plot's rows, not a file's bytes.
	InRows bool `json:"in_rows,omitempty"`
	// Uncalibrated marks weights that are in the classifier's own log odds, since no region moves the probability.
	Uncalibrated bool `json:"uncalibrated,omitempty"`
	// TooLarge marks a file that was not searched.
	TooLarge bool `json:"too_large,omitempty"`
}

// A Gap is bytes Start to End-1 of a program, which were left out of what a model judged.
type Gap struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// A FeatureWeight is what one of EMBER2024's features, or one group of them, did to a score.
type FeatureWeight struct {
	// Feature is in an analyst's words.
	Feature string `json:"feature"`
	// Value is the file's as the model takes it, which rounds large numbers. It is nil for a group.
	Value *float32 `json:"value,omitempty"`
	// Text is the value for a person, such as a date or "unsigned". It may quote the file's own text.
	Text string `json:"text,omitempty"`
	// Weight is its share of the log odds. A positive one speaks for malware.
	Weight float64 `json:"weight"`
	// Column is the feature's place in the vector, or that of the first of a group.
	Column int `json:"-"`
}

// A Reference names a sample.
type Reference struct {
	Path   string `json:"path"`
	Label  string `json:"label,omitempty"`
	SHA256 string `json:"sha256"`
}

// A Neighbour is a sample in an index, and its distance from another: 0 for the same picture, and at most 1.
type Neighbour struct {
	Reference
	Distance float64 `json:"distance"`
}

// A LookAlike is a training sample. Its Thumbnail has no pixels if the model keeps none.
type LookAlike struct {
	Neighbour
	Thumbnail plot.Picture `json:"-"`
	// Opposes marks a benign sample near a malicious file, or malware near a benign one.
	Opposes bool `json:"opposes,omitempty"`
}
