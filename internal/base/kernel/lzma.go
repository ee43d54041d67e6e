package kernel

import "math"

// The names follow the specification in the LZMA SDK.
const (
	// MaxLZMASymbol is more bytes of input than one literal or match takes.
	MaxLZMASymbol = 32
	// WindowSlack is how far past a match the window may be overwritten.
	WindowSlack = 32

	states        = 12
	literalStates = 7 // in the states below this, the last symbol was a literal
	posStates     = 16
	literalProbs  = 0x300
	minMatch      = 2
	endMarker     = math.MaxUint32
)

// Where each group of probabilities starts in a model of lengths.
const (
	lengthChoice = 0
	lengthLow    = lengthChoice + 2
	lengthMid    = lengthLow + posStates<<3
	lengthHigh   = lengthMid + posStates<<3
	lengthProbs  = lengthHigh + 1<<8
)

// Where each group starts in the whole model.
const (
	isMatch       = 0
	isRep0Long    = isMatch + states*posStates
	isRep         = isRep0Long + states*posStates
	isRepG0       = isRep + states
	isRepG1       = isRepG0 + states
	isRepG2       = isRepG1 + states
	slots         = isRepG2 + states
	nearDistances = slots + 4<<6
	align         = nearDistances + 115
	matchLengths  = align + 1<<4
	repeatLengths = matchLengths + lengthProbs
	modelProbs    = repeatLengths + lengthProbs
)

// An LZMA is the state of the inner loop of LZMA. Call ResetModel before Run.
type LZMA struct {
	RangeDecoder
	IsLastInput bool // whether In is all that is left

	// Window is circular. Its length is a multiple of 16, so that At has the low bits of the position in the stream.
	// It has WindowSlack more capacity, and once IsWrapped it is at least that much longer than Dictionary.
	Window     []byte
	At, End    int // Run fills Window[At:End]
	Dictionary int
	IsWrapped  bool
	Pending    int // how much of the last match is still to be copied

	lc, lpMask, pbMask uint32
	state              uint32
	rep                [4]uint32 // the last distances, less one
	literals           []Prob
	model              [modelProbs]Prob
}

// ResetModel forgets all but the window. The bits of context are at most 8, 4 and 4.
func (s *LZMA) ResetModel(lc, lp, pb uint8) {
	s.lc, s.lpMask, s.pbMask = uint32(lc), 1<<lp-1, 1<<pb-1
	s.state = 0
	s.rep = [4]uint32{}
	s.Pending = 0
	count := literalProbs << (lc + lp)
	if cap(s.literals) < count {
		s.literals = make([]Prob, count)
	}
	s.literals = s.literals[:count]
	ResetProbs(s.literals)
	ResetProbs(s.model[:])
}

// ResetProbs makes all the probabilities even.
func ResetProbs(probs []Prob) {
	probs[0] = EvenProb
	for done := 1; done < len(probs); done *= 2 {
		copy(probs[done:], probs[:done])
	}
}

// lzmaBulk is the assembly, if any. It decodes symbols away from the end of the input, and may leave a match pending.
var lzmaBulk func(*LZMA)

// Run decodes symbols for as long as it can. After NeedsInput with IsLastInput, it cannot go on.
func (s *LZMA) Run() Stop {
	for {
		switch {
		case s.Pending > 0 && s.rep[0] == endMarker:
			return Ended
		case s.state >= literalStates && !s.reachesLastDistance():
			return Corrupt
		case s.At == s.End:
			return NeedsRoom
		case s.Pending > 0:
			s.copyPending()
			continue
		}
		hasWholeSymbol := len(s.In)-s.Next >= MaxLZMASymbol
		if hasWholeSymbol && lzmaBulk != nil && s.At > 0 {
			lzmaBulk(s)
			continue
		}
		if !hasWholeSymbol && !s.IsLastInput {
			return NeedsInput
		}
		s.symbol()
		if s.Next > len(s.In) {
			return NeedsInput
		}
		if s.Pending == 0 {
			s.At++
		}
	}
}

