package input

import "time"

// A Sample is an item, with what its place in a data set says of it.
type Sample struct {
	Item
	// Name is Path without the folder that the user gave or, of several, without all but its name.
	Name  string
	Label string
	// Group is shared by samples that belong in one fold. It may be empty.
	Group string
	Date  time.Time
	// HeldOut is set for a sample in a data set's val or test part.
	HeldOut bool
	// Fold is the name or number of the fold in which the data set wants it tested. It may be empty.
	Fold string
	// Input is what the sample's collection decided that it is. It may be empty.
	Input Kind
}

// OwnPrefix starts the name of each column in which a table holds the user's own features.
const OwnPrefix = "own_"
