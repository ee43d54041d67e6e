package engine

import (
	"errors"
	"strconv"
	"strings"
)

// A Size is a number of bytes, as people write it. It can be a flag.
type Size int64

// unitLetters names 1024, 1024² and so on.
const unitLetters = "KMG"

func (s Size) String() string {
	unit := "bytes"
	for i := 0; i < len(unitLetters) && s != 0 && s%1024 == 0; i++ {
		s /= 1024
		unit = unitLetters[i:i+1] + "iB"
	}
	return strconv.FormatInt(int64(s), 10) + " " + unit
}

// Set reads a size such as 4096, 100M or 2 GiB. As in clamd.conf, every unit is a power of 1024.
func (s *Size) Set(text string) error {
	digits := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	shift := 0
	if at := strings.IndexAny(digits, unitLetters); at >= 0 && at == len(digits)-1 {
		shift = 10 * (1 + strings.IndexByte(unitLetters, digits[at]))
		digits = digits[:at]
	}
	n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 48-shift)
	if err != nil || n == 0 {
		return errors.New("give a whole, positive size such as 100M or 2GiB")
	}
	*s = Size(n << shift)
	return nil
}

// Type names the value in a command's help.
func (*Size) Type() string { return "SIZE" }
