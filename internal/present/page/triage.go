package page

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/result"
)

// filesUnfolded is how many of a group's files show before it is opened.
const filesUnfolded = 3

// LabelPlaceholder stands for the class in the commands that a page offers.
const LabelPlaceholder = "CLASS"

//go:embed triage.css
var triageStyle string

// Triage is the page for a batch.
type Triage struct {
	*result.Batch
	Tally report.Tally
	Date  time.Time
	// Paths and Models are as the user gave them.
	Paths, Models []string
	// Taught is the model that the update commands name. If it is empty, they start one in the folder of models.
	Taught string
	// UpdateFlags is added to each of those commands. It is quoted already.
	UpdateFlags string
}

// Write writes the page.
func (p Triage) Write(w io.Writer) error {
	view := triagePage{Triage: p, Style: template.CSS(triageStyle), Flagged: report.FlaggedList(p.Results)}
	for i, group := range p.Groups {
		verdict := group.Files[0].Verdict
		if i == 0 || verdict != p.Groups[i-1].Files[0].Verdict {
			view.Parts = append(view.Parts, &triagePart{Verdict: verdict})
		}
		part := view.Parts[len(view.Parts)-1]
		card := p.cardOf(group, i+1)
		if len(group.Files) > 1 {
			part.Groups = append(part.Groups, card)
		} else {
			part.Singles = append(part.Singles, card)
		}
	}
	return write(w, "triage.html", view)
}

func (p Triage) cardOf(group result.Group, number int) groupCard {
	card := groupCard{Group: group, Number: number, Flags: p.UpdateFlags}
	if p.Taught != "" {
		card.Model = Quote(p.Taught)
	}
	for i, f := range group.Files {
		row := fileRow{BatchFile: f, Models: p.Models, HasCompany: len(group.Files) > 1}
		if i < filesUnfolded {
			card.Rows = append(card.Rows, row)
		} else {
			card.Folded = append(card.Folded, row)
		}
		if f.Source != "" {
			card.Sources = append(card.Sources, Quote(f.Source))
		}
	}
	return card
}

type triagePage struct {
	Triage
	Style   template.CSS
	Flagged string
	Parts   []*triagePart
}

// A triagePart holds the groups whose gravest file has one verdict.
type triagePart struct {
	Verdict         result.Verdict
	Groups, Singles []groupCard
}

// Subject names the batch.
func (p triagePage) Subject() string {
	if len(p.Paths) > 1 {
		return fmt.Sprintf("%s and %d more", p.Paths[0], len(p.Paths)-1)
	}
	return p.Paths[0]
}

// FlaggedURL holds the list of flagged files, so that it can be saved without a script.
func (p triagePage) FlaggedURL() template.URL {
	return template.URL("data:text/plain;base64," + base64.StdEncoding.EncodeToString([]byte(p.Flagged)))
}

type groupCard struct {
	result.Group
	Number       int
	Rows, Folded []fileRow
	// The words of its update command, quoted for a shell.
	Model, Flags string
	Sources      []string
}

// A classCount is how many files of a group have one verdict and family.
type classCount struct {
	Verdict result.Verdict
	Family  string
	Files   int
}

// Counts counts the group's files by verdict and family, gravest first.
func (c groupCard) Counts() []classCount {
	var counts []classCount
	for _, f := range c.Files {
		at := slices.IndexFunc(counts, func(n classCount) bool { return n.Verdict == f.Verdict && n.Family == f.Family })
		if at < 0 {
			at = len(counts)
			counts = append(counts, classCount{Verdict: f.Verdict, Family: f.Family})
		}
		counts[at].Files++
	}
	return counts
}

// IsMixed reports whether the judges put the group's files in more than one class.
func (c groupCard) IsMixed() bool {
	families := map[string]bool{}
	for _, f := range c.Files {
		if f.Family != "" {
			families[f.Family] = true
		}
	}
	gravest := c.Files[0].Verdict
	mildest := c.Files[len(c.Files)-1].Verdict
	return len(families) > 1 || gravest.IsFlagged() && mildest == result.Benign
}

type fileRow struct {
	*result.BatchFile
	HasCompany bool
	Models     []string
}

// OtherFindings leaves out the one that the reason gives.
func (r fileRow) OtherFindings() []result.Finding {
	isReason := func(f result.Finding) bool { return strings.HasSuffix(r.Reason, string(f.Name)+": "+f.Detail) }
	return slices.DeleteFunc(slices.Clone(r.Findings), isReason)
}

// Views lists the verdict of each model that has one, if several do.
func (r fileRow) Views() []string {
	var views []string
	for i, opinion := range r.Opinions {
		if !opinion.Abstains {
			views = append(views, fileName(r.Models[i])+": "+string(opinion.Verdict))
		}
	}
	if len(views) < 2 {
		return nil
	}
	return views
}

// Summary lists the file's facts on one line.
func (r fileRow) Summary() string {
	var facts []string
	add := func(prefix, fact string) {
		if fact != "" {
			facts = append(facts, prefix+defanged(fact))
		}
	}
	add("", string(r.Type))
	if r.SHA256 != "" {
		add("", byteCount(r.Size))
	}
	add("built with ", string(r.Facts.Toolchain))
	add("wrapped in ", r.Facts.Packer)
	if len(r.Members) > 0 {
		add("holds ", report.Count(len(r.Members), "file"))
	}
	if r.HasCompany {
		add("distance ", fmt.Sprintf("%.2f", r.Distance))
	}
	add("signature: ", report.Signer(r.Facts)) // last, so that its text cannot pass for another fact
	return strings.Join(facts, " · ")
}
