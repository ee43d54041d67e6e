package list

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
)

// The EICAR test file is a string of 68 characters, which white space may follow up to a size of 128 bytes.
// It is known here by its hash: the string itself would make other scanners flag malgrain.
const (
	testStringSize  = 68
	testFileMaxSize = 128
	testStringHash  = "275a021bbfb6489e54d471899f7db9d1663fc695ec2fe2a2c4538aabf651fd0f"
	testFileFamily  = "EICAR-Test-File"
)

func isTestFile(data []byte) bool {
	const whiteSpace = " \t\r\n\x1a"
	if len(data) > testFileMaxSize {
		return false
	}
	text := bytes.TrimRight(data, whiteSpace)
	if len(text) != testStringSize {
		return false
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]) == testStringHash
}
