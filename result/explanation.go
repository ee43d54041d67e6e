package result

import (
	"encoding/json"

	"github.com/malgrain/malgrain/plot"
)

// An Explanation says why a file has its verdict. As JSON, it is the output of explain --json.
// Its pictures are small, and made from the upper four bits of each byte, so that no program can be rebuilt from them.
type Explanation struct {
	// Result is what a scan gives for the file. If a member decided it, Evidence is empty.
	Result Result
	// Models holds the scanner's, and Model is the one that decided, if one did.
	Model  ModelInfo
	Models []ModelInfo
	// Thresholds are those that the score in Result was held against. They are nil if there is no score.
	Thresholds *Thresholds
	// Container marks an archive that is judged by its members alone.
	Container bool
	// Sole explains the only file in a Container, however deeply it is wrapped. It is nil if there are several.
	Sole *Explanation
	Figures
}

// Figures is what an Explanation shows of a file's own bytes. It is empty for a container, and for a file that is empty or unreadable.
type Figures struct {
	Survey *Survey
	// Facts is nil for a plot, and for a file of which only the start was kept.
	Facts *Facts
	// Borders and Responses are drawn for a model that uses the descriptor sfta or gabor, or if there is no model.
	Borders   []BorderFigure
	Responses []GaborFigure
	Evidence
}

// A BorderFigure shows one of the seven border images behind the descriptor sfta.
type BorderFigure struct {
	// Picture is brighter where more pixels lie on a border.
	Picture plot.Picture
	// Above and Below bound the grey levels of the regions. Below is 0 where there is no upper bound.
	Above, Below float64
	// Dimension is the borders' fractal dimension, and Pixels their length.
	Dimension, Pixels float64
}

// A GaborFigure shows one of the six filters of the descriptor gabor, and its response.
type GaborFigure struct {
	// Picture is brighter where the response is stronger, on one scale for all six.
	Picture plot.Picture
	// Filter is the filter's weights, with zero as middle grey.
	Filter plot.Picture
	// Wavelength is in pixels. Angle is 0 degrees for a wave along the rows, and 90 for one down the columns.
	Wavelength, Angle float64
	// Amplitude is the mean size of the response, as a fraction of white.
	Amplitude float64
}

// MarshalJSON gives the Result's object with the evidence added, and no pictures.
func (e *Explanation) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Result
		Thresholds *Thresholds     `json:"thresholds,omitempty"`
		Neighbours []LookAlike     `json:"neighbours"`
		Regions    []Region        `json:"regions"`
		Occlusion  *Occlusion      `json:"occlusion,omitempty"`
		LeftOut    []Gap           `json:"left_out,omitempty"`
		Features   []FeatureWeight `json:"features,omitempty"`
		Facts      *Facts          `json:"facts,omitempty"`
	}{
		Result:     e.Result,
		Thresholds: e.Thresholds,
		Neighbours: append([]LookAlike{}, e.Nearest...), // never null
		Regions:    append([]Region{}, e.Regions...),
		Occlusion:  e.Occlusion,
		LeftOut:    e.LeftOut,
		Features:   e.Reasons,
		Facts:      e.Facts,
	})
}
