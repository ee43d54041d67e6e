package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/server/conns"
	"github.com/malgrain/malgrain/internal/server/engine"
)

const (
	maxFormFiles = 10_000
	// formSlack is what a form's boundaries, headers and other fields may add to the limit for an upload.
	formSlack = 1 << 20
	// maxFormGap bounds what comes between two files. A part's headers are held in memory outside the budget.
	maxFormGap  = 64 << 10
	maxFileName = 4096
	// maxPasswords bounds the keys that one request has derived for each encrypted file.
	maxPasswords = 32
)

// Upload holds the parameters of every operation that takes files. It is exported because huma reads it.
type Upload struct {
	Name     string `query:"name" default:"upload" maxLength:"4096" doc:"The name, in the answer, of a raw body or of a form of several files. It is never opened."`
	Password string `header:"Archive-Password" doc:"A password to try on archives, percent-encoded. For several, repeat the header or put a comma and a space between them."`
}

var (
	errMalformed = errors.New("the request is malformed or cut off")
	errNoFile    = errors.New(`the form holds no file: send a part that has a file name, or is named "file"`)
	errFormFiles = fmt.Errorf("%w: the limit for a form is %d files", engine.ErrTooLarge, maxFormFiles)
	errFormGap   = fmt.Errorf("%w: the limit for a form's other fields and headers is %s", engine.ErrTooLarge, engine.Size(maxFormGap))
	errEncoding  = errors.New("the only Content-Encoding that is read is gzip, as an archive")
)

// eachFile calls use with each file of the request, as it arrives, and turns any failure into an HTTP error.
func (s *Server) eachFile(ctx context.Context, in Upload, use func(context.Context, *engine.Job, malgrain.Item) error) error {
	x := exchangeOf(ctx)
	err := s.receive(x, in, func(name string, content io.Reader) error {
		item, err := x.job.Receive(name, content)
		if err != nil {
			return asMalformed(err)
		}
		return use(x.request.Context(), x.job, item)
	})
	if err == nil {
		return nil
	}
	x.problem = err.Error()
	return huma.NewError(statusOf(err), x.problem)
}

func (s *Server) receive(x *exchange, in Upload, use func(name string, content io.Reader) error) error {
	header := x.request.Header
	if !slices.Contains([]string{"", "identity", "gzip"}, strings.ToLower(header.Get("Content-Encoding"))) {
		return errEncoding
	}
	passwords, err := passwordsIn(header)
	if err != nil {
		return err
	}
	if err := x.job.TryPasswords(passwords); err != nil {
		return err
	}
	// Any other type is a raw body, as clients label one with whatever their default is.
	if contentType := header.Get("Content-Type"); strings.HasPrefix(strings.ToLower(contentType), "multipart/form-data") {
		_, parameters, err := mime.ParseMediaType(contentType)
		if err != nil {
			return errMalformed
		}
		return readForm(&form{body: x, limits: s.engine.Limits}, x.request.ContentLength, parameters["boundary"], use)
	}
	if err := x.job.Expect(max(x.request.ContentLength, 0)); err != nil {
		return err
	}
	return use(in.Name, x)
}

func passwordsIn(header http.Header) (passwords []string, err error) {
	// Browsers and proxies join repeated headers in just this way.
	for encoded := range strings.SplitSeq(strings.Join(header.Values("Archive-Password"), ", "), ", ") {
		password, err := url.PathUnescape(encoded)
		switch {
		case err != nil: // err would quote part of the password
			return nil, fmt.Errorf("%w: Archive-Password must be percent-encoded", errMalformed)
		case len(passwords) == maxPasswords:
			return nil, fmt.Errorf("%w: the limit is %d passwords", engine.ErrTooLarge, maxPasswords)
		case password != "":
			passwords = append(passwords, password)
		}
	}
	return passwords, nil
}

// A form is the body of a multipart request, under its limits.
type form struct {
	body   io.Reader
	limits engine.Limits
	read   int64
	inFile bool
	gap    int // read since the last file
}

func (f *form) Read(p []byte) (int, error) {
	n, err := f.body.Read(p)
	f.read += int64(n)
	f.gap += n
	if f.inFile {
		f.gap = 0
	} else if f.gap > maxFormGap {
		return 0, errFormGap
	}
	return n, cmp.Or(f.limits.CheckSize(f.read-formSlack), err)
}

// readForm streams the parts. Request.ParseMultipartForm would write large ones to disk.
func readForm(f *form, announced int64, boundary string, use func(name string, content io.Reader) error) error {
	if err := f.limits.CheckSize(announced - formSlack); err != nil {
		return err
	}
	// NextPart takes the body's end for the form's, even amid a part's headers. So the body gets no
	// clean end, only the line break that a closing boundary may lack.
	parts := multipart.NewReader(io.MultiReader(f, strings.NewReader("\r\n"), cutOff{}), boundary)
	for files := 0; ; {
		f.inFile = false
		part, err := parts.NextPart()
		switch {
		case err == io.EOF && files == 0: //nolint:errorlint // a wrapped EOF is a failure, not the end
			return errNoFile
		case err == io.EOF: //nolint:errorlint // as above
			_, err = io.Copy(io.Discard, f)
			return asMalformed(err)
		case err != nil:
			return asMalformed(err)
		case part.FileName() == "" && part.FormName() != "file" && part.FormName() != "":
			continue // a field; a part whose header does not parse has no name, and is scanned
		case files == maxFormFiles:
			return errFormFiles
		}
		files++
		f.inFile = true
		name := cmp.Or(part.FileName(), "file")
		if err := use(name[:min(len(name), maxFileName)], part); err != nil {
			return err
		}
	}
}

type cutOff struct{}

func (cutOff) Read([]byte) (int, error) { return 0, errMalformed }

// asMalformed blames the client for a failure to read that has no other named cause.
// It drops the parser's own words, which quote the upload and would carry it into the log.
func asMalformed(err error) error {
	if err != nil && statusOf(err) == http.StatusInternalServerError {
		return errMalformed
	}
	return err
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, engine.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, conns.ErrTooSlow):
		return http.StatusRequestTimeout
	case errors.Is(err, engine.ErrBusy):
		return http.StatusServiceUnavailable
	case errors.Is(err, errEncoding):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, engine.ErrUnexplained), errors.Is(err, engine.ErrNoSamples):
		return http.StatusUnprocessableEntity
	case errors.Is(err, errMalformed), errors.Is(err, errNoFile), errors.Is(err, errOneFile), errors.Is(err, context.Canceled):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
