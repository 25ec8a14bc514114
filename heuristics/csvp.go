package heuristics

import (
	"context"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// CSVP is Compatibility-based Static VM Placement, of Rahman and Graham (Journal of Network and
// Computer Applications, 2017), as Algorithms 3 and 3M (mCSVP) in section 5.2.2 of Rahman's thesis
// give it. It takes turns between VMs that are critical in a resource ([problem.VM.Critical]) and
// VMs that are not, and puts each on a host where the other kind prevails, so that a busy VM has idle
// neighbours. If no VM is marked when a placer starts, there is nothing to mix, and it is [FFD].
//
// It departs from the thesis in these ways:
//   - mCSVP is stated for CPU and I/O. Here they are the two resources in which critical VMs ask for
//     the largest share of the fleet, and marks in others are ignored. With one, it is Algorithm 3.
//   - A turn ends when the other VMs match the critical one's size, as the prose says. The listing
//     waits until they exceed it, which spends two on each critical VM of their own size.
//   - Algorithm 3M.1 gives no order within a list of hosts, so that of 3.1 is used. Its line 25 is
//     read as "neither is critical", and a sum of zero as not critical. VMs that 3M loses when
//     bothRCList starts empty are placed.
//   - The degrees of criticality that the prose names appear in no listing, and are not used.
//   - Size is as for [FFD]. A host must also satisfy the rules: a list is left when 64 of its hosts
//     with room have refused, and forward filling then looks at every host.
type CSVP struct{}

// Name implements [solvers.Solver].
func (CSVP) Name() string { return "csvp" }

// Place implements [solvers.Solver].
func (csvp CSVP) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return Answer(ctx, m, csvp), nil
}

// NewPlacer implements [Policy].
func (CSVP) NewPlacer(s *problem.State, hosts []problem.HostID) Placer {
	p := &csvpPlacer{
		s: s, index: newFitIndex(s, hosts), weights: Scarcity(s.Model),
		resources: criticalResources(s.Model), aggregates: make([]aggregatedRC, s.Hosts()),
	}
	for kind := range p.lists {
		p.lists[kind] = NewHostIndex(s)
	}
	for _, h := range hosts {
		p.recount(h)
	}
	return p
}

type csvpPlacer struct {
	s       *problem.State
	index   *fitIndex
	weights []float64
	// resources are the thesis' CPU and I/O, or fewer.
	resources []int
	// aggregates is by host. lists has the hosts that are on, by the kind that prevails on them.
	aggregates []aggregatedRC
	lists      [criticalKinds]*HostIndex
	// These are by kind, and last for one batch.
	queues  [criticalKinds][]problem.Unit
	forward [criticalKinds]forwardFiller
}

// compatibleHosts gives, for each kind of VM, the lists of hosts to try: lines 19-26 of Algorithm 3M.1.
var compatibleHosts = [criticalKinds][criticalKinds]criticalKind{
	bothRC:   {notRC, secondRC, firstRC, bothRC},
	firstRC:  {secondRC, notRC, bothRC, firstRC},
	secondRC: {firstRC, bothRC, notRC, secondRC},
	notRC:    {bothRC, firstRC, secondRC, notRC},
}

// Place is Algorithm 3M. With one resource, no VM is of the kinds bothRC and secondRC, and it is Algorithm 3.
func (p *csvpPlacer) Place(ctx context.Context, units []problem.Unit) {
	units = sortedBySize(p.s.Model, units, func(demand []int64) float64 { return Size(demand, p.weights) })
	for kind := range p.queues {
		p.queues[kind], p.forward[kind] = p.queues[kind][:0], forwardFiller{}
	}
	for _, u := range units {
		kind := p.aggregateOf(u).kind()
		p.queues[kind] = append(p.queues[kind], u)
	}
	both, neither := p.takeTurns(ctx, p.queues[bothRC], p.queues[notRC])
	first, second := p.takeTurns(ctx, append(p.queues[firstRC], both...), append(p.queues[secondRC], neither...))
	for _, rest := range [...][]problem.Unit{first, second} {
		for i := 0; i < len(rest) && ctx.Err() == nil; i++ {
			p.findHost(rest[i])
		}
	}
}

func (p *csvpPlacer) size(u problem.Unit) float64 { return Size(p.s.Demand(u), p.weights) }

// takeTurns places one of a, then enough of b to match it, until either runs out. It returns what is left.
func (p *csvpPlacer) takeTurns(ctx context.Context, a, b []problem.Unit) (restOfA, restOfB []problem.Unit) {
	for ; len(a) > 0 && len(b) > 0 && ctx.Err() == nil; a = a[1:] {
		p.findHost(a[0])
		for owed := p.size(a[0]) * (1 - holeRounding); owed > 0 && len(b) > 0; b = b[1:] {
			p.findHost(b[0])
			owed -= p.size(b[0])
		}
	}
	return a, b
}

// findHost is Algorithms 3.1 and 3M.1, with the lists of hosts kept from one call to the next.
func (p *csvpPlacer) findHost(u problem.Unit) {
	own := p.aggregateOf(u)
	h := p.backfill(u, own.kind())
	if h == problem.NoHost {
		h = p.forward[own.kind()].place(p.index, u)
	}
	if h != problem.NoHost {
		p.relist(h, p.aggregates[h].plus(own))
	}
}

func (p *csvpPlacer) backfill(u problem.Unit, kind criticalKind) problem.HostID {
	for _, list := range compatibleHosts[kind] {
		if h := anyHole(u).in(p.lists[list]); h != problem.NoHost {
			p.s.Move(u, h)
			p.index.changed(h)
			return h
		}
	}
	return problem.NoHost
}

func (p *csvpPlacer) Changed(h problem.HostID) {
	if p.index.position[h] >= 0 {
		p.index.changed(h)
		p.recount(h)
	}
}

func (p *csvpPlacer) recount(h problem.HostID) {
	var sum aggregatedRC
	for _, u := range p.s.Residents(h) {
		sum = sum.plus(p.aggregateOf(u))
	}
	p.relist(h, sum)
}

// relist files a host under its new aggregate. As lines 12-13 of Algorithm 3.1 sort them, the host on
// which a kind prevails most comes first. With no marks the lists stay empty, which leaves first fit.
func (p *csvpPlacer) relist(h problem.HostID, sum aggregatedRC) {
	p.lists[p.aggregates[h].kind()].Remove(h)
	p.aggregates[h] = sum
	if len(p.resources) == 0 || !p.s.On(h) {
		return
	}
	lead := 0.0
	for i, r := range p.resources {
		lead += p.index.scale[r] * float64(max(sum[i], -sum[i]))
	}
	p.lists[sum.kind()].Set(h, -lead)
}

// aggregateOf counts a unit. One of several VMs is critical where most of its demand is.
func (p *csvpPlacer) aggregateOf(u problem.Unit) aggregatedRC {
	var sum aggregatedRC
	for _, id := range p.s.Members(u) {
		vm := &p.s.Problem.VMs[id]
		for i, r := range p.resources {
			if criticalIn(vm, r) {
				sum[i] += vm.Demand[r]
			} else {
				sum[i] -= vm.Demand[r]
			}
		}
	}
	return sum
}