func (s *LZMA) reachesLastDistance() bool {
	distance := int64(s.rep[0]) + 1
	return distance <= int64(s.Dictionary) && (distance <= int64(s.At) || s.IsWrapped)
}

// back returns the position of the byte that lies distance+1 before the next.
func (s *LZMA) back(distance uint32) int {
	at := s.At - int(distance) - 1
	if at < 0 {
		at += len(s.Window)
	}
	return at
}

func (s *LZMA) copyPending() {
	from := s.back(s.rep[0])
	n := min(s.Pending, s.End-s.At, len(s.Window)-from)
	if from < s.At {
		copyMatch(s.Window[:s.At+n], s.At, s.At-from)
	} else {
		copy(s.Window[s.At:s.At+n], s.Window[from:])
	}
	s.At += n
	s.Pending -= n
}

// symbol writes a literal at At, or makes a match pending.
func (s *LZMA) symbol() {
	posState := uint32(s.At) & s.pbMask
	if s.Bit(&s.model[isMatch+s.state*posStates+posState]) == 0 {
		s.Window[s.At] = s.literal()
	} else {
		s.Pending = s.match(posState)
	}
}

var stateAfterLiteral = [states]uint32{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}

func (s *LZMA) literal() byte {
	var previous byte
	if s.At > 0 || s.IsWrapped {
		previous = s.Window[s.back(0)]
	}
	context := (uint32(s.At)&s.lpMask)<<s.lc + uint32(previous)>>(8-s.lc)
	probs := s.literals[context*literalProbs:][:literalProbs]
	afterMatch := s.state >= literalStates
	s.state = stateAfterLiteral[s.state]
	if afterMatch {
		return s.matchedLiteral(probs, uint32(s.Window[s.back(s.rep[0])]))
	}
	return byte(s.tree(probs[:0x100]))
}

// match puts a match's distance in rep[0], and returns its length.
func (s *LZMA) match(posState uint32) int {
	state, rep := s.state, &s.rep
	next := func(afterLiteral, afterMatch uint32) uint32 {
		if state < literalStates {
			return afterLiteral
		}
		return afterMatch
	}
	switch {
	case s.Bit(&s.model[isRep+state]) == 0:
		length := s.length(s.model[matchLengths:], posState)
		*rep = [4]uint32{s.distance(length), rep[0], rep[1], rep[2]}
		s.state = next(7, 10)
		return length
	case s.Bit(&s.model[isRepG0+state]) == 0:
		if s.Bit(&s.model[isRep0Long+state*posStates+posState]) == 0 {
			s.state = next(9, 11)
			return 1
		}
	case s.Bit(&s.model[isRepG1+state]) == 0:
		rep[0], rep[1] = rep[1], rep[0]
	case s.Bit(&s.model[isRepG2+state]) == 0:
		rep[0], rep[1], rep[2] = rep[2], rep[0], rep[1]
	default:
		*rep = [4]uint32{rep[3], rep[0], rep[1], rep[2]}
	}
	s.state = next(8, 11)
	return s.length(s.model[repeatLengths:], posState)
}

func (s *LZMA) length(probs []Prob, posState uint32) int {
	switch {
	case s.Bit(&probs[lengthChoice]) == 0:
		return minMatch + int(s.tree(probs[lengthLow+posState<<3:][:1<<3]))
	case s.Bit(&probs[lengthChoice+1]) == 0:
		return minMatch + 8 + int(s.tree(probs[lengthMid+posState<<3:][:1<<3]))
	}
	return minMatch + 16 + int(s.tree(probs[lengthHigh:][:1<<8]))
}

func (s *LZMA) distance(length int) uint32 {
	const firstFarSlot, alignBits = 14, 4
	slot := s.tree(s.model[slots+min(length-minMatch, 3)<<6:][:1<<6])
	if slot < 4 {
		return slot
	}
	bits := slot>>1 - 1
	base := (2 | slot&1) << bits
	if slot < firstFarSlot {
		return base + s.reverseTree(s.model[nearDistances+base-slot:][:1<<bits])
	}
	base += s.direct(bits-alignBits) << alignBits
	return base + s.reverseTree(s.model[align:][:1<<alignBits])
}
