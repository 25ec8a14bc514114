package search

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// findSurplus asks which new units to leave out, if first fit left some over on hosts with cells.
func (t *team) findSurplus() {
	if t.facts.divided && t.best.score[unplacedVMs] > t.facts.homelessVMs {
		t.surplus = t.prover.Surplus(t.ctx)
		t.cellOrder = t.inCellOrder()
	}
}

// inCellOrder returns the new units that are neither homeless nor surplus, the easiest first: those
// with the most hosts, and then those that take the least of cells.
func (t *team) inCellOrder() []problem.Unit {
	m := t.model
	weights := make([]float64, m.Width())
	for h := range problem.HostID(m.Hosts()) {
		for _, r := range m.DividedResources(h) {
			weights[r] = t.facts.scarcity[r]
		}
	}
	out := make([]bool, m.Units())
	for _, u := range t.surplus.Units {
		out[u] = true
	}
	var units []problem.Unit
	choice, share, counted := make([]int, m.Units()), make([]float64, m.Units()), map[int]int{}
	for u := range problem.Unit(m.Units()) {
		if m.Home(u) != problem.NoHost || t.facts.homeless[u] || out[u] {
			continue
		}
		targets, id := m.Targets(u)
		if _, known := counted[id]; !known {
			counted[id] = targets.Len()
		}
		units, choice[u], share[u] = append(units, u), counted[id], heuristics.Size(m.Demand(u), weights)
	}
	slices.SortFunc(units, func(u, v problem.Unit) int {
		return cmp.Or(cmp.Compare(choice[v], choice[u]), cmp.Compare(share[u], share[v]), cmp.Compare(t.facts.size[u], t.facts.size[v]), cmp.Compare(u, v))
	})
	return units
}

// placeAllButSurplus takes the surplus off its hosts, and tries to place every other new unit: afresh, if
// first fit left many over, as it strands cells on hosts that run out of something else. If the repair
// cannot end all overloads, the packing that it came to is kept, without the units that cause them.
func (w *worker) placeAllButSurplus(effort float64) bool {
	s, order := w.s, w.team.cellOrder
	afresh := effort == 1 && s.Unplaced()-len(w.team.surplus.Units) > len(order)/20
	for _, u := range w.team.surplus.Units {
		w.move(u, problem.NoHost)
	}
	for _, u := range order {
		if afresh || s.Host(u) == problem.NoHost {
			w.move(u, problem.NoHost)
			w.pool = append(w.pool, u)
		}
	}
	w.spent += int64(2 * len(order))
	return w.conclude(w.repair(int64(effort*workPerUnit*float64(len(w.pool)+20))) || w.shed())
}

// shed ends the overloads that a repair left by taking new units off their hosts, and reports whether it could.
func (w *worker) shed() bool {
	runs := func(u problem.Unit) bool { return w.s.Home(u) != problem.NoHost }
	stranded := func(u problem.Unit) bool { return runs(u) && w.s.Host(u) == problem.NoHost }
	if slices.ContainsFunc(w.pool, runs) || slices.ContainsFunc(w.touched, stranded) {
		return false
	}
	for len(w.overloaded.hosts) > 0 {
		u := w.worstOffender(w.overloaded.hosts[0], true)
		if u == problem.NoUnit {
			return false
		}
		w.move(u, problem.NoHost)
	}
	return true
}
