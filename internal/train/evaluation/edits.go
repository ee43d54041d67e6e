package evaluation

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/result"
)

// EditScores tells what a scan says of the test samples, and then of the malware among them that it found, once that is edited.
type EditScores struct {
	Malware Outcomes      `json:"malware"`
	Benign  Outcomes      `json:"benign"`
	Edited  []EditOutcome `json:"edited"`
}

// An EditOutcome counts only the samples that the edit could be made to.
type EditOutcome struct {
	Edit string `json:"edit"`
	Outcomes
}

// An editInput is a sample to edit, and what to edit it with.
type editInput struct {
	data    []byte
	program *pe.File // nil for another format
	benign  []byte   // a benign sample that a scan does not flag, if there is one
	host    *pe.File // the same, if it is a whole program
	random  *rand.ChaCha8
}

// filler returns n bytes of the benign sample, past its headers so that they are no program.
func (s editInput) filler(n int) []byte {
	body := s.benign[min(len(s.benign)/2, 1024):]
	return bytes.Repeat(body, n/len(body)+1)[:n]
}

func (s editInput) noise() []byte {
	noise := make([]byte, len(s.data))
	_, _ = s.random.Read(noise) // cannot fail
	return noise
}

// edits lists the changes that cost an author nothing. make returns nil for a sample that it does not suit.
var edits = []struct {
	name                                 string
	needsProgram, needsBenign, needsHost bool
	make                                 func(editInput) []byte
}{
	{name: "zeros appended", make: func(s editInput) []byte { return slices.Concat(s.data, make([]byte, len(s.data))) }},
	{name: "random bytes appended", make: func(s editInput) []byte { return slices.Concat(s.data, s.noise()) }},
	{name: "benign bytes appended", needsBenign: true, make: func(s editInput) []byte { return slices.Concat(s.data, s.filler(4*len(s.data))) }},
	{name: "last section padded", needsProgram: true, make: func(s editInput) []byte { return s.program.WithLongerSection(make([]byte, len(s.data))) }},
	{name: "benign section added", needsProgram: true, needsBenign: true, make: func(s editInput) []byte { return s.program.WithSection(".data2", s.filler(len(s.data))) }},
	{name: "behind a benign file", needsBenign: true, make: func(s editInput) []byte { return slices.Concat(s.benign, s.data) }},
	{name: "inside a benign program", needsHost: true, make: func(s editInput) []byte { return s.host.WithSection(".data2", s.data) }},
	{name: "other stub, timestamp and names", needsProgram: true, needsHost: true, make: func(s editInput) []byte { return s.program.WithLabelsOf(s.host) }},
}

var errEditsNeedFiles = errors.New("edits need the raw files, not plots or a table")

// An editor scans test samples, fold by fold, as they are and edited.
type editor struct {
	study
	options         Options
	malware, benign []Prediction
	edited          [][]Prediction // for each of edits
}

func (e *editor) addFold(ctx context.Context, model *trained.Model, test []int) error {
	scanner, err := scan.New([]judge.Model{model}, scan.Options{Options: describe.Options{Input: input.Bytes, Threads: 1}})
	if err != nil {
		return err
	}
	return e.add(ctx, scanner, test)
}

func (e *editor) add(ctx context.Context, scanner *scan.Scanner, test []int) error {
	o := scanner.Options
	predict := func(ctx context.Context, data []byte) Prediction {
		r := scanner.Scan(ctx, source.Item{Data: data})
		return Prediction{Verdict: r.Verdict, Family: r.Family}
	}
	read := func(ctx context.Context, i int) []byte {
		data := []byte{}
		_, _ = (&describe.Describer{Options: o}).ReadOne(ctx, e.Entries[i].Item, func(s *source.Sample) error { // a file that has gone counts as empty
			data = append(data, s.Data...)
			return nil
		})
		return data
	}
	var found, donors []int
	at := 0
	for p := range parallel.Ordered(ctx, e.options.Threads, slices.Values(test), func(ctx context.Context, i int) Prediction { return predict(ctx, read(ctx, i)) }) {
		i := test[at]
		if at++; e.Classes[i] == e.Benign {
			e.benign = append(e.benign, p)
		} else {
			e.malware = append(e.malware, p)
		}
		if e.Classes[i] == e.Benign && p.Verdict == result.Benign {
			donors = append(donors, i)
		} else if e.Classes[i] != e.Benign && p.Verdict == result.Malicious {
			found = append(found, i)
		}
	}
	editOne := func(ctx context.Context, i int) []*Prediction {
		s := editInput{data: read(ctx, i), random: rand.NewChaCha8(e.Entries[i].SHA256)}
		if s.program = pe.Parse(s.data); len(donors) > 0 {
			s.benign = read(ctx, donors[rand.New(s.random).IntN(len(donors))])
			s.host = pe.Parse(s.benign)
		}
		predictions := make([]*Prediction, len(edits))
		for n, edit := range edits {
			if edit.needsProgram && s.program == nil || edit.needsBenign && len(s.benign) == 0 || edit.needsHost && s.host == nil {
				continue
			}
			if data := edit.make(s); data != nil {
				predictions[n] = new(predict(ctx, data))
			}
		}
		return predictions
	}
	for predictions := range parallel.Ordered(ctx, e.options.Threads, slices.Values(found), editOne) {
		for n, p := range predictions {
			if p != nil {
				e.edited[n] = append(e.edited[n], *p)
			}
		}
	}
	return ctx.Err()
}

func (e *editor) scores() *EditScores {
	scores := &EditScores{Malware: outcomesOf(e.malware), Benign: outcomesOf(e.benign)}
	for n, edit := range edits {
		scores.Edited = append(scores.Edited, EditOutcome{edit.name, outcomesOf(e.edited[n])})
	}
	return scores
}
