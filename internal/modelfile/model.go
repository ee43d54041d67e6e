// Package modelfile stores a model as named blocks, of which a scan loads only what it needs.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/base/wire"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/ember2024"
	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/learn"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// The blocks. Those about training samples list them class by class.
const (
	headerBlock     = "header"
	classifierBlock = "classifier"
	signaturesBlock = "signatures"
	cellsBlock      = "cells"
	samplesBlock    = "samples"
	thumbnailsBlock = "thumbnails"
)

// Owner is how messages name a model whose samples or layout are at issue.
const Owner = "the model"

// A Model is a model's file, opened. It never changes.
type Model struct {
	// Model is Trained, or one of EMBER2024's.
	judge.Model
	// Trained is nil for EMBER2024. Index is then empty.
	Trained *trained.Model
	Index   *corpus.Index
	// Thumbnails returns those of the samples in Index, or none. The first call reads them.
	Thumbnails func() ([]describe.Thumbnail, error)

	file *io.SectionReader
	read func(block string) ([]byte, error)
}

type header struct {
	result.ModelInfo
	Rules trained.Rules `json:"rules"`
}

// Open reads what a scan needs of a model's file, which it keeps for the rest.
func Open(file io.ReaderAt, size int64) (*Model, error) {
	m := &Model{file: io.NewSectionReader(file, 0, size)}
	head := make([]byte, max(headSize, 64))
	n, _ := m.file.ReadAt(head, 0) // a file that cannot be read is no model
	if ember.IsModel(head[:n]) {
		return m, m.openEmber()
	}
	if !bytes.HasPrefix(head[:n], []byte(magic)) || size > MaxSize {
		return nil, ErrNotAModel
	}
	var hash []byte
	version := binary.LittleEndian.Uint32(head[len(magic):])
	switch version {
	case 0:
		return nil, errChecksum
	case 1:
		blocks, sum, err := migrateFormat1(m.file)
		if err != nil {
			return nil, err
		}
		m.read = func(name string) ([]byte, error) { return blocks[name], nil }
		hash = sum
	case format:
		blocks, err := openBlocks(m.file)
		if err != nil {
			return nil, err
		}
		m.read = blocks.read
		hash = blocks.hash
	default:
		return nil, fmt.Errorf("the model has format %d, newer than this release's %d, or is damaged: upgrade malgrain", version, format)
	}
	for _, decode := range []func() error{m.decodeHeader, m.decodeClassifier, m.decodeSamples, m.decodeCells} {
		if err := decode(); err != nil {
			return nil, fmt.Errorf("the model cannot be used: %w", err)
		}
	}
	m.Trained.Hash = hex.EncodeToString(hash)
	m.Trained.Format = int(version)
	m.Trained.LookAlike = m.lookAlike
	m.Thumbnails = sync.OnceValues(m.decodeThumbnails)
	return m, nil
}

// openEmber takes a file that EMBER2024's authors publish.
func (m *Model) openEmber() error {
	data := make([]byte, min(m.file.Size(), ember.MaxModelSize+1))
	_, err := io.ReadFull(io.NewSectionReader(m.file, 0, m.file.Size()), data)
	if err != nil {
		return err
	}
	m.Model, err = ember2024.Open(data)
	if err != nil {
		return err
	}
	m.Index = m.emptyIndex()
	return nil
}

func (m *Model) lookAlike(n likeness.Neighbour) (result.LookAlike, error) {
	alike := result.LookAlike{Neighbour: m.Index.Neighbour(n)}
	thumbnails, err := m.Thumbnails()
	if thumbnails != nil && err == nil {
		alike.Thumbnail, _ = thumbnails[n.Index].Picture()
	}
	return alike, err
}

// WriteTo copies the whole file, and fails if any of it is not as its hash says.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(w, hash), io.NewSectionReader(m.file, 0, m.file.Size()))
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != m.Info().Hash {
		err = errChecksum
	}
	return n, err
}

func (m *Model) decodeHeader() error {
	data, err := m.read(headerBlock)
	if err != nil {
		return err
	}
	var h header
	if err := json.Unmarshal(data, &h); err != nil {
		return err
	}
	features, err := describe.ParseFeatures(h.Features)
	if err != nil {
		return fmt.Errorf("a newer release may have made it: %w", err)
	}
	benign := slices.IndexFunc(h.Classes, func(c result.Class) bool { return c.Label == h.Benign })
	h.Pretrained = false // a file cannot claim that
	m.Trained = &trained.Model{ModelInfo: h.ModelInfo, Descriptors: features, Benign: benign, Rules: h.Rules}
	m.Model = m.Trained
	if h.Layout != nil {
		err = h.Layout.Check()
	}
	if !(h.MaxFPR > 0 && h.MaxFPR < 1) {
		err = errors.New("its false positive rate is out of range")
	}
	return errors.Join(err, features.CheckVersions(h.Versions), h.Rules.Policy.Check())
}

func (m *Model) decodeClassifier() error {
	data, err := m.read(classifierBlock)
	if err != nil {
		return err
	}
	var classifier learn.Model
	if err := classifier.UnmarshalBinary(data); err != nil {
		return err
	}
	classes := len(m.Trained.Classes)
	if classifier.Features() != m.Trained.Descriptors.Len() || classifier.Classes() != classes || len(m.Trained.Rules.Radius) != classes {
		return errors.New("its parts do not agree in size")
	}
	m.Trained.Scorer = &classifier
	return nil
}

func (m *Model) emptyIndex() *corpus.Index {
	info := m.Info()
	return &corpus.Index{Origin: corpus.Origin{Name: Owner, Method: describe.MethodOf(info), Features: info.Features, IsModel: true}}
}

func (m *Model) decodeSamples() error {
	signatures, err := m.read(signaturesBlock)
	if err != nil {
		return err
	}
	samples, err := m.read(samplesBlock)
	if err != nil {
		return err
	}
	m.Index = m.emptyIndex()
	m.Index.Samples = make([]corpus.Indexed, 0, len(signatures)/likeness.Size)
	r := wire.NewReader(samples)
	for _, class := range m.Trained.Classes {
		r.Require(class.Label != "" && class.Samples > 0, "a class has no label or no samples")
		for range class.Samples {
			name := r.Text()
			sum := r.Blob()
			if !r.Require(len(sum) == sha256.Size, "a training sample is malformed") {
				return r.Err()
			}
			m.Index.Samples = append(m.Index.Samples, corpus.Indexed{Path: name, Label: class.Label, SHA256: [sha256.Size]byte(sum)})
		}
	}
	count := len(m.Index.Samples)
	if r.Require(len(signatures) == count*likeness.Size, "its classes do not add up") {
		m.Index.Signatures = unsafe.Slice((*likeness.Signature)(signatures), count)
	}
	return r.Close()
}

func (m *Model) decodeCells() error {
	cells, err := m.read(cellsBlock)
	if cells == nil { // as in format 1
		m.Trained.Index = likeness.ExactIndex(m.Index.Signatures)
		return err
	}
	m.Trained.Index, err = likeness.OpenIndex(m.Index.Signatures, cells)
	return err
}

func (m *Model) decodeThumbnails() ([]describe.Thumbnail, error) {
	data, err := m.read(thumbnailsBlock)
	if data == nil {
		return nil, err
	}
	r := wire.NewReader(data)
	thumbnails := make([]describe.Thumbnail, len(m.Index.Samples))
	for i := range thumbnails {
		thumbnails[i] = r.Blob()
	}
	return thumbnails, r.Close()
}
