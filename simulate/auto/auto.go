// Package auto is Stowage's own policy: it forecasts each VM, and calls the search with a budget of moves.
//
// Hosts are packed so that their forecast load stays some standard deviations below capacity, but are
// relieved only when it comes much closer. That gap keeps VMs from moving back and forth.
package auto

import (
	"cmp"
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

	outlooks []outlook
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
	r := p.survey(c)
	if p.decisions == 0 {
		p.budget = firstBudget * float64(r.present)
	}
	p.budget = min(p.budget+earned*float64(r.present), firstBudget*float64(r.present)) + 0.1
	// Moves that were not made are refunded, and the packing is taken up again.
	undone := slices.DeleteFunc(p.paid, func(m simulate.Move) bool { return c.Host[m.VM] == m.To || c.Host[m.VM] == problem.NoHost })
	p.budget, p.paid = p.budget+float64(len(undone)), nil
	// The first forecasts soon get much better, so the hosts are packed more often then.
	due := p.decisions < 3 || p.decisions%packEvery == 0 || len(undone) > 0 && p.decisions%2 == 0
	if r.packing = due && p.budget >= 1; r.packing {
		r.budget = p.budget
	}
	p.decisions++
	moves, err := r.solve(ctx, r.hostsInPlay())
	for _, move := range moves {
		if r.packing && c.Host[move.VM] != problem.NoHost {
			p.budget, p.paid = p.budget-1, append(p.paid, move)
		}
	}
	return simulate.Decision{Moves: moves}, err
}

// round is one decision.
type round struct {
	*simulate.Cluster
	vms, hosts []spread
	residents  [][]vmID
	// ceilings is the most that each VM is expected ever to ask for, and largest the most that a host has.
	ceilings []float64
	largest  float64
	// packed and relieved are the headrooms for this fleet.
	packed, relieved float64
	present          int
	packing          bool
	budget           float64
}

func (p *Policy) survey(c *simulate.Cluster) *round {
	hosts := len(c.Problem.Hosts)
	r := &round{
		Cluster: c, vms: make([]spread, len(c.Host)), ceilings: make([]float64, len(c.Host)), present: len(c.Waiting),
		hosts: make([]spread, hosts), residents: make([][]vmID, hosts),
	}
	delay := 0.0
	for h := range hostID(hosts) {
		r.largest, delay = max(r.largest, c.Capacity(h)), delay+min(1, c.Machines[h].StartSeconds/c.Step)/float64(hosts)
	}
	r.packed, r.relieved = packed+packedIfSlow*delay, relieved+relievedIfSlow*delay
	if p.Lean {
		r.packed, r.relieved = packedIfLean, relievedIfLean
	}
	p.outlooks = append(p.outlooks, make([]outlook, max(0, len(c.Host)-len(p.outlooks)))...)
	foresee := func(vm vmID) {
		p.outlooks[vm].catchUp(c.History[vm], c.Size(vm))
		r.vms[vm].mean, r.vms[vm].variance = p.outlooks[vm].forecast(c.Size(vm))
		r.ceilings[vm] = max(c.Size(vm), p.outlooks[vm].peak)
	}
	for _, vm := range c.Waiting {
		foresee(vm)
	}
	for vm, h := range c.Host {
		if h != problem.NoHost {
			foresee(vmID(vm))
			r.hosts[h].add(r.vms[vm])
			r.residents[h], r.present = append(r.residents[h], vmID(vm)), r.present+1
		}
	}
	return r
}

// atRisk reports whether a host needs relief. Nothing helps a VM that is alone on the largest host.
func (r *round) atRisk(h hostID) bool {
	vms := r.residents[h]
	switch {
	case len(vms) == 0:
		return false
	case r.Problem.Hosts[h].State == problem.Drain:
		return true
	case len(vms) == 1 && r.Capacity(h) >= r.largest:
		return false
	}
	var ceiling float64
	for _, vm := range vms {
		ceiling += r.ceilings[vm]
	}
	return min(ceiling, r.hosts[h].high(r.relieved)) > r.Capacity(h)
}

// hostsInPlay lists the hosts that the search may use: those at risk, the roomiest others that are
// on, or all of them when packing, and some of each size that are off, the most efficient first.
func (r *round) hostsInPlay() []hostID {
	var risky, on, off []hostID
	room := make([]float64, len(r.hosts))
	for h := range hostID(len(r.hosts)) {
		switch {
		case r.atRisk(h):
			risky = append(risky, h)
		case len(r.residents[h]) > 0:
			on, room[h] = append(on, h), r.Capacity(h)-r.hosts[h].high(r.packed)
		case r.Problem.Hosts[h].State == problem.Active:
			off, room[h] = append(off, h), efficiency(r.Fleet, h)
		}
	}
	if len(risky)+len(r.Waiting) == 0 && !r.packing {
		return nil
	}
	roomiest := func(hosts []hostID, most int) []hostID {
		slices.SortFunc(hosts, func(a, b hostID) int { return cmp.Or(cmp.Compare(room[b], room[a]), cmp.Compare(a, b)) })
		return hosts[:min(most, len(hosts))]
	}
	needed := len(risky) + len(r.Waiting)
	mostOn, mostOff := 8+2*needed, 2+needed+2*len(risky)
	if r.packing {
		mostOn, mostOff = len(on), mostOff+len(on)/4
	}
	taken := map[float64]int{}
	off = slices.DeleteFunc(roomiest(off, len(off)), func(h hostID) bool {
		taken[r.Capacity(h)]++
		return taken[r.Capacity(h)] > mostOff
	})
	return slices.Concat(risky, roomiest(on, mostOn), off)
}
