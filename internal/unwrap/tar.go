package unwrap

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
)

const (
	tarBlock = 512
	// maxTarHeaders is more than the padding, long names and attributes before a member usually take.
	maxTarHeaders = 16 * tarBlock
)

// isTar goes by the first header's checksum, as the oldest tars have no magic number.
func isTar(head []byte) bool {
	const sumStart, sumEnd = 148, 156
	if len(head) < tarBlock {
		return false
	}
	digits := bytes.Trim(head[sumStart:sumEnd], " \x00")
	if len(digits) == 0 || digits[0] < '0' || digits[0] > '7' {
		return false
	}
	sum := uint64(0)
	for i, b := range head[:tarBlock] {
		if i >= sumStart && i < sumEnd {
			b = ' '
		}
		sum += uint64(b)
	}
	stated, err := strconv.ParseUint(string(digits), 8, 32)
	return err == nil && stated == sum
}

// posesAsName reports whether a tar's first field, the name, is really the start of a program or a script.
func posesAsName(head []byte) bool {
	const nameField, peHeaderPointer = 100, 60
	name := bytes.TrimRight(head[:nameField], "\x00")
	return bytes.HasPrefix(name, []byte("#!")) ||
		(bytes.HasPrefix(name, []byte("MZ")) && len(name) > peHeaderPointer) ||
		bytes.ContainsFunc(name, func(r rune) bool { return r < ' ' })
}

func (a *archive) readTar() error {
	stream := bufio.NewReaderSize(a.section(0, a.content.size), 32<<10)
	head, _ := stream.Peek(tarBlock)
	if !isTar(head) {
		return errTruncated // the file has changed
	}
	a.ownBytes = posesAsName(head)
	hides, err := a.tarMembers(&meter{session: a.Session, r: stream})
	a.ownBytes = a.ownBytes || hides
	return err
}

// tarMembers visits the members of a tar, and reports whether it hides bytes outside them.
func (a *archive) tarMembers(stream *meter) (hides bool, err error) {
	entries := tar.NewReader(stream)
	for {
		before := stream.count
		header, err := entries.Next()
		hides = hides || stream.count-before > maxTarHeaders
		if errors.Is(err, io.EOF) {
			padding, err := onlyZeros(stream)
			return hides || (err == nil && !padding), err
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return hides, asDamage(err)
		}
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeSymlink, tar.TypeLink, tar.TypeChar, tar.TypeBlock, tar.TypeFifo, tar.TypeXGlobalHeader:
			continue
		}
		if err := a.tarMember(entries, header); err != nil {
			return hides, err
		}
		if isSparse(header) {
			continue
		}
		if header.Size > MaxFileSize && header.Size > MaxExpansion-a.expansion {
			return hides, errExpansion // known now, without the work of skipping that far
		}
		if _, err := io.Copy(io.Discard, entries); err != nil {
			return hides, asDamage(err)
		}
	}
}

func (a *archive) tarMember(content io.Reader, header *tar.Header) error {
	holes := int64(0)
	if isSparse(header) && header.Size <= MaxFileSize {
		holes = header.Size // the meter does not see them
	}
	if err := a.admit(1, holes); err != nil {
		return err
	}
	return a.emit(Member{Name: header.Name, Size: header.Size, extract: func(consume Consumer) error {
		return consume(readerFunc(func(p []byte) (int, error) {
			n, err := content.Read(p)
			return n, asDamage(err)
		}))
	}})
}

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse ||
		h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.map"] != ""
}
