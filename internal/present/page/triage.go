package page

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/scan/triage"
)

// filesUnfolded is how many of a group's files show before it is opened.
const filesUnfolded = 3

// LabelPlaceholder stands for the class in the commands that a page offers.
const LabelPlaceholder = "CLASS"

//go:embed triage.css
var triageStyle string

// Triage is the page for a batch.
type Triage struct {
	*malgrain.Batch
	Tally report.Tally
	// Paths and Models are as the user gave them.
	Paths, Models []string
	// UpdateFlags is added to each update command. It is quoted already.
	UpdateFlags string
}

// Write writes the page.
func (p Triage) Write(w io.Writer) error {
	view := triagePage{Triage: p, Style: template.CSS(triageStyle)}
	if p.Updatable >= 0 {
		view.Model = triage.Quote(p.Models[p.Updatable])
	}
	for i, g := range p.Groups {
		card := groupCard{Group: g, Number: i + 1}
		isTaught := g.Alike && view.Model != ""
		for _, f := range g.Files {
			card.Rows = append(card.Rows, fileRow{File: f, Models: p.Models, HasCompany: g.Alike && len(g.Files) > 1, LeftOut: isTaught && f.Source == ""})
			if isTaught && f.Source != "" {
				card.Sources = append(card.Sources, triage.Quote(f.Source))
			}
		}
		shown := min(len(card.Rows), filesUnfolded)
		card.Rows, card.Folded = card.Rows[:shown], card.Rows[shown:]
		if gravest := g.Files[0].Verdict; i == 0 || gravest != p.Groups[i-1].Files[0].Verdict {
			view.Parts = append(view.Parts, triagePart{Verdict: gravest})
		}
		part := &view.Parts[len(view.Parts)-1]
		part.Cards, part.Files = append(part.Cards, card), part.Files+len(g.Files)
	}
	return write(w, "triage.html", view)
}

type triagePage struct {
	Triage
	Style template.CSS
	Model string // the one to update, if any, quoted for a shell
	Parts []triagePart
}

// A triagePart holds the groups whose gravest file has one verdict.
type triagePart struct {
	Verdict malgrain.Verdict
	Cards   []groupCard
	Files   int
}

// Subject names the batch.
func (p triagePage) Subject() string {
	if more := len(p.Paths) - 1; more > 0 {
		return fmt.Sprintf("%s and %d more", p.Paths[0], more)
	}
	return p.Paths[0]
}

type groupCard struct {
	triage.Group
	Number       int
	Rows, Folded []fileRow
	Sources      []string // the paths in its command, quoted for a shell
}

// A finding is how many files of a group have one verdict and family.
type finding struct {
	Verdict malgrain.Verdict
	Family  string
	Files   int
}

// Findings counts the group's files by verdict and family, gravest first.
func (c groupCard) Findings() (findings []finding) {
	for _, f := range c.Files {
		at := slices.IndexFunc(findings, func(n finding) bool { return n.Verdict == f.Verdict && n.Family == f.Family })
		if at < 0 {
			at, findings = len(findings), append(findings, finding{Verdict: f.Verdict, Family: f.Family})
		}
		findings[at].Files++
	}
	return findings
}

// IsMixed reports whether the models put the group's files in more than one class.
func (c groupCard) IsMixed() bool {
	families, verdicts := map[string]bool{}, map[malgrain.Verdict]bool{}
	for _, f := range c.Files {
		if verdicts[f.Verdict] = true; f.Family != "" {
			families[f.Family] = true
		}
	}
	return len(families) > 1 || verdicts[malgrain.Malicious] && verdicts[malgrain.Benign]
}

type fileRow struct {
	*triage.File
	HasCompany, LeftOut bool
	Models              []string
}

// Picture returns the thumbnail's URL, if there is one.
func (r fileRow) Picture() (template.URL, error) {
	if p, ok := r.Thumbnail.Picture(); ok {
		return dataURL(p)
	}
	return "", nil
}

// Summary lists the file's facts on one line.
func (r fileRow) Summary() string {
	var facts []string
	add := func(prefix, fact string) {
		if fact != "" {
			facts = append(facts, prefix+text(fact))
		}
	}
	add("", string(r.Type))
	if r.SHA256 != "" {
		add("", byteCount(r.Size))
	}
	add("built with ", string(r.Facts.Toolchain))
	add("wrapped in ", r.Facts.Packer)
	if n := len(r.Members); n > 0 {
		add("holds ", report.Count(n, "file"))
	}
	if r.HasCompany {
		add("distance ", fmt.Sprintf("%.2f", r.Distance))
	}
	add("signer (not verified): ", r.Facts.Signer) // last, so that its text cannot pass for another fact
	return strings.Join(facts, " · ")
}

// WhyLeftOut says why update cannot take the file by a path.
func (r fileRow) WhyLeftOut() string {
	switch {
	case r.IsImage:
		return "update does not learn from images read as bytes"
	case len(r.Members) > 0 && r.Path != "-":
		return "update learns from the files in it, not from their wrapper"
	}
	return "save it as a file of its own, and give update that"
}
