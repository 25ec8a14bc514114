package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// settle mends the breaches of the current placement and places the new VMs. It first tries all at
// once, which leaves the repair the most freedom, and then one at a time.
func (w *worker) settle() {
	for effort := 1.0; w.carryOn(); effort = min(effort*2, 1e6) {
		var breaches []problem.Violation
		if w.score.breached() {
			breaches, _ = w.checkBreaches()
		}
		if len(w.team.cellOrder) > 0 && len(breaches) == 0 {
			w.placeAllButSurplus(effort)
		} else if w.settleAll(breaches, effort) {
			continue
		}
		tried := false
		for _, breach := range breaches {
			if !w.carryOn() {
				return
			}
			if w.disturb(breach) {
				tried = true
				w.mend(int64(effort * workPerUnit * float64(len(w.pool)+8)))
			} else {
				w.rollBack()
			}
		}
		if len(breaches) > 0 {
			w.rescore()
		}
		tried = w.placeMore(effort) || tried
		if w.score.breached() && !w.stopped {
			w.lessen()
		}
		if !tried {
			return
		}
	}
}

// mend repairs after a breach was disturbed. Room in a cell takes long to make, so new VMs may have
// taken it since the last try, and there they give it back.
func (w *worker) mend(work int64) {
	repaired := w.repair(work)
	if !repaired && w.divided && !w.interrupted() && w.shed() && w.sound() {
		w.commit()
		return
	}
	w.conclude(repaired)
}

func (w *worker) checkBreaches() ([]problem.Violation, bool) {
	w.spent += int64(50*w.s.Units() + 300*len(w.s.Problem.Rules))
	return w.score.readBreaches(w.s)
}

// rescore counts the breaches left, and reopens the hosts that are no longer overloaded.
func (w *worker) rescore() {
	w.checkBreaches()
	w.prepare()
}

// settleAll tries to mend every breach that can be, and to place every new unit, in one transaction.
func (w *worker) settleAll(breaches []problem.Violation, effort float64) bool {
	disturbed := false
	for _, breach := range breaches {
		disturbed = w.disturb(breach) || disturbed
	}
	for _, u := range w.waiting() {
		if w.s.Home(u) == problem.NoHost {
			disturbed, w.pool = true, append(w.pool, u)
		}
	}
	slices.Sort(w.pool)
	w.pool = slices.Compact(w.pool)
	w.sortPool()
	work := int64(effort * workPerUnit * float64(len(w.pool)+4*len(w.overloaded.hosts)+20))
	if !disturbed || !w.poolFitsByVolume() || !w.repair(work) || !w.sound() {
		w.rollBack()
		return false
	}
	before := slices.Clone(w.score)
	w.commit()
	if len(breaches) > 0 {
		w.rescore()
	}
	return w.score.compare(before, settling) < 0
}

func (w *worker) poolFitsByVolume() bool {
	slack := slices.Clone(w.totalSlack)
	for _, u := range w.pool {
		if w.s.Host(u) == problem.NoHost {
			addTo(slack, w.s.Demand(u), -1)
		}
	}
	return slices.Min(slack) >= 0
}

// disturb sets up the transaction to mend a breach, unless it is plainly hopeless.
func (w *worker) disturb(breach problem.Violation) bool {
	s := w.s
	var units []problem.Unit
	for _, vm := range breach.VMs {
		if u := s.UnitOf(vm); s.Host(u) != problem.NoHost {
			units = append(units, u)
		}
	}
	slices.Sort(units)
	units = slices.Compact(units)
	switch {
	case len(units) == 0:
		return false
	case breach.Rule == problem.RuleCapacity:
		return w.unseal(s.Host(units[0]))
	case len(units) == 1 && !s.Allowed(units[0], s.Host(units[0])):
		if w.homeless[units[0]] || s.Pinned(units[0]) {
			return false
		}
		w.evict(units[0])
		return true
	}
	return w.thinOut(units)
}

// unseal opens an overloaded host, so that the repair ends its overload.
func (w *worker) unseal(h problem.HostID) bool {
	s := w.s
	if w.open.has(h) || s.Problem.Hosts[h].State == problem.Drain || !s.Overloaded(h) {
		return false
	}
	room := slices.Clone(s.Room(h))
	for _, u := range s.Residents(h) {
		if s.Pinned(u) || !w.couldHold(h, u) && s.Homeless(u) != "" {
			addTo(room, s.Demand(u), -1)
		}
	}
	if slices.Min(room) < 0 {
		return false
	}
	w.setOpen(h, true)
	return true
}

