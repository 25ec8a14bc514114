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
	packed, relieved = 2.0, 1.0
	// packEvery is the steps between tries to close hosts, and earned the moves that each VM earns for that in a step.
	packEvery, earned = 6, 0.004
)

// Policy is for one cluster. Call Decide once for each step.
type Policy struct {
	outlooks []outlook
	// budget is the moves saved up for closing hosts. Relief is never refused for lack of them.
	budget    float64
	decisions int
}

// New returns a policy that has seen nothing yet.
func New() *Policy { return &Policy{} }

// Name implements [simulate.Policy].
func (*Policy) Name() string { return "auto" }

// Decide implements [simulate.Policy].
func (p *Policy) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	r := p.survey(c)
	if p.decisions == 0 {
		p.budget = float64(r.present)
	}
	p.budget = min(p.budget+earned*float64(r.present), float64(r.present)) + 0.1
	// The first forecasts soon get much better, so the hosts are packed more often then.
	if r.packing = (p.decisions < 3 || p.decisions%packEvery == 0) && p.budget >= 1; r.packing {
		r.budget = p.budget
	}
	p.decisions++
	moves, err := r.solve(ctx, r.hostsInPlay())
	for _, move := range moves {
		if r.packing && c.Host[move.VM] != problem.NoHost {
			p.budget--
		}
	}
	return simulate.Decision{Moves: moves}, err
}

// round is one decision.
type round struct {
	*simulate.Cluster
	vms, hosts []spread
	residents  [][]vmID
	present    int
	packing    bool
	budget     float64
}

func (p *Policy) survey(c *simulate.Cluster) *round {
	hosts := len(c.Problem.Hosts)
	r := &round{Cluster: c, vms: make([]spread, len(c.Host)), hosts: make([]spread, hosts), residents: make([][]vmID, hosts), present: len(c.Waiting)}
	p.outlooks = append(p.outlooks, make([]outlook, max(0, len(c.Host)-len(p.outlooks)))...)
	foresee := func(vm vmID) {
		p.outlooks[vm].catchUp(c.History[vm], c.Size(vm))
		r.vms[vm].mean, r.vms[vm].variance = p.outlooks[vm].forecast(c.Size(vm))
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

// atRisk reports whether a host needs relief. Nothing helps a VM that is alone.
func (r *round) atRisk(h hostID) bool {
	return len(r.residents[h]) > 1 && r.hosts[h].high(relieved) > r.Capacity(h) ||
		len(r.residents[h]) > 0 && r.Problem.Hosts[h].State == problem.Drain
}

// hostsInPlay lists the hosts that the search may use: those at risk, the roomiest others that are
// on, or all of them when packing, and the most efficient that are off.
func (r *round) hostsInPlay() []hostID {
	var risky, on, off []hostID
	room := make([]float64, len(r.hosts))
	for h := range hostID(len(r.hosts)) {
		switch {
		case r.atRisk(h):
			risky = append(risky, h)
		case len(r.residents[h]) > 0:
			on, room[h] = append(on, h), r.Capacity(h)-r.hosts[h].high(packed)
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
	if r.packing {
		return slices.Concat(risky, roomiest(on, len(on)), roomiest(off, 2+needed+len(on)/4))
	}
	return slices.Concat(risky, roomiest(on, 8+2*needed), roomiest(off, 2+needed))
}
