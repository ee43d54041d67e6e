package mail

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// EMLX is the registry's entry for Apple Mail's files: a line with the mail's length, the mail, and a property list.
var EMLX = archive.Format{Name: "emlx", Is: isEMLX, Read: readEMLX}

var emlxLength = regexp.MustCompile(`^(\d{1,10}) {0,10}\r?\n`)

func isEMLX(head []byte) bool {
	length := emlxLength.Find(head)
	return length != nil && isMail(head[len(length):])
}

// cutEMLX leaves what follows the stated length to the mail, unless it is a property list.
func cutEMLX(data []byte) (mail, properties []byte) {
	match := emlxLength.FindSubmatch(data)
	if match == nil {
		return data, nil
	}
	rest := data[len(match[0]):]
	length, err := strconv.Atoi(string(match[1]))
	if err != nil || length > len(rest) || !archive.HasPrefix(bytes.TrimSpace(rest[length:]), "<?xml") {
		return rest, nil
	}
	return rest[:length], rest[length:]
}

func readEMLX(a *archive.Archive) error {
	data, release, err := a.LoadAll()
	if err != nil {
		return err
	}
	defer release()
	mail, properties := cutEMLX(data)
	m := &mailReader{Archive: a, whole: data}
	if properties != nil {
		m.passOver(properties, maxMailHeader)
	}
	return m.read(trimMailStart(mail))
}
