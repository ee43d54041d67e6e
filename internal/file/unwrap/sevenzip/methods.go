package sevenzip

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"

	"github.com/stangelandcl/ppmd"

	"github.com/malgrain/malgrain/internal/base/inflate"
	"github.com/malgrain/malgrain/internal/base/lzma"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Method IDs, from 7-Zip's DOC/Methods.txt.
const (
	coderCopy      = "\x00"
	coderDelta     = "\x03"
	coderLZMA      = "\x03\x01\x01"
	coderX86       = "\x03\x03\x01\x03"
	coderBCJ2      = "\x03\x03\x01\x1b"
	coderPowerPC   = "\x03\x03\x02\x05"
	coderARM       = "\x03\x03\x05\x01"
	coderSPARC     = "\x03\x03\x08\x05"
	coderPPMd      = "\x03\x04\x01"
	coderDeflate   = "\x04\x01\x08"
	coderDeflate64 = "\x04\x01\x09"
	coderBzip2     = "\x04\x02\x02"
	coderAES       = "\x06\xf1\x07\x01"
	coderARM64     = "\x0a"
	coderLZMA2     = "\x21"
)

// A method is what a coder does.
type method struct {
	inputs     int
	properties int  // how many bytes it needs
	marksEnd   bool // whether its input says where the output ends
	open       opener
}

type opener func(k coder, in []*bufio.Reader) (io.Reader, error)

var methods = map[string]method{
	coderCopy:      {inputs: 1, open: openCopy},
	coderLZMA:      {inputs: 1, properties: 5, open: openLZMA},
	coderLZMA2:     {inputs: 1, properties: 1, marksEnd: true, open: openLZMA2},
	coderPPMd:      {inputs: 1, properties: 5, open: openPPMd},
	coderDeflate:   {inputs: 1, marksEnd: true, open: inflater(inflate.Deflate)},
	coderDeflate64: {inputs: 1, marksEnd: true, open: inflater(inflate.Deflate64)},
	coderBzip2:     {inputs: 1, marksEnd: true, open: openBzip2},
	coderAES:       {inputs: 1, open: openAES},
	coderBCJ2:      {inputs: 4, open: openBCJ2},
	coderDelta:     {inputs: 1, properties: 1, open: openDelta},
	coderX86:       {inputs: 1, open: unfilterer(lzma.X86)},
	coderARM:       {inputs: 1, open: unfilterer(lzma.ARM)},
	coderARM64:     {inputs: 1, open: unfilterer(lzma.ARM64)},
	coderPowerPC:   {inputs: 1, open: unfilterer(lzma.PowerPC)},
	coderSPARC:     {inputs: 1, open: unfilterer(lzma.SPARC)},
}

// memory checks the coder, and returns the size of its dictionary. All else takes a few megabytes at most.
func (k coder) memory() (int64, error) {
	m, isKnown := methods[k.method]
	switch {
	case !isKnown:
		return 0, fmt.Errorf("%w: 7z method %X", archive.ErrUnsupported, k.method)
	case k.inputs != m.inputs || len(k.properties) < m.properties:
		return 0, errBadHeader
	}
	return k.dictionary()
}

func (k coder) dictionary() (int64, error) {
	switch k.method {
	case coderLZMA:
		return archive.NeededDictionary(int64(le.Uint32(k.properties[1:])), k.size)
	case coderLZMA2:
		return archive.NeededDictionary(lzma.Dictionary2(k.properties[0]), k.size)
	case coderPPMd: // its model depends on the size
		return archive.NeededDictionary(int64(le.Uint32(k.properties[1:])), archive.MaxDictionary)
	}
	return 0, nil
}

func openCopy(_ coder, in []*bufio.Reader) (io.Reader, error) { return in[0], nil }

func openBzip2(_ coder, in []*bufio.Reader) (io.Reader, error) { return bzip2.NewReader(in[0]), nil }

func openBCJ2(_ coder, in []*bufio.Reader) (io.Reader, error) {
	return lzma.BCJ2(in[0], in[1], in[2], in[3]), nil
}

func openLZMA(k coder, in []*bufio.Reader) (io.Reader, error) {
	dictionary, err := k.dictionary()
	r := new(lzma.Reader)
	r.Reset(in[0], lzma.NewProperties(k.properties[0], int(dictionary)))
	return r, err
}

func openLZMA2(k coder, in []*bufio.Reader) (io.Reader, error) {
	dictionary, err := k.dictionary()
	r := new(lzma.Reader)
	r.Reset2(in[0], int(dictionary))
	return r, err
}

func openPPMd(k coder, in []*bufio.Reader) (io.Reader, error) {
	order, memory := k.properties[0], le.Uint32(k.properties[1:])
	r, err := ppmd.NewH7zReader(in[0], int(order), int(memory), int(k.size))
	return &r, err
}

func inflater(format inflate.Format) opener {
	return func(_ coder, in []*bufio.Reader) (io.Reader, error) {
		r := new(inflate.Reader)
		r.Reset(in[0], format)
		return r, nil
	}
}

func openDelta(k coder, in []*bufio.Reader) (io.Reader, error) {
	return lzma.Unfiltered(io.LimitReader(in[0], k.size), lzma.Delta(1+int(k.properties[0]))), nil
}

func unfilterer(newFilter func() lzma.Filter) opener {
	return func(k coder, in []*bufio.Reader) (io.Reader, error) {
		return lzma.Unfiltered(io.LimitReader(in[0], k.size), newFilter()), nil
	}
}
