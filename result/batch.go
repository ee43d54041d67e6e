package result

import "github.com/malgrain/malgrain/plot"

// A Batch is the outcome of a triage.
type Batch struct {
	// Results holds what a scan gives for each item, in order.
	Results []Result
	// Groups is ordered by each one's gravest verdict. Within a verdict, look-alikes come before single files.
	Groups []Group
	// Updatable is the index of the scanner's first model that can be updated, or -1.
	Updatable int
}

// A Group is a set of programs that look alike, or a single file.
type Group struct {
	// Files is ordered by verdict, then by findings, and then by score.
	Files []*BatchFile
}

// A BatchFile is a file of a batch that is worth a look of its own.
type BatchFile struct {
	Result
	// Related holds the files that it speaks for: its own parts, and the archives of which it is the gravest member.
	Related []Result
	// Facts lacks the hashes of the whole file, its entropy and the lists.
	Facts Facts
	// Thumbnail has pixels only for a program or a plot. No program can be rebuilt from it.
	Thumbnail plot.Picture
	// Distance is that from the most typical file of its group.
	Distance float64
	// IsTeachable marks a type of file that the updatable model judges or, if there is none, a program.
	IsTeachable bool
	// Source is the path by which an update would read this very file, if it is teachable and there is one.
	Source string
}
