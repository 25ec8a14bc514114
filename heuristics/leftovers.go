package heuristics

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// packing is a batch of units on its way onto the hosts. Its methods see to it that few are left over.
type packing struct {
	s     *problem.State
	units []problem.Unit
	hosts []problem.HostID
	pack  packer
}

func (b *packing) unplaced() []problem.Unit {
	return slices.DeleteFunc(slices.Clone(b.units), func(u problem.Unit) bool { return b.s.Host(u) != problem.NoHost })
}

func (b *packing) packRest(ctx context.Context) { b.pack(ctx, b.s, b.unplaced(), b.hosts) }

// packHardFirst packs the units that rules hem in: those with the fewest hosts open to them, class
// by class, and then those whose place depends on others'.
func (b *packing) packHardFirst(ctx context.Context) {
	const few, half, most, social = 0, 1, 2, 3
	var classes [social + 1][]problem.Unit
	s, open := b.s, map[int]int{}
	for _, u := range b.units {
		targets, id := s.Targets(u)
		if _, known := open[id]; !known {
			open[id] = targets.Len()
		}
		switch {
		case 16*open[id] <= len(b.hosts):
			classes[few] = append(classes[few], u)
		case 2*open[id] <= len(b.hosts):
			classes[half] = append(classes[half], u)
		case s.Restricted(u):
			classes[most] = append(classes[most], u)
		case s.Social(u):
			classes[social] = append(classes[social], u)
		}
	}
	for _, class := range classes {
		if len(class) > 0 && ctx.Err() == nil {
			b.pack(ctx, s, class, b.hosts)
		}
	}
}

// retry packs again a few times, with the units that were left over placed first, and keeps the best.
func (b *packing) retry(ctx context.Context) {
	const retries = 3
	s := b.s
	var first []problem.Unit
	best, fewest := s.Layout(), s.Unplaced()
	for range retries {
		left := slices.DeleteFunc(b.unplaced(), func(u problem.Unit) bool { return ctx.Err() != nil || s.Homeless(u) != "" })
		if len(left) == 0 {
			break
		}
		missing := s.Unplaced()
		for _, u := range b.units {
			s.Move(u, problem.NoHost)
		}
		first = append(left, first...)
		index := newFitIndex(s, b.hosts)
		for _, u := range first {
			if s.Host(u) == problem.NoHost && ctx.Err() == nil {
				index.placeFirst(u, 0)
			}
		}
		b.packRest(ctx)
		if s.Unplaced() > missing+len(left)/2 || ctx.Err() != nil {
			break
		}
		if s.Unplaced() < fewest {
			best, fewest = s.Layout(), s.Unplaced()
		}
	}
	if s.Unplaced() > fewest {
		s.Restore(best)
	}
}

// unblock places the units that others of the batch shut out of every host with room, by sending
// those others elsewhere. It gives up once that mostly fails.
func (b *packing) unblock(ctx context.Context) {
	s := b.s
	left := slices.DeleteFunc(b.unplaced(), func(u problem.Unit) bool { return !s.Social(u) })
	// A departure may break a tracked rule, and a return may not find the same cells.
	if len(left) == 0 || s.Tracked() || s.Divided() {
		return
	}
	index, movable := newFitIndex(s, b.hosts), make([]bool, s.Units())
	for _, u := range b.units {
		movable[u] = true
	}
	const hostsTried = 8
	patience := 100
	for _, u := range left {
		if patience == 0 || ctx.Err() != nil {
			return
		}
		for from, tries := 0, 0; from < len(b.hosts) && tries < hostsTried && s.Host(u) == problem.NoHost; {
			index.lookFor(s.Demand(u))
			at := index.findRoom(u, from)
			if at == len(b.hosts) {
				break
			}
			if from = index.after(u, at); s.Allowed(u, b.hosts[at]) {
				tries++
				index.oust(u, b.hosts[at], movable)
			}
		}
		if s.Host(u) == problem.NoHost {
			patience--
		} else {
			patience++
		}
	}
}

// oust puts a unit on a host, and the few that were in its way on others, or else changes nothing.
func (x *fitIndex) oust(u problem.Unit, h problem.HostID, movable []bool) {
	const mostOusted = 16
	blockers := x.s.Blockers(nil, u, h)
	slices.Sort(blockers)
	blockers = slices.Compact(blockers)
	if len(blockers) > mostOusted || slices.ContainsFunc(blockers, func(v problem.Unit) bool { return !movable[v] }) {
		return
	}
	were := make([]problem.HostID, len(blockers))
	for i, v := range blockers {
		were[i] = x.s.Host(v)
		x.move(v, problem.NoHost)
	}
	if x.s.Accepts(u, h) {
		x.move(u, h)
		if !slices.ContainsFunc(blockers, func(v problem.Unit) bool { return x.placeFirst(v, 0) == len(x.hosts) }) {
			return
		}
		x.move(u, problem.NoHost)
	}
	for i, v := range blockers {
		x.move(v, were[i])
	}
}

// packHastily finishes a packing that ran out of time, with a few looks for each unit.
func (b *packing) packHastily() {
	const behind, ahead = 8, 64
	s, hosts := b.s, b.hosts
	front := max(0, slices.IndexFunc(hosts, func(h problem.HostID) bool { return !s.On(h) }))
	for _, u := range b.unplaced() {
		for i := front - behind; i < front+ahead && len(hosts) > 0; i++ {
			if h := hosts[max(i, 0)%len(hosts)]; s.Accepts(u, h) {
				s.Move(u, h)
				front = min(max(front, i), front+1)
				break
			}
		}
	}
}