// thinOut evicts as few of the units that break a rule as it can find, so that the rest keep it.
func (w *worker) thinOut(units []problem.Unit) bool {
	s := w.s
	was := make(map[problem.Unit]problem.HostID, len(units))
	for _, u := range units {
		was[u] = s.Host(u)
		s.CopyCells(u, w.spareCells)
	}
	// readmit puts the units back in order, and returns those that the rules refuse.
	readmit := func() (refused []problem.Unit, cost float64) {
		for _, u := range units {
			w.move(u, problem.NoHost)
		}
		for _, u := range units {
			if s.Admits(u, was[u]) || !s.Allowed(u, was[u]) && s.Pinned(u) {
				w.moveWith(u, was[u], w.spareCells)
				continue
			}
			refused = append(refused, u)
			cost += float64(len(s.Members(u))) + 0.01*float64(w.size[u]) + 0.1*float64(w.evictions[u])
			if s.Pinned(u) || w.homeless[u] {
				cost = math.Inf(1)
			}
		}
		return refused, cost
	}
	const orders = 4
	var bestOrder []problem.Unit
	bestCost := math.Inf(1)
	for range orders {
		shuffle(&w.random, units)
		slices.SortStableFunc(units, func(u, v problem.Unit) int { return cmp.Compare(rank(!s.Pinned(u)), rank(!s.Pinned(v))) })
		if refused, cost := readmit(); cost < bestCost && len(refused) > 0 {
			bestOrder, bestCost = slices.Clone(units), cost
		}
	}
	if bestOrder == nil {
		for _, u := range units {
			w.moveWith(u, was[u], w.spareCells)
		}
		return false
	}
	units = bestOrder
	refused, _ := readmit()
	for _, u := range refused {
		w.evictions[u]++
	}
	w.pool = append(w.pool, refused...)
	return true
}

func rank(late bool) int {
	if late {
		return 1
	}
	return 0
}

// waiting returns the units that are not placed but might be.
func (w *worker) waiting() []problem.Unit {
	var units []problem.Unit
	for u := range problem.Unit(w.s.Units()) {
		if w.s.Host(u) == problem.NoHost && !w.homeless[u] {
			units = append(units, u)
		}
	}
	w.spent += int64(2 * w.s.Units())
	return units
}

// placeMore places what it can of the waiting units, smallest first, and trades placed new units
// for smaller ones. It reports whether there were any.
func (w *worker) placeMore(effort float64) bool {
	s, waiting := w.s, w.waiting()
	// A resource counts for more the less of it is left.
	prices := make([]float64, s.Width())
	for r, slack := range w.totalSlack {
		prices[r] = w.perUnit[r] / (1 + max(0, float64(slack))*w.perUnit[r])
	}
	burden := func(u problem.Unit) float64 {
		burden := 0.0
		for r, quantity := range s.Demand(u) {
			burden += prices[r] * float64(quantity)
		}
		return burden / float64(len(s.Members(u)))
	}
	slices.SortStableFunc(waiting, func(u, v problem.Unit) int { return cmp.Compare(burden(u), burden(v)) })
	w.spent += int64(200 * len(waiting))
	hopeless := problem.NoUnit
	for _, u := range waiting {
		if !w.carryOn() {
			break
		}
		if s.Host(u) != problem.NoHost {
			continue
		}
		if hopeless == problem.NoUnit || s.Compare(u, hopeless) != 0 {
			w.pool = append(w.pool, u)
			if w.conclude(w.poolFitsByVolume() && w.repair(int64(effort*workPerUnit*4))) {
				continue
			}
			hopeless = u
		}
		if v := w.heavierThan(u, burden); v != problem.NoUnit {
			w.move(v, problem.NoHost)
			w.pool = append(w.pool, u)
			w.conclude(w.poolFitsByVolume() && w.repair(int64(effort*workPerUnit)))
		}
	}
	return len(waiting) > 0
}

// heavierThan samples the placed new units for one to leave out in favour of u. Now and then it
// takes a lighter one, as a rule rather than room may be what keeps others out.
func (w *worker) heavierThan(u problem.Unit, burden func(problem.Unit) float64) problem.Unit {
	s, samples := w.s, 32
	best, bestBurden := problem.NoUnit, burden(u)
	if w.random.below(4) == 0 && s.Units() < 1000 {
		samples, bestBurden = 2, -1
	}
	for range samples {
		v := problem.Unit(w.random.below(s.Units()))
		if s.Home(v) == problem.NoHost && s.Host(v) != problem.NoHost && len(s.Members(v)) <= len(s.Members(u)) && burden(v) > bestBurden {
			best, bestBurden = v, burden(v)
		}
	}
	w.spent += int64(20 * samples)
	return best
}

// lessen shrinks the breaches that cannot be ended, by moving their units to hosts that have room
// and where they break nothing.
func (w *worker) lessen() {
	s := w.s
	breaches, _ := w.checkBreaches()
	for _, breach := range breaches {
		units := make([]problem.Unit, len(breach.VMs))
		for i, vm := range breach.VMs {
			units[i] = s.UnitOf(vm)
		}
		slices.SortStableFunc(units, func(u, v problem.Unit) int { return cmp.Compare(w.size[v], w.size[u]) })
		for _, u := range units {
			from := s.Host(u)
			hasRoom := problem.Fits(s.Demand(u), freeWithout(s.Free(from), s.Demand(u))) && !w.strainsCell(u)
			if w.stopped || s.Pinned(u) || s.Allowed(u, from) && !s.InBreach(u) && hasRoom {
				continue
			}
			s.CopyCells(u, w.spareCells)
			w.move(u, problem.NoHost)
			to := from
			for _, h := range w.allOpen() {
				if w.accepts(u, h) && s.Moved() <= w.moveLimit && (to == from || w.roominess(h) < w.roominess(to)) {
					to = h
				}
			}
			if to == from {
				w.moveWith(u, from, w.spareCells)
			} else {
				w.move(u, to)
			}
			w.spend(20 * len(w.open.hosts))
		}
	}
	if !w.sound() {
		w.rollBack()
		return
	}
	w.commit()
	w.rescore()
}

// freeWithout returns what a host would have free without one of its units.
func freeWithout(free, demand []int64) []int64 {
	without := slices.Clone(free)
	addTo(without, demand, 1)
	return without
}
