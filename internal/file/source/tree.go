package source

import "context"

// A Tree is a sample, what was made of its bytes while they were there, and the same for each file inside it.
type Tree[T any] struct {
	*Sample // released
	Value   T
	Members []*Tree[T]
}

// ReadTree reads an item, and calls work on it and on every file nested in it.
// With nil cores, those calls come one at a time, each member's before its archive's.
func ReadTree[T any](ctx context.Context, r *Reader, item Item, cores *Cores, work func(*Sample) T) *Tree[T] {
	if cores == nil {
		cores = &Cores{}
	}
	var waiting [][]*Tree[T] // by depth, the members whose archive is still to come
	var finished chan struct{}
	handedOver := 0
	c := &crew{cores: cores}
	j := job{Reader: r, ctx: ctx, crew: c, visit: func(s *Sample) {
		for len(waiting) < s.Depth+2 {
			waiting = append(waiting, nil)
		}
		t := &Tree[T]{Sample: s, Members: waiting[s.Depth+1]}
		waiting[s.Depth] = append(waiting[s.Depth], t)
		waiting[s.Depth+1] = nil
		if s.Depth > 0 && item.OnMember != nil {
			item.OnMember(s.Path)
		}
		finish := func() {
			defer s.Release()
			t.Value = work(s)
		}
		if s.Depth == 0 || !c.canHelp() {
			finish()
			return
		}
		if finished == nil {
			finished = make(chan struct{}, c.backlog())
		}
		r.Budget.park(s.charged)
		handedOver++
		if handedOver > c.backlog() {
			c.await(finished, r.Budget, s.enclosing)
		}
		c.add(func() {
			r.Budget.park(-s.charged)
			finish()
			finished <- struct{}{}
		})
	}}
	cores.busy.Add(1)
	j.read(item)
	c.lendCore()
	c.all.Wait()
	return waiting[0][0]
}
