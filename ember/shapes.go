package ember

import (
	"bytes"
	"strings"
)

// The functions here stand for thrember's regular expressions, which would be some fifty times slower.
// Those that take one offset are given that of a separator in the shape.

const walletLength = 26

// The classes of character.
const (
	isDigit = 1 << iota
	isHex
	isWord
	isBase58
	isInURL
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		isDigit:  "0123456789",
		isHex:    "0123456789ABCDEFabcdef",
		isWord:   alphanumeric + "_",
		isBase58: strings.NewReplacer("0", "", "I", "", "O", "", "l", "").Replace(alphanumeric),
		isInURL:  alphanumeric + "-._~:?#[]@!$&'()*+,;=",
	} {
		for _, c := range members {
			table[c] |= class
		}
	}
	return table
}()

var separators = [256]uint8{'.': 1, ':': 1, '-': 1}

// byteAt returns 0 outside data.
func byteAt(data []byte, at int) byte {
	if uint(at) >= uint(len(data)) {
		return 0
	}
	return data[at]
}

func is(class uint8, data []byte, at int) bool { return classes[byteAt(data, at)]&class != 0 }

// wordLength returns the length of the word that runs from an offset in a direction,
// if it has at most limit characters and all are of a class. Otherwise it returns 0.
func wordLength(data []byte, at, direction int, class uint8, limit int) int {
	n := 0
	for n < limit && is(class, data, at+n*direction) {
		n++
	}
	if is(isWord, data, at+n*direction) {
		return 0
	}
	return n
}

func startsWord(data []byte, start, _ int) bool { return !is(isWord, data, start-1) }

func followsPrintable(data []byte, start, _ int) bool {
	return firstPrintable <= byteAt(data, start-1) && byteAt(data, start-1) <= lastPrintable
}

// endsAlphabet reads the alphabet's last "9+/" as a regular expression, as thrember does.
func endsAlphabet(data []byte, _, end int) bool {
	return byteAt(bytes.TrimLeft(data[end:], "9"), 0) == '/'
}

func isDrive(data []byte, colon int) bool {
	return byteAt(data, colon+1) == '/' && byteAt(data, colon-1) == 'C' && !is(isWord, data, colon-2)
}

func isURL(data []byte, colon int) bool {
	if !bytes.HasPrefix(data[colon:], []byte("://")) || !is(isInURL, data, colon+3) {
		return false
	}
	scheme := string(data[colon-wordLength(data, colon-1, -1, isWord, len("https")) : colon])
	return scheme == "http" || scheme == "https" || scheme == "ftp"
}

func isIPv4(data []byte, firstDot int) bool {
	at := firstDot - wordLength(data, firstDot-1, -1, isDigit, 3)
	for i := range 4 {
		n := wordLength(data, at, 1, isDigit, 3)
		if n == 0 || n == 3 && string(data[at:at+n]) > "255" || i < 3 && byteAt(data, at+n) != '.' {
			return false
		}
		at += n + 1
	}
	return true
}

// isIPv6 looks for the least that thrember accepts: a group, two colons and a word; or a word and two groups, each after a colon.
func isIPv6(data []byte, colon int) bool {
	if byteAt(data, colon+1) == ':' {
		return is(isWord, data, colon+2) && wordLength(data, colon-1, -1, isHex, 4) > 0
	}
	n := wordLength(data, colon+1, 1, isHex, 4)
	return n > 0 && is(isWord, data, colon-1) && byteAt(data, colon+1+n) == ':' && wordLength(data, colon+2+n, 1, isHex, 4) > 0
}

func isMAC(data []byte, firstSeparator int) bool {
	at := firstSeparator - 2
	for i := range 6 {
		next := byteAt(data, at+2)
		if !is(isHex, data, at) || !is(isHex, data, at+1) || i < 5 && next != ':' && next != '-' {
			return false
		}
		at += 3
	}
	return !is(isWord, data, firstSeparator-3) && !is(isWord, data, at-1)
}

// holdsWallet reports whether a 1 or a 3 starts walletLength characters of Base58.
func holdsWallet(text []byte) bool {
	for start, sound := 0, 0; start+walletLength <= len(text); start++ { // text[start:sound] is Base58
		if text[start]|2 != '3' {
			continue
		}
		for sound = max(sound, start); classes[text[sound]]&isBase58 != 0; {
			sound++
			if sound == start+walletLength {
				return true
			}
		}
	}
	return false
}
