package kernel

import "encoding/binary"

// The kernels here work on planes: eight binary images held as one byte a
// pixel, bit k for image k. One vector operation then serves all eight.

// PlaneSlack is how many spare bytes HalvePlanes needs after its rows.
const PlaneSlack = 64

var (
	countLevels = func(*[256]uint64, []byte) int { return 0 }
	classify    = classifyGo
	borders     = bordersGo
	countPlanes = countPlanesGo
	sumPlanes   = sumPlanesGo
	halve       = halveGo
)

// GreyHistogram adds the number of pixels at each level to counts.
// It takes fewer than 2^32 pixels.
func GreyHistogram(counts *[256]uint64, grey []byte) {
	grey = grey[countLevels(counts, grey):]
	if len(grey) >= 1024 {
		// With one table, a run of one level would wait on its own stores.
		var tables [8][256 + 8]uint32 // padded, so that no two lie 4 KiB apart
		for ; len(grey) >= 8; grey = grey[8:] {
			low, high := binary.LittleEndian.Uint32(grey), binary.LittleEndian.Uint32(grey[4:])
			tables[0][byte(low)]++
			tables[1][byte(low>>8)]++
			tables[2][byte(low>>16)]++
			tables[3][low>>24]++
			tables[4][byte(high)]++
			tables[5][byte(high>>8)]++
			tables[6][byte(high>>16)]++
			tables[7][high>>24]++
		}
		for v := range counts {
			counts[v] += uint64(tables[0][v] + tables[1][v] + tables[2][v] + tables[3][v] +
				tables[4][v] + tables[5][v] + tables[6][v] + tables[7][v])
		}
	}
	for _, v := range grey {
		counts[v]++
	}
}

// A Classes table gives the planes that each grey level belongs to.
type Classes struct {
	table [256]byte
	// steps holds each level at which the table changes, as a signed byte, and
	// the bits that flip there. Both are repeated four times, ready to broadcast.
	steps [][2]uint32
}

// Set replaces the table. Classify is fastest if it changes at few levels.
func (c *Classes) Set(table *[256]byte) {
	c.table, c.steps = *table, c.steps[:0]
	var previous byte
	for level, planes := range table {
		if planes != previous {
			c.steps = append(c.steps, [2]uint32{uint32(level^0x80) * 0x01010101, uint32(planes^previous) * 0x01010101})
		}
		previous = planes
	}
}

// Classify looks up each grey pixel's planes.
func (c *Classes) Classify(planes, grey []byte) { classify(planes[:len(grey)], grey, c) }

func classifyGo(planes, grey []byte, c *Classes) {
	planes = planes[:len(grey)]
	for i, v := range grey {
		planes[i] = c.table[v]
	}
}

// PlaneBorders fills dst, whole rows, with the set pixels that have an unset neighbour.
// Pixels left and right of the rows count as set. planes holds a spare byte,
// the row above, the rows themselves, the row below and another spare byte.
func PlaneBorders(dst, planes []byte, width int) {
	planes = planes[:len(dst)+2*width+2]
	borders(dst, planes, width)
	// That took the rows as one long line, which is wrong where they meet.
	above, row, below := planes[1:], planes[1+width:], planes[1+2*width:]
	inward := min(1, width-1)
	for first := 0; first < len(dst); first += width {
		a, b := first, first+inward
		dst[a] = row[a] &^ (above[a] & below[a] & above[b] & row[b] & below[b])
		a, b = first+width-1, first+width-1-inward
		dst[a] = row[a] &^ (above[a] & below[a] & above[b] & row[b] & below[b])
	}
}

func bordersGo(dst, planes []byte, width int) {
	above, row, below := planes, planes[width:], planes[2*width:]
	word := func(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
	i := 0
	for ; i+8 <= len(dst); i += 8 {
		a, r, b := above[i:i+10], row[i:i+10], below[i:i+10]
		inner := word(a) & word(a[1:]) & word(a[2:]) & word(r) & word(r[2:]) & word(b) & word(b[1:]) & word(b[2:])
		binary.LittleEndian.PutUint64(dst[i:], word(r[1:])&^inner)
	}
	for ; i < len(dst); i++ {
		a, r, b := above[i:i+3], row[i:i+3], below[i:i+3]
		dst[i] = r[1] &^ (a[0] & a[1] & a[2] & r[0] & r[2] & b[0] & b[1] & b[2])
	}
}

// CountPlanes adds the number of set pixels in each plane to counts.
func CountPlanes(counts *[8]uint64, planes []byte) { countPlanes(counts, planes) }

// everyByte has the lowest bit of each byte set. Multiplying by it sums the bytes into the top one.
const everyByte = 0x0101010101010101

func countPlanesGo(counts *[8]uint64, planes []byte) {
	for ; len(planes) > 0; planes = planes[min(8, len(planes)):] {
		pixels := leadingWord(planes)
		for k := range counts {
			counts[k] += pixels >> k & everyByte * everyByte >> 56
		}
	}
}

// leadingWord returns the first eight bytes of b, with zeros for any that it lacks.
func leadingWord(b []byte) (word uint64) {
	if len(b) >= 8 {
		return binary.LittleEndian.Uint64(b)
	}
	for i, v := range b {
		word |= uint64(v) << (8 * i)
	}
	return word
}

// SumPlanes is CountPlanes that also adds the set pixels' grey levels to sums.
func SumPlanes(counts, sums *[8]uint64, planes, grey []byte) {
	sumPlanes(counts, sums, planes, grey[:len(planes)])
}

func sumPlanesGo(counts, sums *[8]uint64, planes, grey []byte) {
	const everyPair = 0x0001000100010001
	for i := 0; i < len(planes); i += 8 {
		pixels, levels := leadingWord(planes[i:]), leadingWord(grey[i:])
		for k := range counts {
			set := pixels >> k & everyByte
			chosen := set * 0xff & levels
			counts[k] += set * everyByte >> 56
			sums[k] += (chosen&evenBytes + chosen>>8&evenBytes) * everyPair >> 48
		}
	}
}

// HalvePlanes makes rows rows of (width+1)/2 pixels, each the union of a 2x2 box of planes.
// Both slices need PlaneSlack bytes after their rows, and those of dst are overwritten.
func HalvePlanes(dst, planes []byte, width, rows int) {
	if rows == 0 {
		return
	}
	half := (width + 1) / 2
	halve(dst[:rows*half+PlaneSlack], planes[:2*rows*width+PlaneSlack], width, rows)
	if width%2 == 1 {
		for y := range rows {
			dst[(y+1)*half-1] = planes[(2*y+1)*width-1] | planes[(2*y+2)*width-1]
		}
	}
}

func halveGo(dst, planes []byte, width, rows int) {
	half := (width + 1) / 2
	for y := range rows {
		out, upper, lower := dst[y*half:][:width/2], planes[2*y*width:], planes[(2*y+1)*width:]
		for x := range out {
			pair := binary.LittleEndian.Uint16(upper[2*x:]) | binary.LittleEndian.Uint16(lower[2*x:])
			out[x] = byte(pair | pair>>8)
		}
	}
}
