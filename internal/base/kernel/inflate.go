package kernel

// A Stop says why a decoder's inner loop returned.
type Stop int

// The reasons to stop. After NeedsInput and NeedsRoom the loop can go on.
const (
	Ended Stop = iota
	NeedsInput
	NeedsRoom
	Corrupt
)

// An Inflation is the state of the inner loop of DEFLATE, which decodes the symbols of one block.
type Inflation struct {
	In  []byte
	Bit int    // the next of In to read
	Out []byte // the history and the output. It grows into its capacity, any of which may be overwritten.

	Pending  int // how much of the last match is still to be copied
	Distance int // of that match

	Lengths   HuffmanTable // of literals, match lengths and the block's end
	Distances HuffmanTable
}

// inflateBulk is the assembly, if any. It decodes the common symbols away from the ends of both buffers,
// and may leave a match pending.
var inflateBulk func(*Inflation)

// Run decodes symbols for as long as it can. It never consumes a part of one.
func (s *Inflation) Run() Stop {
	end := 8 * len(s.In)
	for {
		if s.Pending > 0 {
			if s.Distance > len(s.Out) {
				return Corrupt
			}
			s.copyPending()
			if s.Pending > 0 {
				return NeedsRoom
			}
		}
		if inflateBulk != nil {
			inflateBulk(s)
			if s.Pending > 0 {
				continue
			}
		}
		symbol, input := s.literals()
		next := s.Bit + symbol.Width()
		switch {
		case next > end:
			return NeedsInput
		case symbol&symbolLiteral != 0:
			return NeedsRoom
		case symbol&symbolEnd != 0:
			s.Bit = next
			return Ended
		case symbol.Base() == 0:
			return Corrupt
		}
		length := symbol.Value(input)

		input = BitsAt(s.In, next)
		symbol = s.Distances.Lookup(input)
		next += symbol.Width()
		switch {
		case next > end:
			return NeedsInput
		case symbol.Base() == 0:
			return Corrupt
		}
		s.Bit = next
		s.Pending = length
		s.Distance = symbol.Value(input)
	}
}

// literals decodes a run of literals. It returns the first symbol that it leaves, and the input from there.
func (s *Inflation) literals() (Symbol, uint64) {
	out, bit, end := s.Out, s.Bit, 8*len(s.In)
	for {
		input := BitsAt(s.In, bit)
		for range 2 { // input has enough bits for a literal and then any symbol
			symbol := s.Lengths.Lookup(input)
			if symbol&symbolLiteral == 0 || bit+symbol.Width() > end || len(out) == cap(out) {
				s.Out, s.Bit = s.Out[:len(out)], bit
				return symbol, input
			}
			out = append(out, byte(symbol.Base()))
			input >>= symbol.Width()
			bit += symbol.Width()
		}
	}
}

func (s *Inflation) copyPending() {
	at := len(s.Out)
	length := min(s.Pending, cap(s.Out)-at)
	s.Out = s.Out[:at+length]
	s.Pending -= length
	copyMatch(s.Out, at, s.Distance)
}

// copyMatch fills out from at with what lies distance bytes before. It may overwrite the capacity after out.
func copyMatch(out []byte, at, distance int) {
	const short = 16 // most matches are, and one move of a fixed size is quicker than a call
	from := at - distance
	if len(out)-at <= min(short, distance) && at+short <= cap(out) {
		*(*[short]byte)(out[at : at+short]) = [short]byte(out[from : from+short])
		return
	}
	for at < len(out) { // a match that repeats its own output doubles with each turn
		at += copy(out[at:], out[from:at])
	}
}
