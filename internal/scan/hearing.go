package scan

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// A hearing is what the judges said of a file's own bytes. It outlives those bytes, and waits for the members' results.
type hearing struct {
	judge.Case
	// ofModels holds each model's opinion, in their order, if they were asked.
	ofModels []judge.Opinion
	// failure is the first error in reading or judging the file.
	failure   error
	warnings  []string // those of Caveat
	md5, sha1 string
}

// newFile verifies a program's signature, once for all judges.
func (s *Scanner) newFile(sample *source.Sample) *judge.File {
	file := &judge.File{Sample: sample}
	if s.Options.Input != input.Bytes || sample.Type != result.PE {
		return file
	}
	signature, publisher := facts.Verify(sample.Data)
	file.Signature = signature
	if publisher != nil {
		file.Publisher = publisher.Name
	}
	return file
}

// hear asks the judges about a file.
func (s *Scanner) hear(ctx context.Context, file *judge.File) *hearing {
	h := &hearing{Case: judge.Case{IsContainer: file.IsContainer(), IsFragment: file.Partial}}
	h.Caveat, h.warnings = describe.CaveatOf(file.Sample)
	if file.Err != nil {
		h.fail(file.Err)
	}
	if !file.HasHash() && !file.HasBytesToJudge() {
		return h
	}
	for _, j := range s.builtIn {
		opinion := h.ask(ctx, j, j.Name(), file)
		if opinion.Reason.IsListed() { // it decides alone, so the others' time is saved
			return h
		}
	}
	if !file.HasBytesToJudge() {
		return h
	}
	for _, m := range s.models {
		h.ofModels = append(h.ofModels, h.ask(ctx, m, m.name, file))
	}
	if len(h.Opinions) == 0 {
		h.Opinions = append(h.Opinions, uncovered(file))
	}
	return h
}

func uncovered(file *judge.File) judge.Opinion {
	return judge.Opinion{Reason: judge.Uncovered, Detail: string(file.Type)}
}

// ask adds one judge's opinion to the case, and returns it.
func (h *hearing) ask(ctx context.Context, j judge.Judge, name string, file *judge.File) judge.Opinion {
	if !j.Covers(file.Type) {
		return uncovered(file)
	}
	opinion, err := judgeSafely(ctx, j, file)
	if err != nil {
		h.fail(err)
		return judge.Failure(err)
	}
	opinion.Judge = name
	if opinion.Reason != judge.NothingFound { // an archive may have 100,000 hearings
		h.Opinions = append(h.Opinions, opinion)
	}
	return opinion
}

func judgeSafely(ctx context.Context, j judge.Judge, file *judge.File) (_ judge.Opinion, err error) {
	defer describe.Catch(&err)
	return j.Judge(ctx, file)
}

func (h *hearing) fail(err error) {
	if h.failure == nil {
		h.failure = err
		h.Opinions = append(h.Opinions, judge.Failure(err))
	}
}

// addHashes computes those by which other tools know a file. They would double the time of a scan, so only flagged files get them.
func (h *hearing) addHashes(file *judge.File) {
	if !file.IsWhole() {
		return
	}
	md5Sum := md5.Sum(file.Data)
	sha1Sum := sha1.Sum(file.Data)
	h.md5 = hex.EncodeToString(md5Sum[:])
	h.sha1 = hex.EncodeToString(sha1Sum[:])
}
