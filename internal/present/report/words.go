package report

import "strconv"

// Classes is Count for a noun whose plural is not regular.
func Classes(n int) string {
	if n == 1 {
		return "1 class"
	}
	return strconv.Itoa(n) + " classes"
}
