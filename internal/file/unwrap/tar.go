package unwrap

import (
	"archive/tar"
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
	in := a.input()
	head, _ := in.Peek(tarBlock)
	if !isTar(head) {
		return errTruncated // the file has changed
	}
	a.ownBytes = posesAsName(head)
	gaps, end, err := a.tarMembers(&meter{session: a.Session, r: in})
	for _, gap := range gaps {
		a.noteGap(gap.start, gap.end)
	}
	a.end = end
	return err
}

// tarMembers visits the members of a tar. It returns the overlong headers between them, and how far the tar is sound.
func (a *archive) tarMembers(stream *meter) (gaps []span, end int64, err error) {
	entries := tar.NewReader(stream)
	for refused := false; ; {
		end = stream.count
		header, err := entries.Next()
		// Next also passes the rest of a sparse member that was refused.
		if stream.count-end > maxTarHeaders && !refused {
			gaps = append(gaps, span{end, stream.count})
		}
		switch {
		case errors.Is(err, io.EOF) && stream.err != nil && stream.count-end < tarBlock:
			return gaps, end, errTruncated // no block of zeros ends it
		case errors.Is(err, io.EOF):
			return gaps, stream.count, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return gaps, end, asDamage(err)
		}
		refused = false
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeSymlink, tar.TypeLink, tar.TypeChar, tar.TypeBlock, tar.TypeFifo, tar.TypeXGlobalHeader:
			continue
		}
		if isSparse(header) {
			if refused, err = a.sparseMember(entries, header); err != nil {
				return gaps, end, err
			}
			continue
		}
		if err := a.tarMember(entries, header); err != nil {
			return gaps, end, err
		}
		if header.Size > MaxFileSize && header.Size > MaxExpansion-a.expansion {
			return gaps, end, errExpansion // known now, without the work of skipping that far
		}
		if _, err := io.Copy(io.Discard, entries); err != nil {
			return gaps, end, asDamage(err)
		}
	}
}

// sparseMember counts the holes, which the meter does not see. Package tar tells only their sum with the data.
func (a *archive) sparseMember(content io.Reader, header *tar.Header) (refused bool, err error) {
	if header.Size > MaxFileSize {
		return true, a.tarMember(content, header)
	}
	if a.sparse+header.Size > maxSparse+a.content.size {
		return true, a.tarMember(readerFunc(func([]byte) (int, error) { return 0, errSparse }), &tar.Header{Name: header.Name})
	}
	a.sparse += header.Size
	if err := a.admit(0, header.Size); err != nil {
		return false, err
	}
	return false, a.tarMember(content, header)
}

func (a *archive) tarMember(content io.Reader, header *tar.Header) error {
	if err := a.admit(1, 0); err != nil {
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
