package malgrain

import "github.com/malgrain/malgrain/internal/scan"

// Gather returns one result for several of the same scanner's, as if they were the members of an archive named path.
func Gather(path string, members []Result) Result { return scan.Gather(path, members) }
