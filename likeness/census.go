package likeness

import "github.com/malgrain/malgrain/internal/base/kernel"

const (
	// Each zone ends 1.3 times as far into the stream as the last, so they reach
	// about 800 KiB. They do not move when a file grows, and show its size.
	zones        = 32
	firstZoneEnd = 256
)

// A census counts a stream's upper nibbles once, and reads off the levels of
// each zone and each quarter as it passes their ends.
type census struct {
	zones    [zones]byte  // mean brightness, 0 to 127; 0 past the stream's end
	quarters [4 * 16]byte // the share of each nibble

	length, position       int
	zone, zoneEnd, quarter int
	// counts covers the stream so far; the others are its past values.
	counts, atZoneStart, atQuarterStart [16]uint64
}

func (c *census) reset(length int) { *c = census{length: length, zoneEnd: firstZoneEnd} }

func (c *census) add(strip []byte) {
	for len(strip) > 0 {
		zoneEnd, quarterEnd := c.length, c.length-c.length/4*(3-c.quarter)
		if c.zone < zones {
			zoneEnd = min(zoneEnd, c.zoneEnd)
		}
		n := min(len(strip), zoneEnd-c.position, quarterEnd-c.position)
		for nibble, count := range kernel.CountNibbles(strip[:n]) {
			c.counts[nibble] += count
		}
		strip, c.position = strip[n:], c.position+n
		if c.position == zoneEnd && c.zone < zones {
			c.closeZone()
		}
		if c.position == quarterEnd {
			c.closeQuarter()
		}
	}
}

func (c *census) closeZone() {
	var samples, sum uint64
	for nibble, count := range c.counts {
		count -= c.atZoneStart[nibble]
		samples += count
		sum += count * uint64(nibble)
	}
	c.zones[c.zone] = byte(sum * 127 / (15 * samples))
	c.zone++
	c.zoneEnd = c.zoneEnd * 13 / 10 &^ 31 // whole vectors count fastest
	c.atZoneStart = c.counts
}

func (c *census) closeQuarter() {
	var samples uint64
	for nibble, count := range c.counts {
		samples += count - c.atQuarterStart[nibble]
	}
	for nibble, count := range c.counts {
		c.quarters[16*c.quarter+nibble] = rootLevel(count-c.atQuarterStart[nibble], samples)
	}
	c.quarter++
	c.atQuarterStart = c.counts
}
