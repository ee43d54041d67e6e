// Package lzma decodes a bare LZMA stream, as packers and installers store it.
//
// They do not say truly, or at all, how much a stream holds, and an installer has thousands of streams.
// So this decoder's window grows with its output and is kept between streams, where ulikunitz/xz allocates
// the whole dictionary for each. The names follow the specification in the LZMA SDK.
package lzma

import (
	"errors"
	"io"
	"math"
)

const (
	states        = 12
	literalStates = 7 // in the states below this, the last symbol was a literal
	posStates     = 16
	literalProbs  = 0x300
	minMatch      = 2
	endMarker     = math.MaxUint32
	firstWindow   = 64 << 10
)

// ErrCorrupt says that the stream is not LZMA.
var ErrCorrupt = errors.New("corrupt LZMA stream")

// Properties are what a stream's container says of it.
type Properties struct {
	LC, LP, PB uint8
	Dictionary int
}

type lengthModel struct {
	choice   [2]prob
	low, mid [posStates][1 << 3]prob
	high     [1 << 8]prob
}

type model struct {
	isMatch, isRep0Long        [states][posStates]prob
	isRep, isG0, isG1, isG2    [states]prob
	slot                       [4][1 << 6]prob
	nearDistance               [115]prob
	align                      [1 << 4]prob
	matchLength, repeatLengths lengthModel
}

// A Reader decodes one stream after another. Call Reset before each.
type Reader struct {
	Properties
	rc       rangeDecoder
	model    model
	literals []prob
	state    uint32
	rep      [4]uint32 // the last distances, less one

	window  []byte // circular, once it is as long as the dictionary
	at      int    // where the next byte goes
	total   int64
	pending int // what is left of the last match
	err     error
}

// Reset starts on a new stream.
func (r *Reader) Reset(source io.Reader, p Properties) {
	r.Properties, r.state, r.rep, r.at, r.total, r.pending = p, 0, [4]uint32{}, 0, 0, 0
	if p.LC > 8 || p.LP > 4 || p.PB > 4 || p.Dictionary < 1 {
		r.err = ErrCorrupt
		return
	}
	r.model, r.window = model{}, r.window[:min(cap(r.window), p.Dictionary)]
	r.literals = append(r.literals[:0], make([]prob, literalProbs<<(p.LC+p.LP))...)
	r.err = r.rc.reset(source)
}

// Buffered returns how many bytes were read from the source but not decoded.
func (r *Reader) Buffered() int { return max(r.rc.end-r.rc.at, 0) }

// Read returns io.EOF at the end marker. A stream without one must not be read past its size.
func (r *Reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.at == r.Dictionary {
		r.at = 0
	} else if r.at == len(r.window) {
		grown := make([]byte, min(max(4*r.at, firstWindow), r.Dictionary))
		copy(grown, r.window)
		r.window = grown
	}
	start := r.at
	r.err = r.decode(min(start+len(p), len(r.window)))
	return copy(p, r.window[start:r.at]), r.err
}

// back returns the position of the byte at the last distance.
func (r *Reader) back(distance uint32) int {
	at := r.at - int(distance) - 1
	if at < 0 {
		at += len(r.window)
	}
	return at
}

// decode fills the window up to end.
func (r *Reader) decode(end int) error {
	rc := &r.rc
	for r.at < end {
		if r.pending > 0 {
			r.copyMatch(end)
			continue
		}
		if rc.end-rc.at < maxSymbolBytes {
			rc.fill()
		}
		posState := uint32(r.total) & (1<<r.PB - 1)
		var literal byte
		if rc.bit(&r.model.isMatch[r.state][posState]) == 0 {
			literal = r.literal()
		} else {
			r.pending = r.match(posState)
		}
		switch {
		case rc.at > rc.end:
			return rc.err
		case r.pending == 0:
			r.window[r.at] = literal
			r.at++
			r.total++
		case r.rep[0] == endMarker:
			return io.EOF
		case int64(r.rep[0]) >= min(r.total, int64(r.Dictionary)):
			return ErrCorrupt
		}
	}
	return nil
}

func (r *Reader) copyMatch(end int) {
	from := r.back(r.rep[0])
	n := min(r.pending, end-r.at, len(r.window)-from)
	to, source := r.window[r.at:r.at+n], r.window[from:from+n]
	if n > int(r.rep[0]) { // it repeats its own output
		for i := range to {
			to[i] = source[i]
		}
	} else {
		copy(to, source)
	}
	r.at, r.total, r.pending = r.at+n, r.total+int64(n), r.pending-n
}

var stateAfterLiteral = [states]uint32{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}

func (r *Reader) literal() byte {
	var previous byte
	if r.total > 0 {
		previous = r.window[r.back(0)]
	}
	context := (uint32(r.total)&(1<<r.LP-1))<<r.LC + uint32(previous)>>(8-r.LC)
	probs := r.literals[context*literalProbs:][:literalProbs]
	afterMatch := r.state >= literalStates
	r.state = stateAfterLiteral[r.state]
	if afterMatch {
		return r.rc.matchedLiteral(probs, uint32(r.window[r.back(r.rep[0])]))
	}
	return byte(r.rc.tree(probs[:0x100]))
}

// match puts a match's distance in rep[0], and returns its length.
func (r *Reader) match(posState uint32) int {
	rc, m, state, rep := &r.rc, &r.model, r.state, &r.rep
	next := func(afterLiteral, afterMatch uint32) uint32 {
		if state < literalStates {
			return afterLiteral
		}
		return afterMatch
	}
	switch {
	case rc.bit(&m.isRep[state]) == 0:
		length := r.length(&m.matchLength, posState)
		r.state, *rep = next(7, 10), [4]uint32{r.distance(length), rep[0], rep[1], rep[2]}
		return length
	case rc.bit(&m.isG0[state]) == 0:
		if rc.bit(&m.isRep0Long[state][posState]) == 0 {
			r.state = next(9, 11)
			return 1
		}
	case rc.bit(&m.isG1[state]) == 0:
		rep[0], rep[1] = rep[1], rep[0]
	case rc.bit(&m.isG2[state]) == 0:
		rep[0], rep[1], rep[2] = rep[2], rep[0], rep[1]
	default:
		*rep = [4]uint32{rep[3], rep[0], rep[1], rep[2]}
	}
	r.state = next(8, 11)
	return r.length(&m.repeatLengths, posState)
}

func (r *Reader) length(m *lengthModel, posState uint32) int {
	switch {
	case r.rc.bit(&m.choice[0]) == 0:
		return minMatch + int(r.rc.tree(m.low[posState][:]))
	case r.rc.bit(&m.choice[1]) == 0:
		return minMatch + 8 + int(r.rc.tree(m.mid[posState][:]))
	}
	return minMatch + 16 + int(r.rc.tree(m.high[:]))
}

func (r *Reader) distance(length int) uint32 {
	const firstFarSlot, alignBits = 14, 4
	slot := r.rc.tree(r.model.slot[min(length-minMatch, 3)][:])
	if slot < 4 {
		return slot
	}
	bits := slot>>1 - 1
	base := (2 | slot&1) << bits
	if slot < firstFarSlot {
		return base + r.rc.reverseTree(r.model.nearDistance[base-slot:][:1<<bits])
	}
	base += r.rc.direct(bits-alignBits) << alignBits
	return base + r.rc.reverseTree(r.model.align[:])
}
