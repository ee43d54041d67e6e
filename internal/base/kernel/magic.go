package kernel

// MagicLength is how many leading bytes of a magic number a Magics looks at.
const MagicLength = 3

// Magics finds where any of a few magic numbers may start, in one pass. It is Hyperscan's Teddy: the magic numbers
// share eight buckets, and a position passes if each of its first nibbles is allowed by one and the same bucket.
type Magics struct {
	nibbles [MagicLength][2][16]byte // by position, then lower and upper nibble: a bit for each bucket that allows it
	bytes   [MagicLength][256]byte   // the same for whole bytes
}

var indexMagic = indexMagicGo

// NewMagics gives the first magic number a bucket of its own, so that should be the shortest.
func NewMagics(magics []string) *Magics {
	m := new(Magics)
	for i, magic := range magics {
		bucket := byte(1)
		if i > 0 {
			bucket = 2 << ((i - 1) % 7)
		}
		for at := range MagicLength {
			for b := range 256 {
				if at >= len(magic) || magic[at] == byte(b) {
					m.nibbles[at][0][b&15] |= bucket
					m.nibbles[at][1][b>>4] |= bucket
				}
			}
		}
	}
	for at := range MagicLength {
		for b := range 256 {
			m.bytes[at][b] = m.nibbles[at][0][b&15] & m.nibbles[at][1][b>>4]
		}
	}
	return m
}

// Index returns the first position at which a magic number may start, or -1. The caller checks whether one does.
// Positions with fewer than MagicLength bytes left are not looked at.
func (m *Magics) Index(data []byte) int { return indexMagic(m, data, 0) }

func indexMagicGo(m *Magics, data []byte, from int) int {
	for ; from+4+MagicLength-1 <= len(data); from += 4 {
		d, a, b, c := (*[6]byte)(data[from:from+6]), &m.bytes[0], &m.bytes[1], &m.bytes[2]
		if a[d[0]]&b[d[1]]&c[d[2]]|a[d[1]]&b[d[2]]&c[d[3]]|a[d[2]]&b[d[3]]&c[d[4]]|a[d[3]]&b[d[4]]&c[d[5]] != 0 {
			break
		}
	}
	for i := from; i+MagicLength <= len(data); i++ {
		if m.bytes[0][data[i]]&m.bytes[1][data[i+1]]&m.bytes[2][data[i+2]] != 0 {
			return i
		}
	}
	return -1
}
