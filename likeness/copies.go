package likeness

import "context"

// CopyDistance is as far as near-copies lie apart.
const CopyDistance = float64(copyGap) / gapsPerUnit

const (
	// copyGap is a distance of 0.25. Changing 1% of
	// a program's bytes at random moves it by about 12,000.
	copyGap = 16000
	// siblingGap, a distance of 0.375, is the mean gap allowed within a group, where two samples may
	// each be a changed copy of a third.
	siblingGap = 24000
)

// NearCopies gives each sample a group number, counting from 0 in order of first
// appearance. Samples share one if they are the same file but for small changes;
// equal signatures always do. If threads is not positive, it uses all cores.
func NearCopies(ctx context.Context, all []Signature, threads int) ([]int, error) {
	links, err := findLinks(ctx, all, copyGap, quick, threads)
	if err != nil {
		return nil, err
	}
	p := newPartition(all)
	if err := p.mergeCopies(ctx, links, siblingGap); err != nil {
		return nil, err
	}
	numbers := make([]int, len(all))
	for number, members := range p.groups() {
		for _, i := range members {
			numbers[i] = number
		}
	}
	return numbers, nil
}

func (p *partition) mergeCopies(ctx context.Context, links []link, meanGap int) error {
	return p.merge(ctx, links, func(_, _ int) int { return copyGap }, func(_, _ int) int { return meanGap })
}
