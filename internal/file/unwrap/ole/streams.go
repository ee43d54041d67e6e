package ole

import (
	"context"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// maxFolders is how many of the storages around a stream are in its path, from the innermost.
const maxFolders = 32

// A Stream is one stream of a compound file.
type Stream struct {
	// Path is the names of its storages and its own, as they are stored, joined by slashes: Macros/VBA/dir.
	Path string
	Size int64

	file   *archive.Archive
	stored archive.StoredFile
}

// Streams lists the streams of the compound file in data, in the order of its directory. One that is in no storage
// is listed as the root's. If the file is damaged, the streams that could be listed come with the error.
func Streams(data []byte) ([]Stream, error) {
	session := &archive.Session{
		Context:            context.Background(),
		IsProgramOrArchive: func([]byte) bool { return false },
		Reserve:            func(int64) (func(), error) { return func() {}, nil },
	}
	c, err := openCompound(&archive.Archive{Session: session, Content: archive.InMemory(data)})
	if err != nil {
		return nil, err
	}
	var streams []Stream
	pathBytes := 0
	for _, e := range c.entries {
		if !e.isStream {
			continue
		}
		path := c.storedPath(e)
		pathBytes += len(path)
		if pathBytes > archive.MaxPathBytes {
			return streams, archive.ErrPathBytes
		}
		streams = append(streams, Stream{Path: path, Size: e.Pieces.Size(), file: c.Archive, stored: e.StoredFile})
	}
	return streams, c.damage
}

func (c *compoundFile) storedPath(e compoundEntry) string {
	path := e.Name
	for depth := 0; e.parent != 0 && depth < maxFolders; depth++ {
		e = c.entries[e.parent]
		path = e.Name + "/" + path
	}
	return path
}

// Bytes returns a copy of the stream. All streams together are no larger than the file.
// If the stream is damaged, the part before the damage comes with the error.
func (s Stream) Bytes() ([]byte, error) {
	data := make([]byte, s.Size)
	n, err := io.ReadFull(s.file.ExtentReader(s.stored.Pieces), data)
	if err != nil {
		return data[:n], err
	}
	return data, s.stored.Err
}
