//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	var distances [Levels][Levels]float32
	for a := range Levels {
		for b := range Levels {
			distances[a][b] = float32(max(a-b, b-a))
		}
	}
	addDistances = func(table [][Levels]float32, levels []uint8, weight float32) {
		n := len(levels) &^ 3
		if n > 0 {
			addDistancesAVX2(table, levels[:n], weight, &distances)
		}
		addDistancesGo(table[n:], levels[n:], weight)
	}
	addSteps = func(sums []float64, values, cuts, scores []float32) {
		// The twin takes the last value, so that the assembly's wide reads stay within scores.
		n := max(len(values)-1, 0)
		var block [12]float64
		for at := 0; at < len(sums) && n > 0; at += len(block) {
			copy(block[:], sums[at:])
			addStepsAVX2(&block, values[:n], cuts, scores[at:], len(sums))
			copy(sums[at:], block[:])
		}
		addStepsGo(sums, values[n:], cuts[n*(Levels-1):], scores[n*Levels*len(sums):])
	}
}
