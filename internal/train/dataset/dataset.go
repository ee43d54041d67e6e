// Package dataset finds a data set's samples and their labels. It reads no sample itself.
package dataset

import (
	"context"
	"fmt"
	"os"
	"time"
)

// A Sample is one labelled file. The file may be missing or unreadable; its reader reports that.
type Sample struct {
	Path, Label string
	Group       string    // samples that belong in one fold; empty for a sample in no group
	Date        time.Time // in UTC; zero if not given
	HeldOut     bool      // it is in the val or test part
	Fold        string    // as FoldName spells it; empty if not given
}

// A Set holds at least one sample: in sorted order from a folder, in line order from a CSV.
type Set struct {
	Samples []Sample
	Dir     string    // where layout.json would be
	Notes   []string  // what was passed over or merged, for the user; safe to print
	Own     *OwnTable // nil unless the labels came with the user's own features
}

// Open finds the samples of a folder of class folders, of a folder with train/
// and val/ of those, or of a CSV of paths and labels.
func Open(ctx context.Context, path string) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("open data set: %w", err)
	}
	var set *Set
	if info.IsDir() {
		set, err = openFolder(ctx, path)
	} else {
		set, err = openCSV(ctx, path, info)
	}
	if err != nil {
		return nil, fmt.Errorf("data set %q: %w", path, err)
	}
	return set, nil
}
