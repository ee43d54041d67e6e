package modelfile

import (
	"fmt"
	"io"
	"os"
	"runtime"
)

// Load opens the model at path. The file stays open until the model is collected, so replacing or removing it does no harm.
func Load(path string) (*Model, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() { // opening a FIFO would wait
		return nil, fmt.Errorf("%s: %w", path, ErrNotAModel)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	var content io.ReaderAt = file
	if runtime.GOOS == "windows" { // there, an open file cannot be replaced
		content, err = reopened(path), file.Close()
	}
	var m *Model
	if err == nil {
		m, err = Open(content, size)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// reopened is a path that is opened for each read.
type reopened string

func (path reopened) ReadAt(p []byte, offset int64) (int, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}
