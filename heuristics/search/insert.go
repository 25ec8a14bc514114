package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// evict puts a unit in the pool. Some stay on their host until they have another: one in an old
// breach, because only then may it move within the domain where the rule is broken, and one that a
// tracker follows, because its absence may break the rule for others.
func (w *worker) evict(u problem.Unit) {
	if s := w.s; !s.Followed(u) && !(w.score.breached() && s.Host(u) != problem.NoHost && s.InBreach(u)) {
		w.move(u, problem.NoHost)
	}
	w.pool = append(w.pool, u)
}

// sortPool puts the hardest units last, which is where the repair takes them from.
func (w *worker) sortPool() {
	hardness := func(u problem.Unit) float32 {
		if !w.s.Social(u) {
			return w.size[u]
		}
		return w.size[u] * (1 + rivalWeight*float32(w.s.Rivals(u))/float32(len(w.open.hosts)+1))
	}
	slices.SortFunc(w.pool, func(u, v problem.Unit) int { return cmp.Or(cmp.Compare(hardness(u), hardness(v)), cmp.Compare(u, v)) })
	w.spent += int64(100 * len(w.pool))
}

// insert gives a unit of the pool a host, at the price of overload or of others' places if need be.
func (w *worker) insert(u problem.Unit) bool {
	if h := w.s.Host(u); h != problem.NoHost && w.open.has(h) && w.s.Allowed(u, h) {
		return true
	}
	best := w.bestHost(u, w.sample(insertScan, w.tightest(w.s.Demand(u))))
	if best == problem.NoHost && len(w.open.hosts) > insertScan {
		best = w.bestHost(u, w.allOpen())
	}
	if best != problem.NoHost {
		w.move(u, best)
		return true
	}
	if w.s.Followed(u) && len(w.pool) > 0 && !w.deferred[u] {
		// It may need another unit of the pool to be placed first.
		w.deferred[u] = true
		w.pool = append(w.pool, w.pool[0])
		w.pool[0] = u
		return true
	}
	from := w.s.Host(u)
	w.move(u, problem.NoHost)
	if to := w.easiestToForce(u); to != problem.NoHost {
		return w.force(u, to)
	}
	if from != problem.NoHost && w.spare.has(from) && w.s.Allowed(u, from) {
		w.setOpen(from, true)
		w.move(u, from)
		w.recall(from)
		return true
	}
	return w.openFor(u)
}

// bestHost returns the host that the rules admit a unit to at the least cost, or NoHost. Among
// those with room, it takes the one with the most of what the unit needs, which keeps each host's
// resources in step.
func (w *worker) bestHost(u problem.Unit, hosts []problem.HostID) problem.HostID {
	s, demand, from := w.s, w.s.Demand(u), w.s.Host(u)
	best, bestCost := problem.NoHost, math.Inf(1)
	try := func(h problem.HostID, cost float64) {
		weights, likeness := w.weightsOf(h), 0.0
		for r, slack := range w.slackOf(h) {
			cost += weights[r] * overload(demand[r]-slack)
			likeness += float64(demand[r]) * float64(slack) * w.scarcity[r] * w.scarcity[r]
		}
		cost -= w.penalty[h] + 1e-7*likeness
		if cost >= bestCost || h == from || !w.permits(u, h) || !w.couldHold(h, u) {
			return
		}
		if w.divided {
			if cost += w.cellPenaltyAfter(h, single(problem.NoUnit), single(u)); cost >= bestCost {
				return
			}
		}
		w.spent += 60
		if cost += w.charge(u, h, problem.NoUnit); cost < bestCost && s.Admits(u, h) {
			best, bestCost = h, cost
		}
	}
	if home := s.Home(u); home != problem.NoHost && w.open.has(home) {
		try(home, -w.movePrice*float64(len(s.Members(u))))
	}
	for _, h := range hosts {
		try(h, 0)
	}
	w.spend(50 + len(hosts)*(4+2*len(demand)))
	return best
}

// easiestToForce returns the open host on which the fewest and least troubled units keep u out.
func (w *worker) easiestToForce(u problem.Unit) problem.HostID {
	const looks = 24
	best, bestCost, looked := problem.NoHost, math.Inf(1), 0
	for _, h := range w.allOpen() {
		if !w.permits(u, h) || !w.couldHold(h, u) {
			continue
		}
		if cost := w.forceCost(u, h); cost < bestCost {
			best, bestCost = h, cost
		}
		if looked++; looked >= looks && best != problem.NoHost || looked >= 8*looks {
			break
		}
	}
	return best
}

