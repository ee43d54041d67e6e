package scan

import (
	"cmp"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/structure"
	"github.com/malgrain/malgrain/result"
)

// resultOf writes down a decision on a file.
func (s *Scanner) resultOf(sample *source.Sample, h *hearing, d judge.Decision) result.Result {
	r := result.Result{Path: sample.Path, Size: sample.Size, Input: s.Options.Input, Model: s.Hash}
	if sample.HasHash() {
		r.SHA256 = hex.EncodeToString(sample.SHA256[:])
	}
	if r.Input == input.Bytes {
		r.Type = sample.Type
	}
	for i, opinion := range h.ofModels {
		r.Opinions = append(r.Opinions, result.Opinion{
			Model:    s.models[i].info.Hash,
			Verdict:  cmp.Or(opinion.Verdict, result.Unknown),
			Score:    opinion.PlainScore,
			Family:   opinion.Family,
			Abstains: opinion.Abstains(),
		})
	}
	r.Warnings = h.warnings
	for _, opinion := range h.Opinions {
		r.Findings = append(r.Findings, opinion.Findings...)
		for _, warning := range opinion.Warnings {
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
	addDecision(&r, d, h.Members)
	if r.Verdict.IsFlagged() {
		r.MD5 = h.md5
		r.SHA1 = h.sha1
	}
	if h.failure != nil && !d.Reason.IsListed() {
		addFailure(&r, h.failure, sample.Format)
	}
	return r
}

// Gather returns one result for several of the same scanner's, as if they were the members of an archive named path.
func Gather(path string, members []result.Result) result.Result {
	r := result.Result{Path: path}
	for _, member := range members {
		r.Size += member.Size
		r.Input = member.Input
		r.Model = member.Model
	}
	addDecision(&r, judge.Combine(judge.Case{IsContainer: true, Members: members}), members)
	return r
}

func addDecision(r *result.Result, d judge.Decision, members []result.Result) {
	r.Verdict = d.Verdict
	r.Family = d.Family
	r.Judge = d.Judge
	r.Reason = d.Words()
	r.MalwareProbability = d.Score
	r.Candidates = d.Candidates
	r.Allowed = d.Reason.IsListed() && d.Verdict == result.Benign
	r.Denied = d.Reason.IsListed() && d.Verdict == result.Malicious
	if r.Allowed {
		return
	}
	r.Members = members
	for _, member := range members {
		addNewFindings(r, member.Findings)
	}
	slices.SortStableFunc(r.Findings, func(a, b result.Finding) int { return structure.Rank(a.Name) - structure.Rank(b.Name) })
	if d.Member == nil {
		return
	}
	r.DecidedBy = cmp.Or(d.Member.DecidedBy, d.Member.Path)
	if d.Member.DecidedBy == "" {
		r.Reason = d.Member.Path + ": " + r.Reason
	}
	r.Cause = d.Member.Cause
	r.Format = d.Member.Format
	if r.Opinions == nil {
		r.Opinions = d.Member.Opinions
	}
}

// addNewFindings adds those of names that r lacks, so that a container's findings do not grow with its members.
func addNewFindings(r *result.Result, findings []result.Finding) {
	for _, finding := range findings {
		hasName := func(f result.Finding) bool { return f.Name == finding.Name }
		if !slices.ContainsFunc(r.Findings, hasName) {
			r.Findings = append(r.Findings, finding)
		}
	}
}

// addFailure records that the file was not scanned in full, even where a graver verdict hides that.
func addFailure(r *result.Result, failure error, format string) {
	r.Cause = causeOf(failure)
	r.Format = format
	if r.Verdict != result.Error {
		r.Warnings = append(r.Warnings, "unreadable as an archive: "+failure.Error())
	}
}

func causeOf(err error) result.Cause {
	switch {
	case errors.Is(err, unwrap.ErrPassword):
		return result.Encrypted
	case errors.Is(err, unwrap.ErrDamaged):
		return result.Damaged
	case errors.Is(err, unwrap.ErrLimit), errors.Is(err, unwrap.ErrTooLarge):
		return result.OverLimit
	case errors.Is(err, unwrap.ErrUnsupported):
		return result.Unsupported
	}
	return result.Unreadable
}
