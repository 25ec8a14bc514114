package search

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// caution is how much the search does to keep its placement reachable. It rises whenever a stage
// ends on one that is not, and the stage runs again.
type caution int

const (
	// free suits small problems, where the best placement may need any move.
	free caution = iota
	// noTrading never sends a VM into a zone or rack from which another must first leave. VMs that
	// trade zones are the common deadlock, and there is seldom another zone to park in.
	noTrading
	// downhill also keeps VMs off such hosts, and lets them move only to hosts of lower rank, so
	// that no moves form a cycle.
	downhill
	// verified restricts nothing, but plans the way before each commit.
	verified
)

// smallProblem is the most units for which planning before each commit is affordable.
const smallProblem = 150

// guard holds what the cautions need. It never changes.
type guard struct {
	start *problem.State
	rank  []int32
	// length is the time that each unit takes to migrate, as a share of the longest.
	length []float32
	// content marks the evicted units that nothing drives off their host.
	content []bool
}

// newGuard ranks the hosts that VMs are likeliest to leave highest.
func newGuard(m *problem.Model, f *facts, breaches []problem.Violation) *guard {
	g := &guard{start: problem.NewState(m), rank: make([]int32, m.Hosts())}
	g.start.Assign(m.Homes())
	urge, hosts := make([]float64, m.Hosts()), make([]problem.HostID, m.Hosts())
	for h := range problem.HostID(m.Hosts()) {
		hosts[h] = h
		switch load := 1 - heuristics.Size(g.start.Free(h), f.scarcity)/max(heuristics.Size(m.Room(h), f.scarcity), 1e-9); {
		case m.Problem.Hosts[h].State != problem.Active || g.start.Overloaded(h):
			urge[h] = 2
		case m.Goals[0].On != nil && len(f.natives[h]) > 0:
			urge[h] = 1 / float64(f.nativeVMs[h])
		default:
			urge[h] = load
		}
	}
	slices.SortStableFunc(hosts, func(a, b problem.HostID) int { return cmp.Compare(urge[a], urge[b]) })
	for i, h := range hosts {
		g.rank[h] = int32(i)
	}
	seconds := plan.MigrationSeconds(m.Problem)
	longest := slices.Max(seconds)
	g.length = make([]float32, m.Units())
	for vm, s := range seconds {
		g.length[m.UnitOf(problem.VMID(vm))] += float32(s / longest)
	}
	g.content = make([]bool, m.Units())
	for u := range problem.Unit(m.Units()) {
		home := m.Home(u)
		g.content[u] = home != problem.NoHost && m.Problem.VMs[m.Members(u)[0]].Evicted && m.Allowed(u, home) && !g.start.Overloaded(home)
	}
	for _, breach := range breaches {
		for _, vm := range breach.VMs {
			g.content[m.UnitOf(vm)] = false
		}
	}
	return g
}

// dawdles reports whether a move is likely to lengthen the plan: a long migration that must wait
// for room, or one that others may be waiting for and that is not short.
func (w *worker) dawdles(u problem.Unit, to problem.HostID) bool {
	g := w.team.guard
	// lack is the share of the unit for which the host has no room at the start.
	lack := float32(0)
	for r, quantity := range w.s.Demand(u) {
		if free := g.start.Free(to)[r]; quantity > free && quantity > 0 {
			lack = max(lack, float32(quantity-free)/float32(quantity))
		}
	}
	// A wait may add about a quarter of the longest migration.
	const wait = 0.26
	switch length, displaced := g.length[u], w.open.has(w.s.Home(u)); {
	case displaced && lack > 0:
		return length > wait/2
	case displaced:
		return length > wait
	default:
		return lack > 0 && length*(1+lack/2) > 1+wait
	}
}

// permits reports whether the search may end with a unit on a host, whatever the other units do.
func (w *worker) permits(u problem.Unit, h problem.HostID) bool {
	if !w.s.Allowed(u, h) || w.divided && !w.s.CellsHold(u, h) || w.outside != nil && w.trespasses(u, h) {
		return false
	}
	t, home := w.team, w.s.Home(u)
	switch {
	case home == problem.NoHost || home == h:
	case w.rooted(u):
		return false
	case w.brisk && w.dawdles(u, h):
		return false
	case t.caution == noTrading && w.stage.goal != settling, t.evicts && w.settledVMsStay && t.guard.content[u]:
		return !t.guard.start.Crowded(u, h, false)
	case t.caution == downhill:
		return (t.guard.rank[h] < t.guard.rank[home] || !w.open.has(home)) && !t.guard.start.Crowded(u, h, true)
	}
	return true
}

// rooted reports whether a unit must not be evicted, because its host stays and no goal needs it
// elsewhere. The platform's scheduler would not keep to a plan that reshuffles the hosts kept.
func (w *worker) rooted(u problem.Unit) bool {
	return w.settledVMsStay && w.team.guard.content[u] && w.open.has(w.s.Home(u))
}

// sound reports whether a repaired transaction may be kept, whatever its score.
func (w *worker) sound() bool {
	s := w.s
	if s.Moved() > w.moveLimit || s.Excess() > w.excess {
		return false
	}
	if w.team.caution != verified || s.Moved() == 0 && !s.Tracked() || !s.Problem.Plannable() {
		return true
	}
	w.spent += int64(10_000 + 500*s.Units())
	_, err := plan.Reachable(s.Model, s.Snapshot())
	return err == nil
}

// vet checks the best placement after a stage. If it cannot be reached, vet falls back on the part
// that can, or on the earlier best, raises the caution, and reports false.
func (t *team) vet(before solution) bool {
	s := t.lead().s
	if before.Equal(t.best.Layout) {
		return true
	}
	err := t.rescore()
	if err == nil {
		return true
	}
	if stuck, ok := errors.AsType[*plan.Stuck](err); ok {
		for u := range problem.Unit(s.Units()) {
			s.MoveWith(u, stuck.Reached[s.Members(u)[0]], stuck.ReachedCells)
		}
		err = t.rescore()
	}
	if err != nil || slices.Compare(t.best.score, before.score) >= 0 {
		t.best = before
	}
	t.lead().adopt(t.best)
	if t.caution++; s.Units() <= smallProblem || t.guard == nil || t.evicts || t.caution > verified {
		t.caution = verified
	}
	return false
}

// rescore makes the lead's placement the best, with a score from scratch, and says what is wrong with it.
func (t *team) rescore() error {
	s := t.lead().s
	t.best = solution{Layout: s.Layout(), score: slices.Clone(t.best.score)}
	t.best.score.readGoals(s, true)
	if t.startsBreached || t.model.Tracked() {
		// A user's tracker may miss what its rule's own check finds.
		if _, valid := t.best.score.readBreaches(s); !valid {
			return plan.ErrTarget
		}
	}
	if !s.Problem.Plannable() || s.Moved() == 0 && !t.model.Tracked() {
		return nil
	}
	_, err := plan.Reachable(s.Model, s.Snapshot())
	return err
}
