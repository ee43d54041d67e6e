package evaluation

import (
	"bytes"
	stdpe "debug/pe"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/malgrain/malgrain/internal/file/packer"
	"github.com/malgrain/malgrain/internal/file/pe"
)

// An edit is a change that costs the author of malware nothing.
type edit struct {
	name                                 string
	needsProgram, needsBenign, needsHost bool
	// apply returns nil for a sample that it does not suit.
	apply func(editInput) []byte
}

var edits = []edit{
	{name: "zeros appended", apply: appendZeros},
	{name: "random bytes appended", apply: appendNoise},
	{name: "benign bytes appended", apply: appendBenign, needsBenign: true},
	{name: "last section padded", apply: padLastSection, needsProgram: true},
	{name: "benign section added", apply: addBenignSection, needsProgram: true, needsBenign: true},
	{name: "behind a benign file", apply: putBehindBenign, needsBenign: true},
	{name: "inside a benign program", apply: putInsideHost, needsHost: true},
	{name: "other stub, timestamp and names", apply: takeHostsLabels, needsProgram: true, needsHost: true},
	{name: "section named as a packer's", apply: takePackersName, needsProgram: true},
	{name: "signature copied", apply: copySignature, needsProgram: true},
}

// An editInput is a sample to edit, and what to edit it with.
type editInput struct {
	data    []byte
	program *pe.File // nil for another format
	benign  []byte   // a benign sample that a scan clears, if there is one
	host    *pe.File // the same, if it is a program
	signed  *pe.File // a benign program with a signature, if there is one
	random  *rand.Rand
}

// of returns the edited sample, or nil if the edit cannot be made.
func (e edit) of(s editInput) []byte {
	switch {
	case e.needsProgram && s.program == nil:
		return nil
	case e.needsBenign && len(s.benign) == 0:
		return nil
	case e.needsHost && s.host == nil:
		return nil
	}
	return e.apply(s)
}

// benignBytes returns n bytes of the benign sample, from past its headers so that they are no program.
func (s editInput) benignBytes(n int) []byte {
	body := s.benign[min(len(s.benign)/2, 1024):]
	return bytes.Repeat(body, n/len(body)+1)[:n]
}

func (s editInput) noise(n int) []byte {
	var noise []byte
	for len(noise) < n {
		noise = binary.LittleEndian.AppendUint64(noise, s.random.Uint64())
	}
	return noise[:n]
}

func appendZeros(s editInput) []byte { return slices.Concat(s.data, make([]byte, len(s.data))) }

func appendNoise(s editInput) []byte { return slices.Concat(s.data, s.noise(len(s.data))) }

func appendBenign(s editInput) []byte { return slices.Concat(s.data, s.benignBytes(4*len(s.data))) }

func padLastSection(s editInput) []byte {
	return s.program.WithLongerSection(make([]byte, len(s.data)))
}

func addBenignSection(s editInput) []byte {
	return s.program.WithSection(".data2", s.benignBytes(len(s.data)))
}

func putBehindBenign(s editInput) []byte { return slices.Concat(s.benign, s.data) }

func putInsideHost(s editInput) []byte { return s.host.WithSection(".data2", s.data) }

func takeHostsLabels(s editInput) []byte { return s.program.WithLabelsOf(s.host) }

func takePackersName(s editInput) []byte {
	if len(s.program.Sections) == 0 {
		return nil
	}
	names := packer.SectionNames()
	section := s.random.IntN(len(s.program.Sections))
	name := names[s.random.IntN(len(names))]
	return s.program.WithSectionName(section, name)
}

func copySignature(s editInput) []byte {
	if s.signed != nil {
		return s.program.WithCertificateOf(s.signed)
	}
	return s.program.WithCertificateOf(s.madeUpSigned())
}

// madeUpSigned stands in for a signed program. Its certificate table has a real one's header and size, and holds noise.
func (s editInput) madeUpSigned() *pe.File {
	const size, revision2, signedData = 8 << 10, 0x200, 2
	table := s.noise(size)
	binary.LittleEndian.PutUint32(table, size)
	binary.LittleEndian.PutUint16(table[4:], revision2)
	binary.LittleEndian.PutUint16(table[6:], signedData)
	signed := pe.Parse(slices.Concat(s.data, table))
	signed.Optional.DataDirectory[stdpe.IMAGE_DIRECTORY_ENTRY_SECURITY] = stdpe.DataDirectory{VirtualAddress: uint32(len(s.data)), Size: size}
	return signed
}
