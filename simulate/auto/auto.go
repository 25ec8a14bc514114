// Package auto is Stowage's own policy: it forecasts each VM, and calls the search with a budget of moves.
//
// Hosts are packed so that their forecast load stays some standard deviations below capacity, but are
// relieved only when it comes much closer. That gap keeps VMs from moving back and forth.
package auto

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

type (
	hostID = problem.HostID
	vmID   = problem.VMID
)

const (
	// The weights of a new sample in the two averages, and in their squared misses.
	slowWeight, quickWeight, missWeight = 0.1, 0.6, 0.05
	// The standard deviations of headroom to which hosts are packed, and below which they are relieved.
	packed, relieved             = 2.08, 1.35
	packedIfLean, relievedIfLean = 1.5, 0.8
	// These are added to them where a host takes a whole step to start, as relief then comes late.
	packedIfSlow, relievedIfSlow = 3.2, 1.8
	// packEvery is the steps between tries to close hosts, and earned the moves that each VM earns for that in a step.
	packEvery, earned = 6, 0.004
	// burstShare is the least standard deviation, as a share of the size that a VM does not use.
	burstShare = 0.06
	// firstBudget is the moves for each VM that the policy starts with, and the most that it saves up.
	firstBudget = 1.5
)

// Policy is for one cluster. Call Decide once for each step.
type Policy struct {
	// Lean keeps little headroom. It saves energy, and serves less of a burst.
	Lean bool

	round *round
	// budget is the moves saved up for closing hosts. Relief is never refused for lack of them.
	budget    float64
	decisions int
	// paid lists the moves of the last decision that the budget paid for.
	paid []simulate.Move
}

// New returns a policy that has seen nothing yet.
func New() *Policy { return &Policy{} }

// Name implements [simulate.Policy].
func (p *Policy) Name() string {
	if p.Lean {
		return "auto-lean"
	}
	return "auto"
}

// Decide implements [simulate.Policy].
func (p *Policy) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	if r := p.round; r == nil || r.Fleet != c.Fleet || len(r.vms) != len(c.Host) || len(r.hosts) != len(c.Machines) {
		p.round, p.paid = newRound(c.Fleet, p.Lean), nil
	}
	r := p.round
	r.survey(c)
	if p.decisions == 0 {
		p.budget = firstBudget * float64(r.present)
	}
	p.budget = min(p.budget+earned*float64(r.present), firstBudget*float64(r.present)) + 0.1
	// Moves that were not made are refunded, and the packing is taken up again.
	undone := slices.DeleteFunc(p.paid, func(m simulate.Move) bool { return c.Host[m.VM] == m.To || c.Host[m.VM] == problem.NoHost })
	p.budget, p.paid = p.budget+float64(len(undone)), nil
	// The first forecasts soon get much better, so the hosts are packed more often then.
	due := p.decisions < 3 || p.decisions%packEvery == 0 || len(undone) > 0 && p.decisions%2 == 0
	if due && p.budget >= 1 && !r.blind() {
		r.budget = p.budget
	}
	p.decisions++
	moves, err := r.solve(ctx, r.hostsInPlay())
	for _, move := range moves {
		if r.budget > 0 && c.Host[move.VM] != problem.NoHost {
			p.budget, p.paid = p.budget-1, append(p.paid, move)
		}
	}
	return simulate.Decision{Moves: r.dispatch(moves)}, err
}