// forceCost finds few and seldom evicted units whose going lets the rules admit u to a host. It
// leaves them in blockers, and returns their price, which is infinite if there are none.
func (w *worker) forceCost(u problem.Unit, h problem.HostID) float64 {
	s := w.s
	suspects := s.Blockers(w.blockers[:0], u, h)
	if len(suspects) == 0 && !s.Admits(u, h) {
		// A tracker objects, and cannot say to whom.
		suspects = append(suspects, s.Residents(h)...)
	}
	suspects = slices.DeleteFunc(suspects, func(v problem.Unit) bool { return w.immobile(v) || v == w.held || !s.Social(v) })
	shuffle(&w.random, suspects)
	slices.SortStableFunc(suspects, func(v, x problem.Unit) int { return cmp.Compare(w.evictions[v], w.evictions[x]) })

	// The trial is undone at once, so it bypasses the journal.
	w.blockers, w.wasOn = suspects[:0], w.wasOn[:0]
	admitted := s.Admits(u, h)
	for _, v := range suspects {
		if !admitted && s.Host(v) != problem.NoHost {
			w.blockers, w.wasOn = append(w.blockers, v), append(w.wasOn, s.Host(v))
			s.CopyCells(v, w.spareCells)
			s.Move(v, problem.NoHost)
			admitted = s.Admits(u, h)
		}
	}
	cost := w.random.fraction()
	for i, v := range w.blockers {
		s.MoveWith(v, w.wasOn[i], w.spareCells)
		cost += float64(1 + w.evictions[v])
	}
	w.spent += int64(300 + 300*len(w.blockers))
	if !admitted {
		return math.Inf(1)
	}
	return cost
}

// force moves a unit to an open host, and evicts the units that the rules set against it.
// If it fails, nothing has changed.
func (w *worker) force(u problem.Unit, to problem.HostID) bool {
	if !w.permits(u, to) || !w.couldHold(to, u) || math.IsInf(w.forceCost(u, to), 1) {
		return false
	}
	for _, v := range w.blockers {
		w.move(v, problem.NoHost)
		w.pool = append(w.pool, v)
		w.evictions[v]++
	}
	w.move(u, to)
	w.restUntil[u] = w.step + restMin + restSpan
	return true
}

// openFor opens a spare host for a unit, if one can take it.
func (w *worker) openFor(u problem.Unit) bool {
	const looks = 16
	s, spare := w.s, w.spare.hosts
	best, bestValue, looked := problem.NoHost, 0.0, 0
	if home := s.Home(u); home != problem.NoHost && w.spare.has(home) && w.settledVMsStay && w.accepts(u, home) {
		best, spare = home, nil
	}
	first := w.random.below(max(1, len(spare)))
	for i := 0; i < len(spare) && looked < looks; i++ {
		h := spare[(first+i)%len(spare)]
		w.spent += 10
		if len(s.Residents(h)) > 0 || !w.permits(u, h) || !w.couldHold(h, u) || !s.Admits(u, h) {
			continue
		}
		looked++
		if value := w.bargain(h); best == problem.NoHost || value > bestValue {
			best, bestValue = h, value
		}
	}
	if best == problem.NoHost {
		return false
	}
	w.setOpen(best, true)
	w.move(u, best)
	w.recall(best)
	return true
}

// recall brings back those of a reopened host's own units that it can take.
func (w *worker) recall(h problem.HostID) {
	for _, u := range w.natives[h] {
		if !w.beyond(u) && w.accepts(u, h) {
			w.move(u, h)
		}
	}
}

// immobile reports whether a placed unit must stay where it is.
func (w *worker) immobile(u problem.Unit) bool {
	return w.s.Fixed(u) || w.beyond(u) || w.rooted(u) && w.s.Host(u) == w.s.Home(u)
}

// spill ends the overloads that a repair left, by opening hosts for the units that cause them.
func (w *worker) spill() bool {
	if len(w.pool) > 0 || w.interrupted() {
		return false
	}
	opened := problem.NoHost
	for len(w.overloaded.hosts) > 0 {
		u := w.worstOffender(w.overloaded.hosts[0], false)
		switch {
		case u == problem.NoUnit:
			return false
		case opened != problem.NoHost && w.accepts(u, opened):
			w.move(u, opened)
		case w.openFor(u):
			opened = w.s.Host(u)
		default:
			return false
		}
	}
	return true
}

// accepts reports whether a unit can move to an open host as things stand.
func (w *worker) accepts(u problem.Unit, h problem.HostID) bool {
	return h != w.s.Host(u) && problem.Fits(w.s.Demand(u), w.slackOf(h)) && w.permits(u, h) &&
		w.affords(w.extraMoves(u, h)) && w.cellsTake(h, problem.NoUnit, u) && w.s.Admits(u, h)
}

// worstOffender returns the unit whose going ends the most of a host's overload for its size.
func (w *worker) worstOffender(h problem.HostID, onlyNew bool) problem.Unit {
	best, bestValue := problem.NoUnit, 0.0
	for _, u := range w.s.Residents(h) {
		if onlyNew && w.s.Home(u) != problem.NoHost {
			continue
		}
		relief, cellOver := 0.0, w.nothing
		if w.strainsCell(u) {
			cellOver = w.cellOverOf(h)
		}
		for r, slack := range w.slackOf(h) {
			relief += w.perUnit[r] * float64(min(max(cellOver[r], -slack), w.s.Demand(u)[r]))
		}
		if value := relief / (1 + float64(w.size[u]) + float64(w.s.Moves(u, problem.NoHost)-w.s.Moves(u, h))); value > bestValue && !w.immobile(u) {
			best, bestValue = u, value
		}
	}
	return best
}
