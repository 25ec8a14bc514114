package heuristics

import (
	"context"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/internal/standing"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// packer puts as many of the units as it can on the hosts, which are in order of preference.
// It may stop when the context ends.
type packer func(ctx context.Context, s *problem.State, units []problem.Unit, hosts []problem.HostID)

// answer is the whole of a heuristic's Place.
func answer(ctx context.Context, m *problem.Model, pack packer) solvers.Answer {
	s := packAfresh(ctx, m, pack)
	breached, valid := false, false
	// A packing that was cut short is not worth its moves, nor the time to plan them.
	if ctx.Err() == nil || !m.Problem.Running() {
		breached, valid = judge(s)
	}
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
	verdict, valid := standing.Safe(s.Model, s.Snapshot())
	return len(verdict.Violations) > 0, valid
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
	packAll(ctx, s, units, pack, true)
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
	packNew(ctx, s, pack, true)
	return s
}

// packNew packs the new units that a state has not placed.
func packNew(ctx context.Context, s *problem.State, pack packer, retry bool) {
	var units []problem.Unit
	for u := range problem.Unit(s.Units()) {
		if s.Host(u) == problem.NoHost {
			units = append(units, u)
		}
	}
	packAll(ctx, s, units, pack, retry)
}

// packAll runs a packer, with the further steps for the sake of VMs that would be left over.
func packAll(ctx context.Context, s *problem.State, units []problem.Unit, pack packer, retry bool) {
	if len(units) == 0 {
		return
	}
	// With more units than this, it takes too long to pack them all again.
	const mostToRetry = 200_000
	b, large := &packing{s: s, units: units, hosts: HostOrder(s), pack: pack}, len(units) > mostToRetry
	if large {
		b.packHardFirst(ctx)
	}
	b.packRest(ctx)
	if ctx.Err() != nil {
		b.packHastily()
		return
	}
	if retry && !large {
		b.retry(ctx)
	}
	if retry || large {
		b.unblock(ctx)
	}
}
