package unwrap

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// isGzip checks the magic number, the method and the reserved flags of RFC 1952.
func isGzip(head []byte) bool {
	return len(head) > 3 && bytes.HasPrefix(head, []byte{0x1f, 0x8b, 8}) && head[3] < 1<<5
}

// readGzip streams a compressed tar as one archive, which may so be larger than MaxFileSize.
// Any other content is the one member.
func (a *archive) readGzip() error {
	if err := a.admit(0, 0); err != nil {
		return err
	}
	stream, err := a.openGzip()
	if err != nil {
		return err
	}
	whole := Member{Name: cmp.Or(stream.name, unzippedName(a.name)), Size: -1}
	buffered := bufio.NewReader(stream)
	if head, _ := buffered.Peek(tarBlock); isTar(head) && !posesAsName(head) {
		metered := &meter{session: a.Session, r: buffered}
		hides, err := a.tarMembers(metered)
		tarIsDamaged := errors.Is(err, ErrDamaged) && !errors.Is(metered.err, ErrDamaged)
		if !hides && !tarIsDamaged {
			return err
		}
		// The tar's own bytes are not this file's, so they are judged as one more member.
		whole.Plain = true
		return cmp.Or(a.emitGzipContent(whole), err)
	}
	return a.emitGzipContent(whole)
}

func unzippedName(name string) string {
	name = path.Base(filepath.ToSlash(name))
	if stem, ok := strings.CutSuffix(name, ".tgz"); ok {
		return stem + ".tar"
	}
	return strings.TrimSuffix(name, ".gz")
}

func (a *archive) emitGzipContent(m Member) error {
	if err := a.admit(1, 0); err != nil {
		return err
	}
	m.extract = func(consume Consumer) error {
		err := a.extractGzip(consume)
		a.ownBytes = a.ownBytes || errors.Is(err, ErrDamaged)
		return err
	}
	return a.emit(m)
}

var errLikelyTooLarge = errors.New("on course to pass the size limit")

// extractGzip keeps a bomb from filling memory: content that is on course to pass MaxFileSize is measured first.
func (a *archive) extractGzip(consume Consumer) error {
	const enoughToTell = 32 << 20
	stream, err := a.openGzip()
	if err != nil {
		return err
	}
	metered := &meter{session: a.Session, r: stream}
	err = consume(readerFunc(func(p []byte) (int, error) {
		if metered.count > enoughToTell && float64(metered.count) > MaxFileSize*stream.progress() {
			return 0, errLikelyTooLarge
		}
		return metered.Read(p)
	}))
	if !errors.Is(err, errLikelyTooLarge) {
		return err
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(metered, MaxFileSize+1-metered.count)); err != nil {
		return err
	}
	if metered.count > MaxFileSize {
		return ErrTooLarge
	}
	if stream, err = a.openGzip(); err != nil {
		return err
	}
	return consume(stream)
}

// gzipStream joins the parts of a gzip file and notes what lies outside them.
type gzipStream struct {
	archive  *archive
	file     *io.SectionReader
	buffered *bufio.Reader
	part     *gzip.Reader
	name     string
	err      error
}

func (a *archive) openGzip() (*gzipStream, error) {
	g := &gzipStream{archive: a, file: a.section(0, a.content.size), part: new(gzip.Reader)}
	g.buffered = bufio.NewReaderSize(g.file, int(min(a.content.size, 32<<10)))
	err := g.startPart()
	g.name = g.part.Name
	return g, err
}

func (g *gzipStream) startPart() error {
	if err := g.part.Reset(g.buffered); err != nil {
		return unexpected(err)
	}
	g.part.Multistream(false)
	g.archive.noteSlack(int64(len(g.part.Extra) + len(g.part.Comment)))
	return nil
}

func (g *gzipStream) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && g.err == nil {
		if n, g.err = g.part.Read(p); errors.Is(g.err, io.EOF) {
			g.err = g.nextPart()
		}
	}
	return n, asDamage(g.err)
}

func (g *gzipStream) nextPart() error {
	if head, _ := g.buffered.Peek(4); isGzip(head) {
		return g.startPart()
	}
	padding, err := onlyZeros(g.buffered)
	g.archive.ownBytes = g.archive.ownBytes || !padding
	return cmp.Or(err, io.EOF)
}

// progress is the fraction of the file that has been decoded.
func (g *gzipStream) progress() float64 {
	return float64(position(g.file)-int64(g.buffered.Buffered())) / float64(g.file.Size())
}

func position(r *io.SectionReader) int64 {
	offset, _ := r.Seek(0, io.SeekCurrent) // cannot fail
	return offset
}
