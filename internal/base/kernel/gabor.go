package kernel

import (
	"math"
	"unsafe"
)

const (
	// TileWidth is how many columns the separable filters take at once: one cache line.
	TileWidth = 16
	// MaxRowFilters is how many filters a RowFilters can hold.
	MaxRowFilters = 6
)

// A TileRow is one row of a tile, which is a tall, narrow part of a picture.
type TileRow = [TileWidth]float32

// Moments holds each column's sum of squares, then its sum of absolute values.
type Moments = [2]TileRow

// A Filter is even or odd about its centre, and has two taps or more. Taps[k] weighs the pixel
// k places after the centre; the one k places before gets the same, negated if Odd.
type Filter struct {
	Taps []float32
	Odd  bool
}

// Radius returns how far the filter reaches.
func (f Filter) Radius() int { return len(f.Taps) - 1 }

// RowFilters are filters that run along rows together, sharing their loads.
type RowFilters struct {
	filters []Filter
	taps    [][MaxRowFilters]float32 // by distance, then filter
	radii   [MaxRowFilters]int
}

// NewRowFilters takes up to MaxRowFilters filters, longest first, all even or all odd.
func NewRowFilters(filters []Filter) *RowFilters {
	r := &RowFilters{filters: filters}
	for i, f := range filters {
		if i == 0 {
			r.taps = make([][MaxRowFilters]float32, len(f.Taps))
		}
		r.radii[i] = f.Radius()
		for k, tap := range f.Taps {
			r.taps[k][i] = tap
		}
	}
	return r
}

var (
	widenRows     = widenRowsGo
	across        = acrossGo
	acrossOctaves = acrossOctavesGo
	down          = downGo
	downMoments   = downMomentsGo
	pairMoments   = pairMomentsGo
)

// WidenRows converts rows rows of width pixels to floats.
func WidenRows(dst []float32, dstStride int, src []byte, srcStride, width, rows int) {
	if rows > 0 {
		widenRows(dst[:(rows-1)*dstStride+width], dstStride, src[:(rows-1)*srcStride+width], srcStride, width, rows)
	}
}

func widenRowsGo(dst []float32, dstStride int, src []byte, srcStride, width, rows int) {
	for y := range rows {
		out := dst[y*dstStride:][:width]
		for x, v := range src[y*srcStride:][:width] {
			out[x] = float32(v)
		}
	}
}

// Across filters rows rows of the tile whose first pixel is src[first].
// Filter i's result starts at dst[i*dstStride].
func (r *RowFilters) Across(dst []TileRow, dstStride int, src []float32, first, srcStride, rows int) {
	if rows > 0 && len(r.filters) > 0 {
		radius := r.radii[0]
		src = src[first-radius : first+(rows-1)*srcStride+TileWidth+radius]
		across(r, dst[:(len(r.filters)-1)*dstStride+rows], dstStride, src, srcStride, rows)
	}
}

// AcrossOctaves is a faster Across for six filters: at each of the wavelengths 10, 5
// and 2.5, with radii 17, 9 and 5, an envelope times the cosine and then the envelope itself.
//
// shifted is a copy of src. No load straddles two cache lines if each row of
// the tile starts a line in src and lies half way along one in shifted.
func (r *RowFilters) AcrossOctaves(dst []TileRow, dstStride int, src, shifted []float32, first, srcStride, rows int) {
	if r.radii != [MaxRowFilters]int{17, 17, 9, 9, 5, 5} {
		panic("kernel: the filters are not the three octaves")
	}
	if rows > 0 {
		from, to := first-r.radii[0], first+(rows-1)*srcStride+TileWidth+r.radii[0]
		acrossOctaves(r, dst[:(MaxRowFilters-1)*dstStride+rows], dstStride, src[from:to], shifted[from:to], srcStride, rows)
	}
}

