package kernel

// Levels is the number of values that a table holds for each feature.
const Levels = 16

var (
	addDistances = addDistancesGo
	addSteps     = addStepsGo
)

// AddDistances adds weight * |j - levels[i]| to each table[i][j]. Levels are taken modulo Levels.
func AddDistances(table [][Levels]float32, levels []uint8, weight float32) {
	addDistances(table[:len(levels)], levels, weight)
}

func addDistancesGo(table [][Levels]float32, levels []uint8, weight float32) {
	var vee [2*Levels - 1]float32 // every level's distances are a window of this
	for i := range vee {
		vee[i] = weight * float32(max(i-Levels+1, Levels-1-i))
	}
	for i, level := range levels {
		sums := &table[i]
		for j, v := range (*[Levels]float32)(vee[Levels-1-level%Levels:]) {
			sums[j] += v
		}
	}
}

// AddSteps adds a step function of each value to sums. A value has Levels-1 ascending cuts, and
// Levels rows of len(sums) scores; the number of cuts that it exceeds picks the row.
func AddSteps(sums []float64, values, cuts, scores []float32) {
	addSteps(sums, values, cuts[:len(values)*(Levels-1)], scores[:len(values)*Levels*len(sums)])
}

func addStepsGo(sums []float64, values, cuts, scores []float32) {
	for f, v := range values {
		level, own := 0, (*[Levels - 1]float32)(cuts[f*(Levels-1):])
		for step := Levels / 2; step > 0; step /= 2 {
			passed := 0 // in this form the compiler needs no branch
			if v > own[level+step-1] {
				passed = 1
			}
			level += step * passed
		}
		for i, score := range scores[(f*Levels+level)*len(sums):][:len(sums)] {
			sums[i] += float64(score)
		}
	}
}
