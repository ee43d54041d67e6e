//go:build !noasm

package kernel

// The assembly takes whole vectors, and the twins finish what is left.
func init() {
	if !hasAVX2 {
		return
	}
	countLevels = countInertLevels
	halve = halveAVX2
	classify = func(planes, grey []byte, c *Classes) {
		const block = 128
		if len(grey) < block || len(c.steps) == 0 {
			classifyGo(planes, grey, c)
			return
		}
		last := len(grey) - block
		classifyAVX2(planes, grey[:len(grey)&^(block-1)], c.steps)
		classifyAVX2(planes[last:], grey[last:], c.steps)
	}
	borders = func(dst, planes []byte, width int) {
		n := len(dst) &^ 31
		if n > 0 {
			bordersAVX2(dst[:n], planes, width)
		}
		bordersGo(dst[n:], planes[n:], width)
	}
	countPlanes = func(counts *[8]uint64, planes []byte) {
		n := len(planes) &^ 31
		if n > 0 {
			countPlanesAVX2(counts, planes[:n])
		}
		countPlanesGo(counts, planes[n:])
	}
	sumPlanes = func(counts, sums *[8]uint64, planes, grey []byte) {
		n := len(planes) &^ 31
		if n > 0 {
			sumPlanesAVX2(counts, sums, planes[:n], grey)
		}
		sumPlanesGo(counts, sums, planes[n:], grey[n:])
	}
}

// countInertLevels counts blocks of pixels for as long as they hold only the
// sixteen levels of a 4-bit plot, and returns how many pixels that was.
func countInertLevels(counts *[256]uint64, grey []byte) (done int) {
	// The first block is short, so that little is lost on an 8-bit picture.
	for block := 8 * 32; ; block = 255 * 32 {
		n := min(block, (len(grey)-done)&^31)
		if n == 0 {
			return done
		}
		var levels [16]uint64
		countLevelsAVX2(&levels, grey[done:done+n])
		var total uint64
		for _, count := range levels {
			total += count
		}
		if total != uint64(n) {
			return done
		}
		for level, count := range levels {
			counts[17*level] += count
		}
		done += n
	}
}
