package likeness

// tones holds each nibble's levels, summed over the four quarters.
type tones [16]int16

func (s *Signature) tone(nibble int) int16 {
	levels := s[quartersAt+nibble:]
	return int16(levels[0]) + int16(levels[16]) + int16(levels[32]) + int16(levels[48])
}

func (s *Signature) tones() (t tones) {
	for nibble := range t {
		t[nibble] = s.tone(nibble)
	}
	return t
}

// gapOutside sums how far each tone lies outside the range from low to high.
func (t *tones) gapOutside(low, high *tones) (gap int) {
	for i := range t {
		gap += max(int(low[i]-t[i]), int(t[i]-high[i]), 0)
	}
	return gap
}

// A toneTree is a k-d tree. An index's cells cannot find like tones, which unrelated files often have.
type toneTree struct {
	low, high tones
	points    []tonePoint  // of a leaf
	halves    *[2]toneTree // of any other node
}

type tonePoint struct {
	tones
	sample int32
}

func newToneTree(all []Signature) *toneTree {
	points := make([]tonePoint, len(all))
	for i := range all {
		points[i] = tonePoint{all[i].tones(), int32(i)}
	}
	return new(splitTones(points))
}

// splitTones halves the widest range, which bounds the depth whatever the points are.
func splitTones(points []tonePoint) toneTree {
	const leafLen = 32
	t := toneTree{low: points[0].tones, high: points[0].tones}
	for p := range points {
		for i, tone := range &points[p].tones {
			t.low[i], t.high[i] = min(t.low[i], tone), max(t.high[i], tone)
		}
	}
	if len(points) <= leafLen || t.low == t.high {
		t.points = points
		return t
	}
	widest := 0
	for i := range t.low {
		if t.high[i]-t.low[i] > t.high[widest]-t.low[widest] {
			widest = i
		}
	}
	middle, lower := (t.low[widest]+t.high[widest])/2, 0
	for p := range points {
		if points[p].tones[widest] <= middle {
			points[lower], points[p] = points[p], points[lower]
			lower++
		}
	}
	t.halves = &[2]toneTree{splitTones(points[:lower]), splitTones(points[lower:])}
	return t
}

// offerTree offers every sample that may be within the limit.
func (p *probe) offerTree(t *toneTree, query *tones) bool {
	for i := range t.points {
		if point := &t.points[i]; !p.offer(point.sample, query.gapOutside(&point.tones, &point.tones)) {
			return false
		}
	}
	if t.halves == nil {
		return true
	}
	near, far := &t.halves[0], &t.halves[1]
	nearGap := query.gapOutside(&near.low, &near.high)
	farGap := query.gapOutside(&far.low, &far.high)
	if farGap < nearGap {
		near, far, nearGap, farGap = far, near, farGap, nearGap
	}
	return (nearGap > p.limit || p.offerTree(near, query)) && (farGap > p.limit || p.offerTree(far, query))
}
