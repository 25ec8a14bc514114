package heuristics

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// packer puts as many of the units as it can on the hosts, which are in order of preference.
// It may stop when the context ends.
type packer func(ctx context.Context, s *problem.State, units []problem.Unit, hosts []problem.HostID)

// retries is how often a heuristic packs again for the sake of VMs that were left over.
const retries, mostToRetry = 3, 200_000

// answer is the whole of a heuristic's Place.
func answer(ctx context.Context, m *problem.Model, pack packer) solvers.Answer {
	s := packAfresh(ctx, m, pack)
	breached, valid := judge(s)
	if !valid {
		s = packAround(ctx, m, pack)
		breached, valid = judge(s)
	}
	if !valid {
		s.Assign(m.Homes())
		breached, _ = judge(s)
	}
	return exact.NewProver(m).Certify(s, breached)
}

// judge reports whether a state leaves old breaches, and whether it has no others and can be reached.
func judge(s *problem.State) (breached, valid bool) {
	if !s.Problem.Running() && !s.Tracked() {
		return false, true
	}
	placement := s.Snapshot()
	verdict, err := problem.Check(s.Problem, placement)
	valid = err == nil && len(verdict.NewBreaches()) == 0
	if valid && s.Problem.Plannable() {
		_, err = plan.Reachable(s.Model, placement)
	}
	return len(verdict.Violations) > 0, valid && err == nil
}

// packAfresh packs all units but the pinned ones.
func packAfresh(ctx context.Context, m *problem.Model, pack packer) *problem.State {
	s := problem.NewState(m)
	var units []problem.Unit
	for u := range problem.Unit(m.Units()) {
		if m.Pinned(u) {
			s.MoveHome(u)
		} else {
			units = append(units, u)
		}
	}
	packAll(ctx, s, units, pack, retries)
	return s
}

// packAround leaves the running units in place, but for those that must leave and easily can, and
// packs the new ones.
func packAround(ctx context.Context, m *problem.Model, pack packer) *problem.State {
	s := problem.NewState(m)
	s.Assign(m.Homes())
	var misplaced []problem.Unit
	for u := range problem.Unit(m.Units()) {
		if home := m.Home(u); home != problem.NoHost && !m.Allowed(u, home) {
			misplaced = append(misplaced, u)
		}
	}
	if len(misplaced) > 0 {
		index := newFitIndex(s, HostOrder(s))
		for _, u := range bySizeDecreasing(m, misplaced) {
			if limit := m.Problem.MaxMoves; limit == nil || s.Moved()+len(m.Members(u)) <= *limit {
				index.placeFirst(u, 0)
			}
		}
	}
	packNew(ctx, s, pack, retries)
	return s
}

// packNew packs the new units that a state has not placed.
func packNew(ctx context.Context, s *problem.State, pack packer, retries int) {
	var units []problem.Unit
	for u := range problem.Unit(s.Units()) {
		if s.Host(u) == problem.NoHost {
			units = append(units, u)
		}
	}
	packAll(ctx, s, units, pack, retries)
}

// packAll runs a packer. The papers assume that a VM can always go on a new host. Here rules may
// leave it none, so if some are left over, it tries again with those placed first.
func packAll(ctx context.Context, s *problem.State, units []problem.Unit, pack packer, retries int) {
	if len(units) == 0 {
		return
	}
	hosts := HostOrder(s)
	unplaced := func() []problem.Unit {
		return slices.DeleteFunc(slices.Clone(units), func(u problem.Unit) bool { return s.Host(u) != problem.NoHost })
	}
	if len(units) > mostToRetry && retries > 0 {
		// A retry would take too long, so the units that are likeliest to be left over go first.
		retries = 0
		for _, hard := range []func(problem.Unit) bool{s.Restricted, s.Social} {
			pack(ctx, s, slices.DeleteFunc(unplaced(), func(u problem.Unit) bool { return !hard(u) }), hosts)
		}
	}
	pack(ctx, s, unplaced(), hosts)
	if ctx.Err() != nil {
		packHastily(s, unplaced(), hosts)
		return
	}
	var first []problem.Unit
	best, fewest := s.Layout(), s.Unplaced()
	for range retries {
		left := slices.DeleteFunc(unplaced(), func(u problem.Unit) bool { return s.Homeless(u) != "" })
		if len(left) == 0 {
			return
		}
		missing := s.Unplaced()
		for _, u := range units {
			s.Move(u, problem.NoHost)
		}
		first = append(left, first...)
		index := newFitIndex(s, hosts)
		for _, u := range first {
			if s.Host(u) == problem.NoHost && ctx.Err() == nil {
				index.placeFirst(u, 0)
			}
		}
		pack(ctx, s, unplaced(), hosts)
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

// packHastily finishes a packing that ran out of time, with a few looks for each unit.
func packHastily(s *problem.State, units []problem.Unit, hosts []problem.HostID) {
	const behind, ahead = 8, 64
	front := max(0, slices.IndexFunc(hosts, func(h problem.HostID) bool { return !s.On(h) }))
	for _, u := range units {
		for i := front - behind; i < front+ahead && len(hosts) > 0; i++ {
			if h := hosts[max(i, 0)%len(hosts)]; s.Accepts(u, h) {
				s.Move(u, h)
				front = min(max(front, i), front+1)
				break
			}
		}
	}
}
