package auto

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// thrifty is a search that starts few hosts. One with little work to spend scatters the VMs that must
// move over all the empty hosts that it is offered, so those VMs are placed again by first fit. That
// takes no further move.
type thrifty struct {
	search.Solver
	// onlyArrivals says that no running VM needs to move. If the new ones fit on hosts that are on, nothing is searched.
	onlyArrivals bool
}

// Place implements [solvers.Solver].
func (t thrifty) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	p, wasOn := m.Problem, make([]bool, m.Hosts())
	for _, h := range p.Current {
		if h != problem.NoHost {
			wasOn[h] = true
		}
	}
	isNew := func(h hostID) bool { return h == problem.NoHost }
	started := func(h hostID) bool { return h != problem.NoHost && !wasOn[h] && !p.Hosts[h].KeepOn }
	if t.onlyArrivals {
		if placement, all := placeAgain(ctx, m, p.Current, isNew); all && !slices.ContainsFunc(placement.Host, started) {
			return solvers.Answer{Placement: placement}, nil
		}
	}
	answer, err := t.Solver.Place(ctx, m, o)
	if err != nil || !slices.ContainsFunc(answer.Placement.Host, started) {
		return answer, err
	}
	gathered, all := placeAgain(ctx, m, answer.Placement.Host, started)
	if all && problem.Cost.Value(p, gathered) < problem.Cost.Value(p, answer.Placement) {
		// To take a VM away can break a rule that keeps others near it.
		if verdict, err := problem.Check(p, gathered); err == nil && len(verdict.NewBreaches()) == 0 {
			return solvers.Answer{Placement: gathered}, nil
		}
	}
	return answer, nil
}

// placeAgain lifts the VMs of some hosts, and places them by first fit decreasing: on the hosts still
// in use, and then on the others in the problem's order. It reports whether all found room.
func placeAgain(ctx context.Context, m *problem.Model, hostOf []hostID, lift func(hostID) bool) (_ problem.Placement, all bool) {
	s := problem.NewState(m)
	var lifted []problem.Unit
	for u := range problem.Unit(m.Units()) {
		if h := hostOf[m.Members(u)[0]]; lift(h) {
			lifted = append(lifted, u)
		} else {
			s.Move(u, h)
		}
	}
	var on, off []hostID
	for h := range hostID(m.Hosts()) {
		if s.On(h) {
			on = append(on, h)
		} else {
			off = append(off, h)
		}
	}
	heuristics.FFD.NewPlacer(s, append(on, off...)).Place(ctx, slices.Clone(lifted))
	return m.Placement(s.Assignment()), !slices.ContainsFunc(lifted, func(u problem.Unit) bool { return s.Host(u) == problem.NoHost })
}
