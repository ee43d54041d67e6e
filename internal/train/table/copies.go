package table

import (
	"context"
	"io"

	"github.com/malgrain/malgrain/likeness"
)

// CopyGroups returns a function that sets the CopyGroup of each row of a spool in turn. count is the number of rows expected.
func CopyGroups(ctx context.Context, spool io.Reader, count, threads int) (func(*Row), error) {
	signatures := make([]likeness.Signature, 0, count)
	err := ReadSpool(ctx, func(row *Row) error {
		if hasSignature(row) {
			signatures = append(signatures, likeness.Signature(row.Signature))
		}
		return nil
	}, spool)
	if err != nil {
		return nil, err
	}
	groups, err := likeness.NearCopies(ctx, signatures, threads)
	return func(row *Row) {
		if hasSignature(row) && len(groups) > 0 {
			row.CopyGroup = groups[0] + 1
			groups = groups[1:]
		}
	}, err
}

// hasSignature is false for a row that a release of format 1 gathered for a .npy file.
func hasSignature(row *Row) bool { return len(row.Signature) == likeness.Size }
