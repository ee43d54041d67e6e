package clamd

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

// maxCommand bounds a command, with room for the longest path.
const maxCommand = 8 << 10

// A rule says how a command may be sent, after clamd(8).
type rule struct {
	name      string
	takesPath bool
	needsZOrN bool
	inSession bool
	local     bool // only on the Unix socket, as it reads the server's files
}

var rules = []rule{
	{name: "PING", inSession: true},
	{name: "VERSION", inSession: true},
	{name: "VERSIONCOMMANDS", needsZOrN: true, inSession: true},
	{name: "STATS", inSession: true},
	{name: "RELOAD"},
	{name: "INSTREAM", needsZOrN: true, inSession: true},
	{name: "IDSESSION", needsZOrN: true},
	{name: "END", needsZOrN: true, inSession: true},
	{name: "SCAN", takesPath: true, inSession: true, local: true},
	{name: "CONTSCAN", takesPath: true, local: true},
	{name: "MULTISCAN", takesPath: true, local: true},
	{name: "ALLMATCHSCAN", takesPath: true, needsZOrN: true, local: true},
	{name: "FILDES", inSession: true, local: true},
}

// unknownCommand is the rule of whatever matches no other.
var unknownCommand = rule{name: "unknown", inSession: true}

type command struct {
	rule
	path       string
	prefixed   bool
	terminator byte // of its replies
}

// readCommand reads one command. r's buffer must hold maxCommand bytes.
func readCommand(r *bufio.Reader) (command, error) {
	c := command{rule: unknownCommand, terminator: '\n'}
	first, err := r.Peek(1)
	if err != nil {
		return c, err
	}
	c.prefixed = first[0] == 'z' || first[0] == 'n'
	if first[0] == 'z' {
		c.terminator = 0
	}
	line, err := c.readLine(r)
	if errors.Is(err, bufio.ErrBufferFull) {
		return c, nil
	}
	if err != nil {
		return c, noEOF(err)
	}
	if c.terminator == '\n' {
		line = bytes.TrimRight(line, "\r")
	}
	name, path, hasSpace := strings.Cut(string(line), " ")
	for _, r := range rules {
		isWellFormed := !hasSpace
		if r.takesPath {
			isWellFormed = path != ""
		}
		if r.name == name && isWellFormed && (c.prefixed || !r.needsZOrN) {
			c.rule = r
			c.path = path
		}
	}
	return c, nil
}

// readLine returns the command without its prefix and terminator.
func (c command) readLine(r *bufio.Reader) ([]byte, error) {
	if c.prefixed {
		line, err := r.ReadSlice(c.terminator)
		if err != nil {
			return nil, err
		}
		return line[1 : len(line)-1], nil
	}
	// The old style needs no terminator: what came in one packet is the command.
	line, _ := r.Peek(r.Buffered())
	if end := bytes.IndexAny(line, "\n\x00"); end >= 0 {
		line = line[:end]
	}
	_, err := r.Discard(min(len(line)+1, r.Buffered()))
	return line, err
}

// chunks reads what follows INSTREAM: runs of bytes, each after its length, up to an empty one.
type chunks struct {
	r      io.Reader
	expect func(total int64) error // hears how long the stream will be at least
	total  int64
	left   int64 // of the current chunk
}

func (c *chunks) Read(p []byte) (int, error) {
	if c.left == 0 {
		var length [4]byte
		if _, err := io.ReadFull(c.r, length[:]); err != nil {
			return 0, noEOF(err)
		}
		c.left = int64(binary.BigEndian.Uint32(length[:]))
		if c.left == 0 {
			return 0, io.EOF
		}
		c.total += c.left
		if err := c.expect(c.total); err != nil {
			return 0, err
		}
	}
	n, err := c.r.Read(p[:min(int64(len(p)), c.left)])
	c.left -= int64(n)
	return n, noEOF(err)
}

var errCutOff = errors.New("the request was cut off")

// noEOF keeps the end of the connection from passing as the end of what was being read.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	return err
}
