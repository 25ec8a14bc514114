package heuristics

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Policy is a heuristic that can place VMs as they come, on a state that outlives them.
type Policy interface {
	// NewPlacer starts to place on the hosts of a state, which are in order of preference.
	NewPlacer(s *problem.State, hosts []problem.HostID) Placer
}

// Placer is a [Policy] at work on one state.
type Placer interface {
	// Place puts as many of a batch of unplaced units as it can on hosts that accept them. It moves
	// no other unit, may reorder the batch, and may stop when the context ends.
	Place(ctx context.Context, units []problem.Unit)
	// Changed tells it that something else has put a unit on a host, or taken one off.
	Changed(h problem.HostID)
}

// Answer is the Place method of a solver that gives a policy all VMs as one batch.
func Answer(ctx context.Context, m *problem.Model, policy Policy) solvers.Answer {
	return answer(ctx, m, packerOf(policy))
}

// Fill places the units that a state has not placed, as one batch, and moves no others.
func Fill(ctx context.Context, s *problem.State, policy Policy) {
	packNew(ctx, s, packerOf(policy), false)
}

func packerOf(policy Policy) packer {
	return func(ctx context.Context, s *problem.State, units []problem.Unit, hosts []problem.HostID) {
		policy.NewPlacer(s, hosts).Place(ctx, slices.Clone(units))
	}
}
