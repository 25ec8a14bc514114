package search

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

const (
	// repackEvery is the number of steps without progress after which a few hosts are repacked.
	repackEvery = 20
	// A repacking takes repackHosts hosts with at most repackUnits units that can move, and gives
	// up after repackWork.
	repackHosts, repackUnits, repackWork = 4, 24, 10_000
	// repackDraws is the number of sets of hosts drawn to find one with room enough in sum.
	repackDraws = 30
)

// repacking is an exact search for a way to share some units among their hosts with no overload.
// It fills one host after another, each so full that the rest can hold what is left.
type repacking struct {
	hosts []problem.HostID
	// units are largest first. Sets of them have a bit for each.
	units []problem.Unit
	// free is by place in hosts and then resource, and spare is what all leave free in the end.
	free, spare []int64
	// permitted and chosen are the units that each host may take, and takes.
	permitted, chosen [repackHosts]uint32
	lastWork          int64
}

// repack tries to end a host's overload by packing its units and those of a few others afresh, and
// reports whether it did. It cannot price goals, so it stands back where they are charged, and it
// knows only totals, so it leaves a host with cells alone.
func (w *worker) repack(a problem.HostID) bool {
	p := &w.repacking
	if len(w.charged) > 0 || w.s.CellCount(a) > 0 || !w.drawHosts(a) {
		return false
	}
	p.units, p.free = p.units[:0], p.free[:0]
	for i, h := range p.hosts {
		p.free = append(p.free, w.slackOf(h)...)
		for _, u := range w.s.Residents(h) {
			if !w.immobile(u) && u != w.held {
				p.units = append(p.units, u)
				addTo(p.free[i*w.s.Width():], w.s.Demand(u), 1)
			}
		}
	}
	if len(p.units) > repackUnits || slices.Min(p.free) < 0 {
		return false
	}
	slices.SortFunc(p.units, func(u, v problem.Unit) int {
		return cmp.Compare(heuristics.Size(w.s.Demand(v), w.scarcity), heuristics.Size(w.s.Demand(u), w.scarcity))
	})
	for i, h := range p.hosts {
		p.permitted[i], p.chosen[i] = 0, 0
		for bit, u := range p.units {
			if w.s.Host(u) == h || w.permits(u, h) {
				p.permitted[i] |= 1 << bit
			}
		}
	}
	w.spent += int64(150 * len(p.units))
	p.lastWork = w.spent + repackWork
	all := uint32(1)<<len(p.units) - 1
	return w.fillHost(0, all, all&p.permitted[0])
}

// drawHosts looks for hosts that, with the given one, have enough of each resource between them.
func (w *worker) drawHosts(a problem.HostID) bool {
	p, r := &w.repacking, w.worstResource(a)
	for range repackDraws {
		p.hosts, p.spare = append(p.hosts[:0], a), append(p.spare[:0], w.slackOf(a)...)
		for i := range repackHosts - 1 {
			from := w.open.hosts
			if i == 0 && len(w.roomy[r].hosts) > 0 {
				from = w.roomy[r].hosts
			}
			if h := pick(&w.random, from); !slices.Contains(p.hosts, h) {
				p.hosts = append(p.hosts, h)
				addTo(p.spare, w.slackOf(h), 1)
			}
		}
		w.spent += int64(repackHosts * (10 + 2*len(p.spare)))
		if slices.Min(p.spare) >= 0 {
			return true
		}
	}
	return false
}

// fillHost tries each way to add some candidates to the host at a place, and then fills the next.
// The candidates are among the units left.
func (w *worker) fillHost(place int, left, candidates uint32) bool {
	p, width := &w.repacking, w.s.Width()
	free := p.free[place*width:][:width]
	if w.spent += int64(15 + bits.OnesCount32(candidates)*(3+2*width)); w.spent > p.lastWork {
		return false
	}
	for rest := candidates; rest != 0; rest &= rest - 1 {
		if !problem.Fits(w.firstDemand(rest), free) {
			candidates &^= rest & -rest
		}
	}
	for r, waste := range free {
		for rest := candidates; rest != 0 && waste > p.spare[r]; rest &= rest - 1 {
			waste -= w.firstDemand(rest)[r]
		}
		if waste > p.spare[r] {
			return false
		}
	}
	if candidates == 0 {
		if place == len(p.hosts)-1 {
			return left == 0 && w.applyRepacking()
		}
		addTo(p.spare, free, -1)
		done := w.fillHost(place+1, left, left&p.permitted[place+1])
		addTo(p.spare, free, 1)
		return done
	}
	first, demand := candidates&-candidates, w.firstDemand(candidates)
	p.chosen[place] |= first
	addTo(free, demand, -1)
	if w.fillHost(place, left&^first, candidates&^first) {
		return true
	}
	addTo(free, demand, 1)
	p.chosen[place] &^= first
	return place < len(p.hosts)-1 && w.fillHost(place, left, candidates&^first)
}

func (w *worker) firstDemand(set uint32) []int64 {
	return w.s.Demand(w.repacking.units[bits.TrailingZeros32(set)])
}

// applyRepacking makes the moves if they are worth their price and the rules admit each in turn.
func (w *worker) applyRepacking() bool {
	p, s := &w.repacking, w.s
	var from, to [repackUnits]problem.HostID
	moves, gain := 0, 0.0
	for place, h := range p.hosts {
		gain += w.penalty[h]
		for rest := p.chosen[place]; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros32(rest)
			from[i], to[i] = s.Host(p.units[i]), h
			moves += w.extraMoves(p.units[i], h)
		}
	}
	w.spent += int64(10 * len(p.units))
	if !w.affords(moves) || w.movePrice*float64(moves) >= gain {
		return false
	}
	excess, admitted := s.Excess(), true
	for i, u := range p.units {
		if from[i] != to[i] {
			w.move(u, problem.NoHost)
		}
	}
	for i, u := range p.units {
		admitted = admitted && (from[i] == to[i] || s.Admits(u, to[i]))
		w.move(u, to[i])
	}
	if admitted && s.Excess() <= excess {
		return true
	}
	for i, u := range p.units {
		w.move(u, from[i])
	}
	return false
}
