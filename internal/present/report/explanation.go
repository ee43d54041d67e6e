package report

import (
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

// maxFlaggedShown bounds the members in an explanation's text.
const maxFlaggedShown = 10

// Explanation returns a short text on why a file has its verdict.
func Explanation(e *result.Explanation) string {
	r := e.Result
	var s sheet
	s.line("%s", Outcome(r))
	s.field("sha256", r.SHA256)
	s.field("type", string(r.Type))
	if e.Facts != nil {
		s.field("packer", e.Facts.Packer)
		s.field("signature", Signature(*e.Facts))
	}
	s.field("findings", slice.Map(r.Findings, findingWords)...)
	s.field("warnings", r.Warnings...)
	if e.Thresholds != nil && r.MalwareProbability != nil {
		s.field("score", result.FormatScore(*r.MalwareProbability))
		s.field("thresholds", thresholdWords(*e.Thresholds))
	}
	s.field("left out", LeftOut(e.Figures))
	s.field("flagged", flaggedMembers(r)...)
	if len(e.Reasons) > 0 {
		s.heading("What swayed EMBER2024 most (+ speaks for malware, - against):")
		for _, reason := range e.Reasons {
			s.line("  %+.2f  %s", reason.Weight, strings.TrimSuffix(reason.Feature+": "+Defang(reason.Text), ": "))
		}
	}
	if len(e.Regions) > 0 {
		s.heading("Regions that speak for %s, by weight:", e.Occlusion.Supports)
		for _, region := range e.Regions {
			s.line("  %5.1f  %s", region.Weight, regionWords(region, e.Occlusion.InRows))
		}
	}
	if len(e.Nearest) > 0 {
		s.heading("Nearest training samples, by distance:")
		s.neighbours(slice.Map(e.Nearest, func(alike result.LookAlike) result.Neighbour { return alike.Neighbour }))
	}
	return s.String()
}

func thresholdWords(t result.Thresholds) string {
	words := "benign below " + Threshold(t.BenignBelow)
	if t.SuspiciousAbove > 0 && t.SuspiciousAbove < t.MaliciousAbove {
		words += ", suspicious above " + Threshold(t.SuspiciousAbove)
	}
	if t.MaliciousAbove < 1 {
		words += ", malicious above " + Threshold(t.MaliciousAbove)
	}
	if t.Kind != "" {
		words += " (" + t.Kind + ")"
	}
	return words
}

func flaggedMembers(r result.Result) []string {
	var lines []string
	for member := range r.All() {
		if member.Verdict.IsFlagged() && member.Path != r.Path {
			lines = append(lines, member.Path+": "+string(member.Verdict))
		}
	}
	if len(lines) > maxFlaggedShown {
		return append(lines[:maxFlaggedShown], fmt.Sprintf("and %d more", len(lines)-maxFlaggedShown))
	}
	return lines
}

func regionWords(r result.Region, inRows bool) string {
	if inRows {
		return fmt.Sprintf("rows %d to %d", r.Start, r.End-1)
	}
	words := fmt.Sprintf("bytes 0x%X to 0x%X", r.Start, r.End-1)
	if len(r.Sections) > 0 {
		words += " in " + strings.Join(r.Sections, ", ")
	}
	return words
}
