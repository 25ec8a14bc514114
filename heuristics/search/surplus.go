package search

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// findSurplus asks which new units to leave out, if first fit left some over on hosts with cells.
func (t *team) findSurplus() {
	if t.facts.divided && t.best.score[unplacedVMs] > t.facts.homelessVMs {
		t.surplus = t.prover.Surplus(t.ctx)
	}
}

// placeAllButSurplus takes the surplus off its hosts, and tries to place every other new unit. If the
// repair cannot end all overloads, it keeps the packing that it came to, without the units that cause them.
func (w *worker) placeAllButSurplus(effort float64) bool {
	s := w.s
	out := make([]bool, s.Units())
	for _, u := range w.team.surplus.Units {
		out[u] = true
		w.move(u, problem.NoHost)
	}
	w.pool = append(w.pool, slices.DeleteFunc(w.waiting(), func(u problem.Unit) bool { return out[u] })...)
	w.sortPool()
	return w.conclude(w.repair(int64(effort*workPerUnit*float64(len(w.pool)+20))) || w.shed())
}

// shed ends the overloads that a repair left by taking new units off their hosts, and reports whether it could.
func (w *worker) shed() bool {
	if slices.ContainsFunc(w.pool, func(u problem.Unit) bool { return w.s.Home(u) != problem.NoHost }) {
		return false
	}
	for len(w.overloaded.hosts) > 0 {
		u := w.worstOffender(w.overloaded.hosts[0])
		if u == problem.NoUnit || w.s.Home(u) != problem.NoHost {
			return false
		}
		w.move(u, problem.NoHost)
	}
	return true
}
