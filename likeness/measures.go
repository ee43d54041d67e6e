package likeness

import (
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A probe searches an index for the samples that are near a query by one of novelty's measures. With cells, it may miss some.
type probe struct {
	*Index
	query *Signature
	near  func() []match // the few cells that are nearest by distance
	limit int
	// found hears of a sample within limit, perhaps twice. It may lower limit, and reports whether to go on.
	found func(sample *Signature, gap int) bool
}

func (x *Index) newProbe(query *Signature) *probe {
	const nearLen = 4
	return &probe{Index: x, query: query, near: sync.OnceValue(func() []match {
		return x.centres.search(query, nearLen, kernel.MaxGap, len(x.cells), quick)
	})}
}

// A measure is one way in which a query must be near some training sample. It runs a probe.
type measure func(*probe)

// A gapTo returns the query's gap to another signature. It may stop counting once past limit.
type gapTo func(other *Signature, limit int) int

// offer reports whether the probe goes on, as do the other offer methods.
func (p *probe) offer(sample int32, gap int) bool {
	return gap > p.limit || p.found(&p.all[sample], gap)
}

// offerLikely offers a few samples from all over and then the near cells, which ends most probes.
// Without cells it offers every sample, which ends all.
func (p *probe) offerLikely(measured gapTo) bool {
	const few = 16
	step := 1
	if p.centres != nil {
		step = len(p.all) / few
	}
	for i := 0; i < len(p.all); i += step {
		if !p.offer(int32(i), measured(&p.all[i], p.limit)) {
			return false
		}
	}
	return p.centres != nil && p.offerCells(p.near(), thorough, measured)
}

func (p *probe) offerCells(cells []match, effort int, measured gapTo) bool {
	for _, cell := range cells {
		for i := range prefetched(p.all, take(p.cells[cell.index()], &effort), openingAt) {
			if !p.offer(i, measured(&p.all[i], p.limit)) {
				return false
			}
		}
	}
	return true
}

// run goes on from the likely samples to the cells whose centres are nearest by the measure itself.
func (p *probe) run(measured gapTo) {
	const effort = 16 * thorough // few files come this far, and a miss would turn one away
	if !p.offerLikely(measured) {
		return
	}
	cells := shortlist{k: effort / effortPerCell, limit: math.MaxInt32}
	for i := range p.cells {
		if gap := measured(&p.centres.all[i], cells.limit); gap <= cells.limit {
			cells.add(i, gap)
		}
	}
	p.offerCells(cells.best(), effort, measured)
}

func byMagic(p *probe) {
	p.run(func(other *Signature, _ int) (gap int) {
		for i := openingAt; i < openingAt+4; i++ {
			gap += int(max(p.query[i], other[i]) - min(p.query[i], other[i]))
		}
		return gap
	})
}

func byOpening(p *probe) {
	p.run(func(other *Signature, _ int) int {
		return kernel.SumDistances(p.query[openingAt:headerAt], other[openingAt:headerAt])
	})
}

func byTone(p *probe) {
	own := p.query.tones()
	measured := func(other *Signature, limit int) (gap int) {
		for nibble := 0; nibble < len(own) && gap <= limit; nibble++ {
			difference := int(own[nibble] - other.tone(nibble))
			gap += max(difference, -difference)
		}
		return gap
	}
	if p.offerLikely(measured) {
		p.offerTree(p.toneTree(), &own)
	}
}

// byShape takes the gap in the header's levels, plus the gap in all levels relative
// to the query's weight, which sets a nearly blank file far from any that is not.
func byShape(p *probe) {
	const relativeScale = 2000 // gives the two terms a like range
	weight := 0
	for _, level := range p.query[openingAt:] {
		weight += int(level)
	}
	p.run(func(other *Signature, limit int) int {
		header := kernel.SumDistances(p.query[openingAt:zonesAt], other[openingAt:zonesAt])
		if header > limit {
			return header
		}
		return header + (header+kernel.SumDistances(p.query[zonesAt:], other[zonesAt:]))*relativeScale/max(weight, 1)
	})
}
