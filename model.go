package malgrain

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
)

// A Model is a trained classifier, with all that it takes to use it. It never changes, and is safe for concurrent use.
type Model struct{ file *modelfile.Model }

// LoadModel reads what a scan needs of a model's file, and the rest when that is needed.
// The file is one that Train made, or EMBER2024's. It runs no code from it. A damaged or newer one gives an error.
func LoadModel(path string) (*Model, error) {
	file, err := modelfile.Load(path)
	if err != nil {
		return nil, fmt.Errorf("load model: %w", err)
	}
	return &Model{file}, nil
}

// ParseModel reads and checks the whole content of a model's file, or what MarshalForScans gave. It keeps that: do not change it afterwards.
func ParseModel(encoded []byte) (*Model, error) {
	file, err := modelfile.Parse(encoded)
	if err != nil {
		return nil, err
	}
	return &Model{file}, nil
}

// Save writes the model to path, atomically.
func (m *Model) Save(path string) error {
	return atomicfile.Write(path, func(file *os.File) error {
		_, err := m.WriteTo(file)
		return err
	})
}

// WriteTo writes the content of the model's file. It fails if any part of that is damaged.
func (m *Model) WriteTo(w io.Writer) (int64, error) { return m.file.WriteTo(w) }

// MarshalBinary returns the content of the model's file.
func (m *Model) MarshalBinary() ([]byte, error) {
	var encoded bytes.Buffer
	_, err := m.WriteTo(&encoded)
	return encoded.Bytes(), err
}

// MarshalForScans is MarshalBinary without the feature rows, which are most of a large model. ParseModel makes
// of it a model with the same hash and results, which can be neither saved nor updated.
func (m *Model) MarshalForScans() ([]byte, error) { return m.file.ScanCopy() }

// Info describes the model.
func (m *Model) Info() ModelInfo { return m.file.Info() }

// Index returns the model's training samples, for finding look-alikes.
func (m *Model) Index() *Index { return &Index{m.file.Index} }

// ExtractOptions returns the options under which an Extractor gives the features that the model takes.
func (m *Model) ExtractOptions(options Options) (ExtractOptions, error) {
	o, err := describe.Options(options).Inheriting(modelfile.Owner, m.file.Index.Method)
	return ExtractOptions{Options: Options(o), Features: m.Info().Features}, err
}
