package source

import "io"

// Head returns up to the first n bytes of a regular file, or none if it cannot be read.
func Head(path string, n int) []byte {
	file, _, err := Open(Item{Path: path})
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, n)
	n, _ = io.ReadFull(file, head)
	return head[:n]
}