// acrossOctavesGo sums the envelope's terms by the size of their cosine, so that both filters share them.
func acrossOctavesGo(r *RowFilters, dst []TileRow, dstStride int, src, _ []float32, srcStride, rows int) {
	const cos36, cos72 = 0.8090169943749475, 0.30901699437494745
	long, middle, short := (*[18]float32)(r.filters[1].Taps), (*[10]float32)(r.filters[3].Taps), (*[6]float32)(r.filters[5].Taps)
	for y := range rows {
		row := (*[TileWidth + 2*17]float32)(src[y*srcStride:])
		var out [MaxRowFilters]TileRow
		for x := range TileWidth {
			s := (*[2*17 + 1]float32)(row[x:])
			p0, p1, p2, p3, p4, p5 := s[17], s[16]+s[18], s[15]+s[19], s[14]+s[20], s[13]+s[21], s[12]+s[22]
			a, b, c := short[0]*p0+short[5]*p5, short[2]*p2+short[3]*p3, short[1]*p1+short[4]*p4
			out[4][x], out[5][x] = a+cos72*b-cos36*c, a+b+c

			p6, p7, p8, p9 := s[11]+s[23], s[10]+s[24], s[9]+s[25], s[8]+s[26]
			a = middle[0]*p0 + middle[5]*p5
			b = middle[1]*p1 + middle[4]*p4 + middle[6]*p6 + middle[9]*p9
			c = middle[2]*p2 + middle[3]*p3 + middle[7]*p7 + middle[8]*p8
			out[2][x], out[3][x] = a+cos72*b-cos36*c, a+b+c

			a, minusA := long[0]*p0+long[10]*(s[7]+s[27]), long[5]*p5+long[15]*(s[2]+s[32])
			b = long[2]*p2 + long[8]*p8 + long[12]*(s[5]+s[29])
			minusB := long[3]*p3 + long[7]*p7 + long[13]*(s[4]+s[30]) + long[17]*(s[0]+s[34])
			c = long[1]*p1 + long[9]*p9 + long[11]*(s[6]+s[28])
			minusC := long[4]*p4 + long[6]*p6 + long[14]*(s[3]+s[31]) + long[16]*(s[1]+s[33])
			out[0][x], out[1][x] = (a-minusA)+cos72*(b-minusB)+cos36*(c-minusC), (a+minusA)+(b+minusB)+(c+minusC)
		}
		for i := range out {
			dst[i*dstStride+y] = out[i]
		}
	}
}

func acrossGo(r *RowFilters, dst []TileRow, dstStride int, src []float32, srcStride, rows int) {
	for i, f := range r.filters {
		f.apply(dst[i*dstStride:][:rows], src, r.radii[0], 1, srcStride)
	}
}

// apply filters the rows that start at src[first], stride apart. A pixel's neighbours are step apart.
func (f Filter) apply(dst []TileRow, src []float32, first, step, stride int) {
	const half = TileWidth / 2 // a whole row of sums would not fit the registers
	for at := range 2 * len(dst) {
		after := first + at/2*stride + at%2*half
		before, p, w := after, (*[half]float32)(src[after:after+half]), f.Taps[0]
		s0, s1, s2, s3, s4, s5, s6, s7 := w*p[0], w*p[1], w*p[2], w*p[3], w*p[4], w*p[5], w*p[6], w*p[7]
		for _, w := range f.Taps[1:] {
			after, before = after+step, before-step
			p, q := (*[half]float32)(src[after:after+half]), (*[half]float32)(src[before:before+half])
			if f.Odd {
				s0, s1, s2, s3 = s0+w*(p[0]-q[0]), s1+w*(p[1]-q[1]), s2+w*(p[2]-q[2]), s3+w*(p[3]-q[3])
				s4, s5, s6, s7 = s4+w*(p[4]-q[4]), s5+w*(p[5]-q[5]), s6+w*(p[6]-q[6]), s7+w*(p[7]-q[7])
			} else {
				s0, s1, s2, s3 = s0+w*(p[0]+q[0]), s1+w*(p[1]+q[1]), s2+w*(p[2]+q[2]), s3+w*(p[3]+q[3])
				s4, s5, s6, s7 = s4+w*(p[4]+q[4]), s5+w*(p[5]+q[5]), s6+w*(p[6]+q[6]), s7+w*(p[7]+q[7])
			}
		}
		out := (*[half]float32)(dst[at/2][at%2*half:])
		out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = s0, s1, s2, s3, s4, s5, s6, s7
	}
}

// Down filters a tile's columns. src has Radius more rows than dst at each end.
func (f Filter) Down(dst, src []TileRow) { down(f, dst, src[:len(dst)+2*f.Radius()]) }

func downGo(f Filter, dst, src []TileRow) {
	pixels := unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(src))), len(src)*TileWidth)
	f.apply(dst, pixels, f.Radius()*TileWidth, TileWidth, TileWidth)
}

// DownMoments adds to m the moments of what Down makes of src, for an even filter.
func (f Filter) DownMoments(m *Moments, src []TileRow) { downMoments(f, m, src) }

func downMomentsGo(f Filter, m *Moments, src []TileRow) {
	var block [16]TileRow
	for y, rows := 0, len(src)-2*f.Radius(); y < rows; y += len(block) {
		response := block[:min(len(block), rows-y)]
		downGo(f, response, src[y:])
		for i := range response {
			for x, v := range &response[i] {
				addMoments(m, x, v)
			}
		}
	}
}

func addMoments(m *Moments, x int, v float32) {
	m[0][x] += v * v
	m[1][x] += math.Float32frombits(math.Float32bits(v) &^ (1 << 31))
}

// PairMoments adds the moments of a-b to m[0], and those of a+b to m[1].
func PairMoments(m *[2]Moments, a, b []TileRow) {
	if len(a) > 0 {
		pairMoments(m, a, b[:len(a)])
	}
}

func pairMomentsGo(m *[2]Moments, a, b []TileRow) {
	for y := range a {
		for x := range TileWidth {
			addMoments(&m[0], x, a[y][x]-b[y][x])
			addMoments(&m[1], x, a[y][x]+b[y][x])
		}
	}
}
