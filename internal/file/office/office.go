// Package office finds what is active in the documents of Microsoft Office and LibreOffice: macros, links and objects.
package office

import (
	"cmp"
	"encoding/binary"
	"errors"
)

// maxFeatures bounds the features of one kind that are listed.
const maxFeatures = 100_000

var (
	errDamaged      = errors.New("it is damaged or cut short")
	errEncrypted    = errors.New("it is encrypted")
	errManyFeatures = errors.New("it has more links or objects than are read")
)

var le = binary.LittleEndian

// A Kind is a kind of Feature.
type Kind int

// The kinds. Each comment says what the feature's Text is.
const (
	Macro        Kind = iota // what sort of macro
	AutoMacro                // the name by which it starts
	DDE                      // the program and its arguments
	Launch                   // the program that a slide starts
	Template                 // its address
	LinkedObject             // the address of an object, a frame or a document, which is loaded and run
	LinkedData               // the address of a picture, a workbook or a query, which is only read
	Hyperlink                // an address, which waits for a click
	Object                   // what is embedded
	AutoObject               // an object that is loaded as the document opens
	kinds
)

// A Feature is one active thing in a document.
type Feature struct {
	Kind Kind
	Text string
}

// Content is what a document, or one part of it, holds.
type Content struct {
	Features []Feature
	// Unread is the first reason why not all of it is understood, or nil.
	Unread error

	counts [kinds]int
	seen   map[Feature]bool
}

func (c *Content) add(kind Kind, text string) {
	feature := Feature{kind, text}
	if c.seen[feature] {
		return
	}
	if c.counts[kind] == maxFeatures {
		c.noteUnread(errManyFeatures)
		return
	}
	if c.seen == nil {
		c.seen = map[Feature]bool{}
	}
	c.seen[feature] = true
	c.counts[kind]++
	c.Features = append(c.Features, feature)
}

func (c *Content) noteUnread(why error) { c.Unread = cmp.Or(c.Unread, why) }

// slice returns length bytes from offset, or as many of them as there are.
func slice(data []byte, offset, length int) []byte {
	if offset < 0 || offset > len(data) || length < 0 {
		return nil
	}
	return data[offset:][:min(length, len(data)-offset)]
}

// u8, u16 and u32 read a field, or give 0 if it is not all there.
func u8(data []byte, offset int) int  { return field(data, offset, 1) }
func u16(data []byte, offset int) int { return field(data, offset, 2) }
func u32(data []byte, offset int) int { return field(data, offset, 4) }

func field(data []byte, offset, size int) int {
	var padded [4]byte
	if copy(padded[:], slice(data, offset, size)) < size {
		return 0
	}
	return int(le.Uint32(padded[:]))
}
