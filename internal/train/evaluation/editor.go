package evaluation

import (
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

var errEditsNeedFiles = errors.New("edits need the raw files, not plots or a table")

// An editor scans test samples, fold by fold, as they are and edited.
type editor struct {
	study
	threads         int
	malware, benign []result.Prediction
	edited          [][]result.Prediction // for each of edits
}

func newEditor(c study, threads int) *editor {
	return &editor{study: c, threads: threads, edited: make([][]result.Prediction, len(edits))}
}

// addFold tests the model of one fold.
func (e *editor) addFold(ctx context.Context, model *trained.Model, test []int) error {
	scanner, err := scan.New([]judge.Model{model}, scan.Options{Options: describe.Options{Input: input.Bytes, Threads: 1}})
	if err != nil {
		return err
	}
	return e.add(ctx, scanner, test)
}

// add scans the test samples, and then each edit of the malware that was flagged.
func (e *editor) add(ctx context.Context, scanner *scan.Scanner, test []int) error {
	flagged, from := e.addUnedited(ctx, scanner, test)
	scanEdits := func(ctx context.Context, i int) map[int]result.Prediction {
		sample := e.editInputOf(ctx, scanner, i, from)
		byEdit := map[int]result.Prediction{}
		for n, edit := range edits {
			if data := edit.of(sample); data != nil {
				byEdit[n] = scanBytes(ctx, scanner, data)
			}
		}
		return byEdit
	}
	for byEdit := range parallel.Ordered(ctx, e.threads, slices.Values(flagged), scanEdits) {
		for n, p := range byEdit {
			e.edited[n] = append(e.edited[n], p)
		}
	}
	return ctx.Err()
}

// donors lists the benign samples from which edits take their material.
type donors struct {
	cleared []int // by a scan
	signed  []int
}

func (e *editor) addUnedited(ctx context.Context, scanner *scan.Scanner, test []int) (flagged []int, from donors) {
	type scanned struct {
		result.Prediction
		entry    int
		isSigned bool
	}
	scanOne := func(ctx context.Context, i int) scanned {
		data := e.read(ctx, scanner, i)
		return scanned{scanBytes(ctx, scanner, data), i, hasSignature(data)}
	}
	for s := range parallel.Ordered(ctx, e.threads, slices.Values(test), scanOne) {
		if e.Classes[s.entry] != e.Benign {
			e.malware = append(e.malware, s.Prediction)
			if s.Verdict.IsFlagged() {
				flagged = append(flagged, s.entry)
			}
			continue
		}
		e.benign = append(e.benign, s.Prediction)
		if s.Verdict == result.Benign {
			from.cleared = append(from.cleared, s.entry)
		}
		if s.isSigned {
			from.signed = append(from.signed, s.entry)
		}
	}
	return flagged, from
}

func hasSignature(data []byte) bool {
	program := pe.Parse(data)
	if program == nil {
		return false
	}
	signatures, _ := program.Signatures() // a malformed one is no use here
	return len(signatures) > 0
}

// editInputOf draws its choices from the sample's hash, so that they vary between samples and not between runs.
func (e *editor) editInputOf(ctx context.Context, scanner *scan.Scanner, i int, from donors) editInput {
	s := editInput{data: e.read(ctx, scanner, i), random: rand.New(rand.NewChaCha8(e.Entries[i].SHA256))}
	s.program = pe.Parse(s.data)
	if len(from.cleared) > 0 {
		s.benign = e.read(ctx, scanner, from.cleared[s.random.IntN(len(from.cleared))])
		s.host = pe.Parse(s.benign)
	}
	if len(from.signed) > 0 {
		s.signed = pe.Parse(e.read(ctx, scanner, from.signed[s.random.IntN(len(from.signed))]))
	}
	return s
}

// read returns an entry's bytes. A file that has gone counts as empty.
func (e *editor) read(ctx context.Context, scanner *scan.Scanner, i int) []byte {
	data := []byte{}
	reader := describe.Describer{Options: scanner.Options}
	reader.Layout = describe.DefaultLayout() // the model's may read only the start of a file
	_, _ = reader.ReadOne(ctx, e.Entries[i].Item, func(s *source.Sample) error {
		data = append(data, s.Data...)
		return nil
	})
	return data
}

func scanBytes(ctx context.Context, scanner *scan.Scanner, data []byte) result.Prediction {
	r := scanner.Scan(ctx, source.Item{Data: data})
	return result.Prediction{Verdict: r.Verdict, Family: r.Family}
}

func (e *editor) scores() *result.EditScores {
	scores := &result.EditScores{Malware: outcomesOf(e.malware), Benign: outcomesOf(e.benign)}
	for n, edit := range edits {
		scores.Edited = append(scores.Edited, result.EditOutcome{Edit: edit.name, Outcomes: outcomesOf(e.edited[n])})
	}
	return scores
}
