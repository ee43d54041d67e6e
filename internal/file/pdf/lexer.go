package pdf

import (
	"bytes"
	"slices"
)

// maxNesting bounds the arrays and dictionaries inside one another.
const maxNesting = 64

const (
	regular = iota
	space
	delimiter
)

var classes = [256]byte{
	0: space, '\t': space, '\n': space, '\f': space, '\r': space, ' ': space,
	'(': delimiter, ')': delimiter, '<': delimiter, '>': delimiter, '[': delimiter, ']': delimiter,
	'{': delimiter, '}': delimiter, '/': delimiter, '%': delimiter,
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isHex(c byte) bool   { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func isWholeNumber(token []byte) bool {
	return len(token) > 0 && !slices.ContainsFunc(token, func(c byte) bool { return !isDigit(c) })
}

// A lexer splits PDF's syntax (ISO 32000-1, 7.2 and 7.3) into tokens and values.
type lexer struct {
	data []byte
	at   int
	// notesActive has each dictionary in which an active name stands added to active.
	notesActive bool
	active      []value
	// longestComment is in bytes.
	longestComment int
}

func (l *lexer) skipSpace() {
	for l.at < len(l.data) {
		switch c := l.data[l.at]; {
		case classes[c] == space:
			l.at++
		case c == '%':
			start := l.at
			for l.at < len(l.data) && l.data[l.at] != '\n' && l.data[l.at] != '\r' {
				l.at++
			}
			l.longestComment = max(l.longestComment, l.at-start)
		default:
			return
		}
	}
}

// token returns the next token, which is empty only at the end.
func (l *lexer) token() []byte {
	l.skipSpace()
	data, start := l.data, l.at
	if start == len(data) {
		return nil
	}
	first, end := data[start], start+1
	switch {
	case classes[first] == regular || first == '/':
		for end < len(data) && classes[data[end]] == regular {
			end++
		}
	case first == '(':
		end = endOfString(data, end)
	case (first == '<' || first == '>') && end < len(data) && data[end] == first:
		end++
	case first == '<':
		digits, _, _ := bytes.Cut(data[end:], []byte(">"))
		end = min(end+len(digits)+1, len(data))
	}
	l.at = end
	return data[start:end]
}

func endOfString(data []byte, at int) int {
	for open := 1; open > 0 && at < len(data); at++ {
		switch data[at] {
		case '\\':
			at++
		case '(':
			open++
		case ')':
			open--
		}
	}
	return min(at, len(data))
}

// accept takes a keyword if it comes next.
func (l *lexer) accept(keyword string) bool {
	l.skipSpace()
	found := bytes.HasPrefix(l.data[l.at:], []byte(keyword))
	if found {
		l.at += len(keyword)
	}
	return found
}

// value returns the next value, or nil if there is none or it is malformed.
func (l *lexer) value() value {
	first := l.token()
	start := l.at - len(first)
	switch string(first) {
	case "", "]", ">>":
		return nil
	case "[", "<<":
		l.at = start
		if !l.skipNested() {
			return nil
		}
	default:
		if isDigit(first[0]) {
			l.acceptRestOfReference()
		}
	}
	return l.data[start:l.at]
}

// acceptRestOfReference takes the generation and the R that make a number a reference.
func (l *lexer) acceptRestOfReference() {
	const longest = 256
	ahead := lexer{data: l.data[l.at:min(len(l.data), l.at+longest)]}
	generation := ahead.token()
	if len(generation) > 0 && isDigit(generation[0]) && ahead.accept("R") {
		l.at += ahead.at
	}
}

// skipNested passes an array or a dictionary, and reports whether it is well formed.
func (l *lexer) skipNested() bool {
	var starts [maxNesting]int
	var isActive [maxNesting]bool
	depth := -1
	for {
		token := l.token()
		switch string(token) {
		case "", "endobj":
			return false
		case "[", "<<":
			depth++
			if depth == maxNesting {
				return false
			}
			starts[depth] = l.at - len(token)
			isActive[depth] = false
		case "]", ">>":
			closed := value(l.data[starts[depth]:l.at])
			if closed.isArray() != (token[0] == ']') {
				return false
			}
			if isActive[depth] && closed.isDictionary() && len(l.active) <= maxObjects {
				l.active = append(l.active, closed)
			}
			depth--
			if depth < 0 {
				return true
			}
		default:
			if token[0] == '/' && l.notesActive && isActiveName(token) {
				isActive[depth] = true
			}
		}
	}
}
