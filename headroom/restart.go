package headroom

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// restartable returns the problem as it is after a failure: no pin, budget, join, transient or
// limit of moves holds.
func restartable(p *problem.Problem, pl problem.Placement) *problem.Problem {
	q := *p
	q.Current, q.MaxMoves, q.Traffic, q.Goals = pl.Host, nil, nil, []problem.Goal{problem.Hosts}
	q.CurrentCells, q.NoPlan = p.FillCells(pl).Cells, "VMs restart"
	q.VMs = slices.Clone(p.VMs)
	for vm := range q.VMs {
		q.VMs[vm].Pinned, q.VMs[vm].Demand = false, p.Demand(pl, problem.VMID(vm))
	}
	q.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(rule problem.Rule) bool {
		switch rule.(type) {
		case problem.Budget, problem.Join, problem.Transient:
			return true
		}
		return false
	})
	return withoutStopped(&q, pl)
}

// cluster is hosts that take over from each other.
type cluster struct {
	name  string
	hosts []problem.HostID
	// domains are the sets of hosts that are lost together.
	domains [][]problem.HostID
	// targets are the hosts that are on and take VMs, the roomiest first.
	targets []problem.HostID
}

// site is a placement on which losses are tried, and undone.
type site struct {
	s    *problem.State
	need Need
	// home is where each unit is between losses, and cells the cells of each VM then.
	home     []problem.HostID
	cells    []problem.CellSet
	on, lost []bool
	clusters []*cluster
	// domainOf numbers each host's domain within its cluster.
	domainOf []int
	scarcity []float64
	bound    []bool
	// work counts looks at hosts.
	work int64
}

func newSite(p *problem.Problem, pl problem.Placement, need Need) (*site, error) {
	m, err := problem.Compile(restartable(p, pl))
	if err != nil {
		return nil, err
	}
	m = m.Incautious()
	x := &site{
		s: problem.NewState(m), need: need, on: slices.Clone(pl.On), lost: make([]bool, m.Hosts()),
		domainOf: make([]int, m.Hosts()), scarcity: heuristics.Scarcity(m), bound: make([]bool, m.Units()),
	}
	x.home, x.cells = m.Homes(), slices.Clone(m.Problem.CurrentCells)
	x.s.Restore(problem.Layout{Hosts: x.home, Cells: x.cells})
	x.formClusters()
	for _, c := range x.clusters {
		x.markBound(c)
	}
	return x, nil
}

func (x *site) formClusters() {
	type domainKey struct{ cluster, value string }
	byName, domains := map[string]*cluster{}, map[domainKey]int{}
	for h := range problem.HostID(x.s.Hosts()) {
		host := &x.s.Problem.Hosts[h]
		name := host.Labels[ClusterLabel]
		if byName[name] == nil {
			byName[name] = &cluster{name: name}
			x.clusters = append(x.clusters, byName[name])
		}
		c, key := byName[name], domainKey{name, host.Labels[x.need.Per]}
		domain, known := domains[key]
		if x.need.Per == "" || !known {
			domain, c.domains = len(c.domains), append(c.domains, nil)
			domains[key] = domain
		}
		x.domainOf[h], c.domains[domain], c.hosts = domain, append(c.domains[domain], h), append(c.hosts, h)
		if x.on[h] && host.State == problem.Active {
			c.targets = append(c.targets, h)
		}
	}
	for _, c := range x.clusters {
		slices.SortStableFunc(c.targets, func(a, b problem.HostID) int { return cmp.Compare(x.size(x.s.Free(b)), x.size(x.s.Free(a))) })
	}
}

