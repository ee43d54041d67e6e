package texture

import (
	"math"
	"math/bits"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A boxCounter counts the occupied boxes of every power-of-two size in eight
// binary images, strip by strip. Each level holds one strip of boxes; when it
// fills, it is counted and halved into the next. Boxes start at the top left corner, and the largest covers the picture.
type boxCounter struct {
	levels []boxLevel // levels[i] has boxes of side 2^i
	height int        // rows in a full strip: an even number
}

type boxLevel struct {
	planes      []byte
	width, rows int
	counts      [8]uint64
}

func (c *boxCounter) reset(width, height, stripHeight int) {
	c.height = stripHeight
	c.levels = sized(c.levels, 1+bits.Len(uint(max(width, height)-1)))
	for i := range c.levels {
		c.levels[i] = boxLevel{planes: sized(c.levels[i].planes, width*stripHeight+kernel.PlaneSlack), width: width}
		width = halfUp(width)
	}
}

// pixels is the finest level. The caller fills and counts it, then calls add.
func (c *boxCounter) pixels() *boxLevel { return &c.levels[0] }

// add takes in the strip in pixels, which must be full unless it is the last.
func (c *boxCounter) add(rows int, last bool) {
	c.levels[0].rows = rows
	for i := range c.levels {
		level := &c.levels[i]
		if level.rows < c.height && !last {
			return
		}
		filled := level.rows * level.width
		if i > 0 {
			kernel.CountPlanes(&level.counts, level.planes[:filled])
		}
		if i+1 < len(c.levels) {
			if level.rows%2 == 1 {
				clear(level.planes[filled:][:level.width])
			}
			next, halved := &c.levels[i+1], halfUp(level.rows)
			kernel.HalvePlanes(next.planes[next.rows*next.width:], level.planes, level.width, halved)
			next.rows += halved
		}
		level.rows = 0
	}
}

// dimension returns the least-squares slope of ln(boxes) on ln(1/side) for a plane that is not empty.
func (c *boxCounter) dimension(plane int) float64 {
	if len(c.levels) == 1 {
		return 0
	}
	var covariance, variance float64
	for i := range c.levels {
		x := float64(len(c.levels)-1)/2 - float64(i)
		covariance += x * math.Log(float64(c.levels[i].counts[plane]))
		variance += x * x
	}
	return covariance / (variance * math.Ln2)
}
