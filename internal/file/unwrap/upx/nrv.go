package upx

import "math"

// nrvInput is a stream of whole bytes, between which lie 32-bit words of single bits, each where its first bit is needed.
type nrvInput struct {
	data []byte
	at   int    // past the end of data, once that was too short
	bits uint64 // those not yet used, from the top, and then a one
}

const noBits = 1 << 63

func (in *nrvInput) bit() uint32 {
	if in.bits == noBits {
		in.refill()
	}
	bit := uint32(in.bits >> 63)
	in.bits <<= 1
	return bit
}

func (in *nrvInput) refill() {
	word := uint32(math.MaxUint32) // ones end every number
	if in.at+4 <= len(in.data) {
		word = le.Uint32(in.data[in.at:])
	}
	in.at += 4
	in.bits = uint64(word)<<32 | 1<<31
}

func (in *nrvInput) byte() (b byte) {
	if in.at < len(in.data) {
		b = in.data[in.at]
	}
	in.at++
	return b
}

// gamma reads a number of at least 2, each of whose bits after the first is followed by one that says whether to stop.
func (in *nrvInput) gamma() uint32 {
	for n := uint32(1); ; {
		n = 2*n + in.bit()
		if in.bit() == 1 {
			return n
		}
	}
}

// wideGamma is NRV2D's and NRV2E's gamma for distances, which has two bits for each that says whether to stop.
func (in *nrvInput) wideGamma() uint32 {
	for n := uint32(1); ; n = 2*(n-1) + in.bit() {
		n = 2*n + in.bit()
		if in.bit() == 1 {
			return n
		}
	}
}

// decodeNRV decodes a stream of NRV2B, NRV2D or NRV2E that may hold up to limit bytes.
func decodeNRV(method byte, compressed []byte, limit int) ([]byte, error) {
	const sameDistance = 2
	in := nrvInput{data: compressed, bits: noBits}
	out, at := make([]byte, firstRoom(compressed, limit)), 0
	distance, far := uint32(1), uint32(0x500) // a match from beyond far is one byte longer
	if method == methodNRV2B {
		far = 0xd00
	}
	for in.at <= len(compressed) {
		if in.bit() == 1 {
			if at == len(out) {
				out = grow(out, at+1, limit)
				if at == limit {
					break
				}
			}
			out[at] = in.byte()
			at++
			continue
		}

		var high, first uint32 // first is the first bit of the length
		if method == methodNRV2B {
			high = in.gamma()
		} else {
			high = in.wideGamma()
		}
		var code uint32
		if high != sameDistance {
			code = (high-3)<<8 | uint32(in.byte())
		}
		switch {
		case high == sameDistance:
			first = in.bit()
		case code == math.MaxUint32 && in.at == len(compressed):
			return out[:at], nil
		case method == methodNRV2B:
			distance = code + 1
			first = in.bit()
		default:
			distance = code>>1 + 1
			first = ^code & 1
		}

		length := int64(in.length(method, first))
		if distance > far {
			length++
		}
		if distance == 0 || int64(distance) > int64(at) || length > int64(limit-at) {
			break
		}
		from, end := at-int(distance), at+int(length)
		if end > len(out) {
			out = grow(out, end, limit)
		}
		if length <= 16 && distance >= 16 && at+16 <= len(out) { // most matches, and no call
			*(*[16]byte)(out[at:]) = [16]byte(out[from:])
			at = end
		}
		for at < end {
			at += copy(out[at:end], out[from:at])
		}
	}
	return nil, errStream
}

func (in *nrvInput) length(method byte, first uint32) uint32 {
	if method != methodNRV2E {
		if short := 2*first + in.bit(); short != 0 {
			return short + 1
		}
		return in.gamma() + 3
	}
	if first == 1 {
		return 2 + in.bit()
	}
	if in.bit() == 1 {
		return 4 + in.bit()
	}
	return in.gamma() + 4
}