// markBound marks the units that could run in no other domain, though there are others.
func (x *site) markBound(c *cluster) {
	active := slices.DeleteFunc(slices.Clone(c.hosts), func(h problem.HostID) bool { return x.s.Problem.Hosts[h].State != problem.Active })
	// Units in one domain with the same targets mostly share their way out.
	wayOut := map[int]problem.HostID{}
	for _, h := range c.hosts {
		if !slices.ContainsFunc(active, func(other problem.HostID) bool { return x.domainOf[other] != x.domainOf[h] }) {
			continue
		}
		for _, u := range x.s.Residents(h) {
			_, id := x.s.Targets(u)
			takes := func(other problem.HostID) bool { return x.domainOf[other] != x.domainOf[h] && x.s.Allowed(u, other) }
			if known, has := wayOut[id]; has && takes(known) {
				continue
			}
			i := slices.IndexFunc(active, takes)
			if x.bound[u] = i < 0; i >= 0 {
				wayOut[id] = active[i]
			}
		}
	}
}

func (x *site) size(quantities []int64) float64 { return heuristics.Size(quantities, x.scarcity) }

// demand sums that of some units.
func (x *site) demand(units []problem.Unit) []int64 {
	total := make([]int64, x.s.Width())
	for _, u := range units {
		for r, quantity := range x.s.Demand(u) {
			total[r] += quantity
		}
	}
	return total
}

// lose takes hosts away, and returns the units that must restart, the largest first.
// Call restore afterwards.
func (x *site) lose(hosts []problem.HostID) []problem.Unit {
	var units []problem.Unit
	for _, h := range hosts {
		x.lost[h] = true
		units = append(units, x.s.Residents(h)...)
	}
	for _, u := range units {
		x.s.Move(u, problem.NoHost)
	}
	x.work += int64(50 * len(units))
	slices.SortFunc(units, func(u, v problem.Unit) int {
		return cmp.Or(cmp.Compare(x.size(x.s.Demand(v)), x.size(x.s.Demand(u))), x.s.Compare(u, v), cmp.Compare(u, v))
	})
	return units
}

func (x *site) restore(hosts []problem.HostID, units []problem.Unit) {
	for _, u := range units {
		x.s.MoveWith(u, x.home[u], x.cells)
	}
	for _, h := range hosts {
		x.lost[h] = false
	}
}

func (x *site) needy(units []problem.Unit) []problem.Unit {
	return slices.DeleteFunc(slices.Clone(units), func(u problem.Unit) bool { return x.bound[u] })
}

func (x *site) takes(h problem.HostID, u problem.Unit) bool {
	x.work++
	return !x.lost[h] && x.s.Accepts(u, h)
}

// firstFit restarts what it can, and returns the units left. One that waits for another gets a second try.
func (x *site) firstFit(targets []problem.HostID, units []problem.Unit) []problem.Unit {
	left := slices.Clone(units)
	for before := len(left) + 1; len(left) < before && len(left) > 0; {
		before = len(left)
		x.fitEach(targets, left)
		left = slices.DeleteFunc(left, func(u problem.Unit) bool { return x.s.Host(u) != problem.NoHost })
		if !x.s.Tracked() {
			break
		}
	}
	return left
}

// fitEach puts each unit on the first target that takes it. It turns to an index of the targets once
// looking through them has cost more than making one does.
func (x *site) fitEach(targets []problem.HostID, units []problem.Unit) {
	indexing := int64(100_000 + 10*(x.s.Units()+x.s.Hosts()))
	for i, limit := 0, x.work+indexing; i < len(units); i++ {
		if x.work > limit {
			left := slices.DeleteFunc(slices.Clone(targets), func(h problem.HostID) bool { return x.lost[h] })
			heuristics.Fit{}.NewPlacer(x.s, left).Place(context.Background(), units[i:])
			x.work += indexing + int64(50*len(units))
			return
		}
		if at := slices.IndexFunc(targets, func(h problem.HostID) bool { return x.takes(h, units[i]) }); at >= 0 {
			x.s.Move(units[i], targets[at])
		}
	}
}

func (x *site) lift(units []problem.Unit) {
	for _, u := range units {
		x.s.Move(u, problem.NoHost)
	}
}
