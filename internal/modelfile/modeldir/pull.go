package modeldir

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/file/source"
)

// A Download is a model that others publish, pinned to one file.
type Download struct {
	Name, File, URL string
	Size            int64
	SHA256          string
	Credit, Licence string
}

// EMBER2024 is the authors' model for PE files.
var EMBER2024 = Download{
	Name:    "ember2024",
	File:    "EMBER2024_PE.model",
	URL:     "https://huggingface.co/joyce8/EMBER2024-benchmark-models/resolve/main/EMBER2024_PE.model",
	Size:    3756042,
	SHA256:  "4252027863492ac138785c8c18576f43dad77d00faddc14e8c0072e8db419f99",
	Credit:  "EMBER2024, by Joyce et al. (KDD 2025), https://github.com/FutureComputing4AI/EMBER2024",
	Licence: "Apache-2.0, https://www.apache.org/licenses/LICENSE-2.0",
}

// patience is how long a server may send nothing. Tests lower it.
var patience = 30 * time.Second

// Pull copies the model into the folder from an http or https URL, or a file, and returns its new path.
// It writes nothing, not even the folder, unless it has the whole of the pinned file.
func (d Download) Pull(ctx context.Context, from string) (path string, err error) {
	dir, err := Folder()
	if err != nil {
		return "", err
	}
	read := readFile
	if isURL(from) {
		read = readURL
	}
	data, err := read(ctx, from, d.Size+1)
	if err == nil {
		err = d.check(data)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w; nothing was saved", Redacted(from), err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", fmt.Errorf("the folder of models: %w", err)
	}
	path = filepath.Join(dir, d.File)
	return path, atomicfile.WriteBytes(path, data)
}

func (d Download) check(data []byte) error {
	switch sum := fmt.Sprintf("%x", sha256.Sum256(data)); {
	case sum == d.SHA256:
		return nil
	case int64(len(data)) > d.Size:
		return fmt.Errorf("wrong checksum: it is longer than the %d bytes of %s, whose SHA-256 is %s", d.Size, d.File, d.SHA256)
	default:
		return fmt.Errorf("wrong checksum: its %d bytes have the SHA-256 %s, but the %d of %s have %s", len(data), sum, d.Size, d.File, d.SHA256)
	}
}

func isURL(from string) bool {
	from = strings.ToLower(from)
	return strings.HasPrefix(from, "http://") || strings.HasPrefix(from, "https://")
}

// Redacted returns a source as it may be shown: a URL loses its user, password and query, which can be secrets.
func Redacted(from string) string {
	if !isURL(from) {
		return from
	}
	u, err := url.Parse(from)
	if err != nil {
		return "the URL"
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}

func readFile(ctx context.Context, path string, limit int64) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		content, stop := source.Interruptible(ctx, file)
		defer stop()
		data, err = io.ReadAll(io.LimitReader(content, limit))
	}
	if e, ok := errors.AsType[*os.PathError](err); ok {
		err = e.Err
	}
	return data, err
}

func readURL(ctx context.Context, address string, limit int64) (data []byte, err error) {
	defer func() {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err // without the address, which may hold a secret
		}
	}()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", patience)) })
	defer timer.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	if data, err = io.ReadAll(io.TeeReader(io.LimitReader(response.Body, limit), postponer{timer})); err != nil {
		return nil, fmt.Errorf("the download broke off after %d bytes: %w", len(data), err)
	}
	return data, nil
}

// A postponer restarts its timer whenever bytes arrive.
type postponer struct{ *time.Timer }

func (p postponer) Write(data []byte) (int, error) {
	p.Reset(patience)
	return len(data), nil
}
