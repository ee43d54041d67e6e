package facts

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	// tlshMinSize is that of TLSH 3.4.4. Later versions also hash files from 50 bytes, to little purpose.
	tlshMinSize = 256
	tlshWindow  = 5
	tlshBuckets = 128
)

// pearson is the permutation of Pearson's hash (1990), which TLSH uses.
var pearson = [256]byte{
	1, 87, 49, 12, 176, 178, 102, 166, 121, 193, 6, 84, 249, 230, 44, 163, 14, 197, 213, 181, 161, 85, 218, 80, 64, 239,
	24, 226, 236, 142, 38, 200, 110, 177, 104, 103, 141, 253, 255, 50, 77, 101, 81, 18, 45, 96, 31, 222, 25, 107, 190, 70,
	86, 237, 240, 34, 72, 242, 20, 214, 244, 227, 149, 235, 97, 234, 57, 22, 60, 250, 82, 175, 208, 5, 127, 199, 111, 62,
	135, 248, 174, 169, 211, 58, 66, 154, 106, 195, 245, 171, 17, 187, 182, 179, 0, 243, 132, 56, 148, 75, 128, 133, 158, 100,
	130, 126, 91, 13, 153, 246, 216, 219, 119, 68, 223, 78, 83, 88, 201, 99, 122, 11, 92, 32, 136, 114, 52, 10, 138, 30,
	48, 183, 156, 35, 61, 26, 143, 74, 251, 94, 129, 162, 63, 152, 170, 7, 115, 167, 241, 206, 3, 150, 55, 59, 151, 220,
	90, 53, 23, 131, 125, 173, 15, 238, 79, 95, 89, 16, 105, 137, 225, 224, 217, 160, 37, 123, 118, 73, 2, 157, 46, 116,
	9, 145, 134, 228, 207, 212, 202, 215, 69, 229, 27, 188, 67, 124, 168, 252, 42, 4, 29, 108, 21, 247, 19, 205, 39, 203,
	233, 40, 186, 147, 198, 192, 155, 33, 164, 191, 98, 204, 165, 180, 117, 76, 140, 36, 210, 172, 41, 54, 159, 8, 185, 232,
	113, 196, 231, 47, 146, 120, 51, 65, 28, 144, 254, 221, 93, 189, 194, 139, 112, 43, 71, 109, 184, 209,
}

// salted holds the first two steps of Pearson's hash, for the checksum and for each of the six triplets.
var salted = func() (tables [7][256]byte) {
	for i, salt := range [...]byte{0, 2, 3, 5, 7, 11, 13} {
		for b := range tables[i] {
			tables[i][b] = pearson[pearson[salt]^byte(b)]
		}
	}
	return tables
}()

// A tlshState counts triplets before the hash's last step, which only renames the buckets.
type tlshState struct {
	counts   [256]uint32
	checksum byte
	// With copies of the tables beside the counts, one register reaches them all.
	pearson [256]byte
	salted  [7][256]byte
}

// mix is Pearson's hash of a triplet with a salt, but for its last step.
func (s *tlshState) mix(salt int, x, y, z uint) uint {
	return uint(s.pearson[uint(s.salted[salt][x])^y]) ^ z
}

// add takes each window that lies wholly in data.
func (s *tlshState) add(data []byte) {
	checksum := s.checksum
	for i := tlshWindow - 1; i < len(data); i++ {
		a, b, c, d, e := uint(data[i]), uint(data[i-1]), uint(data[i-2]), uint(data[i-3]), uint(data[i-4])
		checksum = s.pearson[s.mix(0, a, b, uint(checksum))]
		s.counts[s.mix(1, a, b, c)]++
		s.counts[s.mix(2, a, b, d)]++
		s.counts[s.mix(3, a, c, d)]++
		s.counts[s.mix(4, a, c, e)]++
		s.counts[s.mix(5, a, b, e)]++
		s.counts[s.mix(6, a, d, e)]++
	}
	s.checksum = checksum
}

// tlsh is Trend Micro's locality-sensitive hash (Oliver, Cheng and Chen, 2013), with 128 buckets and one byte of checksum.
// A file that is too short or too uniform has none.
func tlsh(ctx context.Context, data []byte) string {
	if len(data) < tlshMinSize {
		return ""
	}
	s := tlshState{pearson: pearson, salted: salted}
	for at, piece := range pieces(ctx, data) {
		s.add(data[max(at-tlshWindow+1, 0) : at+len(piece)])
	}
	var buckets [256]uint32
	for i, n := range s.counts {
		buckets[pearson[i]] = n
	}
	sorted := slices.Sorted(slices.Values(buckets[:tlshBuckets]))
	quartiles := []uint32{sorted[tlshBuckets/4-1], sorted[tlshBuckets/2-1], sorted[3*tlshBuckets/4-1]}
	if quartiles[1] == 0 { // no more than half of the buckets are in use
		return ""
	}
	var body [tlshBuckets / 4]byte
	for i, n := range buckets[:tlshBuckets] {
		exceeded, _ := slices.BinarySearch(quartiles, n)
		body[len(body)-1-i/4] |= byte(exceeded) << (i % 4 * 2)
	}
	// The product wraps at 32 bits, as the reference's does.
	ratio := func(q uint32) uint32 { return uint32(float32(q*100)/float32(quartiles[2])) % 16 }
	return fmt.Sprintf("T1%02X%02X%X%X%X", bits.RotateLeft8(s.checksum, 4), bits.RotateLeft8(tlshLength(len(data)), 4),
		ratio(quartiles[0]), ratio(quartiles[1]), body)
}

// tlshLength is the size on a logarithmic scale, whose base falls from 1.5 to 1.3 to 1.1.
func tlshLength(size int) byte {
	log := math.Log(float64(float32(size)))
	switch {
	case size <= 656:
		return byte(log / 0.4054651)
	case size <= 3199:
		return byte(log/0.26236426 - 8.72777)
	}
	return byte(log/0.095310180 - 62.5472)
}
