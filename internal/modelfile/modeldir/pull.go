package modeldir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge/ember2024"
)

// Home is the folder in which EMBER2024's authors publish their models.
const Home = "https://huggingface.co/joyce8/EMBER2024-benchmark-models/resolve/main/"

// patience is how long a server may send nothing. Tests lower it.
var patience = 30 * time.Second

// A Pulled is a model that Pull has checked and saved.
type Pulled struct {
	ember2024.Release
	Path string
}

// Pull copies releases into the folder of models. from is a folder or an http or https URL, and holds either
// one release, or all under their own names. It writes nothing, not even the folder, unless it has all that whole.
func Pull(ctx context.Context, releases []ember2024.Release, from string) ([]Pulled, error) {
	dir, err := Folder()
	if err != nil {
		return nil, err
	}
	contents, err := fetch(ctx, releases, from)
	if err != nil {
		return nil, fmt.Errorf("%w; nothing was saved", err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("the folder of models: %w", err)
	}
	var pulled []Pulled
	for _, release := range releases {
		data, ok := contents[release]
		if !ok {
			continue
		}
		path := filepath.Join(dir, release.FileName())
		if err := atomicfile.WriteBytes(path, data); err != nil {
			return pulled, err
		}
		pulled = append(pulled, Pulled{release, path})
	}
	return pulled, nil
}

func fetch(ctx context.Context, releases []ember2024.Release, from string) (map[ember2024.Release][]byte, error) {
	if isFolder(from) {
		return fetchFolder(ctx, releases, from)
	}
	release, data, err := fetchOne(ctx, releases, from)
	if err == nil {
		return map[ember2024.Release][]byte{release: data}, nil
	}
	if isURL(from) && ctx.Err() == nil { // a folder's URL need not end in a slash
		if contents, folderErr := fetchFolder(ctx, releases, from); folderErr == nil {
			return contents, nil
		}
	}
	return nil, err
}

func isFolder(from string) bool {
	if isURL(from) {
		address, err := url.Parse(from)
		return err == nil && strings.HasSuffix(address.Path, "/")
	}
	info, err := os.Stat(from)
	return err == nil && info.IsDir()
}

func fetchFolder(ctx context.Context, releases []ember2024.Release, folder string) (map[ember2024.Release][]byte, error) {
	contents := map[ember2024.Release][]byte{}
	for _, release := range releases {
		from := filepath.Join(folder, release.FileName())
		var err error
		if isURL(folder) {
			from, err = url.JoinPath(folder, release.FileName())
		}
		if err == nil {
			_, contents[release], err = fetchOne(ctx, []ember2024.Release{release}, from)
		}
		if err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// fetchOne reads a file that must be one of releases.
func fetchOne(ctx context.Context, releases []ember2024.Release, from string) (ember2024.Release, []byte, error) {
	read := readFile
	if isURL(from) {
		read = readURL
	}
	longest := slices.MaxFunc(releases, func(a, b ember2024.Release) int { return cmp.Compare(a.Size, b.Size) })
	data, err := read(ctx, from, longest.Size+1)
	if err != nil {
		return longest, nil, fmt.Errorf("%s: %w", Redacted(from), err)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	for _, release := range releases {
		if release.SHA256 == sum {
			return release, data, nil
		}
	}
	if int64(len(data)) > longest.Size {
		return longest, nil, fmt.Errorf("%s: wrong checksum: it is longer than the %d bytes of %s", Redacted(from), longest.Size, longest.FileName())
	}
	return longest, nil, fmt.Errorf("%s: wrong checksum: its %d bytes have the SHA-256 %s, which is not that of the authors' file", Redacted(from), len(data), sum)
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
	u.User = nil
	u.RawQuery = ""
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
	data, err = io.ReadAll(io.TeeReader(io.LimitReader(response.Body, limit), postponer{timer}))
	if err != nil {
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
