package heuristics

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// aiatpTries bounds the searches that no index serves: the hosts whose rules refuse part of a
// request, and the equally near hosts on which to make room.
const aiatpTries = 64

// alloc is ALLOC for a new request (lines 9-10), from a position among the hosts. It returns the
// host that took the request, or its first part.
func (a *Autoscaler) alloc(ctx context.Context, units []problem.Unit, current int) problem.HostID {
	for len(units) > 0 && ctx.Err() == nil {
		for part := len(units); part > 0; part /= 2 {
			h := a.firstFit(units[:part], current)
			if h == problem.NoHost && current > 0 {
				h = a.firstFit(units[:part], 0)
			}
			if h != problem.NoHost {
				a.scaleUp(ctx, units[part:], []problem.HostID{h}, false)
				return h
			}
		}
		units = units[1:]
	}
	return problem.NoHost
}

// firstFit moves the units to the first host from a position that takes them all.
func (a *Autoscaler) firstFit(units []problem.Unit, from int) problem.HostID {
	demand := a.demand(units)
	for refusals := 0; refusals < aiatpTries; from++ {
		if from = a.index.findFor(units[0], demand, from); from == len(a.index.hosts) {
			break
		}
		if h := a.index.hosts[from]; problem.Fits(demand, a.s.Free(h)) {
			if a.coallocate(units, h) {
				return h
			}
			refusals++
		}
	}
	return problem.NoHost
}

// coallocate moves units that are in one place to a host: all of them, or none (Eq. 6).
func (a *Autoscaler) coallocate(units []problem.Unit, h problem.HostID) bool {
	from := a.s.Host(units[0])
	for i, u := range units {
		if !a.s.Accepts(u, h) {
			for _, moved := range units[:i] {
				a.moveBack(moved, from)
			}
			return false
		}
		a.s.CopyCells(u, a.wasIn)
		a.move(u, h)
	}
	return true
}

// scaleUp is ALLOC for additional VMs (lines 3-8) of a request that runs on some hosts. Each goes
// to one of those, or else to the nearest neighbour of the first.
func (a *Autoscaler) scaleUp(ctx context.Context, units []problem.Unit, running []problem.HostID, mayDisplace bool) {
	fixed := running[0]
	for _, u := range units {
		if ctx.Err() != nil {
			return
		}
		if i := slices.IndexFunc(running, func(h problem.HostID) bool { return a.s.Accepts(u, h) }); i >= 0 {
			a.move(u, running[i])
			running = running[i:]
		} else if !mayDisplace || !a.displaceAmong(u, running) {
			if h := a.placeNear(u, fixed, mayDisplace); h != problem.NoHost {
				running = []problem.HostID{h}
			}
		}
	}
}

// placeNear is line 8. Of equally near hosts it takes one with room before it makes room on one.
func (a *Autoscaler) placeNear(u problem.Unit, fixed problem.HostID, mayDisplace bool) problem.HostID {
	if a.network == nil {
		a.network = newNetworkTree(a.s, a.index.hosts)
	}
	for distance := 1; distance <= len(a.s.Problem.Topology)+1; distance++ {
		from, to := a.network.within(fixed, distance)
		if at := a.network.find(u, from); at < to {
			a.move(u, a.network.hosts[at])
			break
		}
		if mayDisplace && a.displaceAmong(u, a.network.hosts[from:to]) {
			break
		}
	}
	return a.s.Host(u)
}

func (a *Autoscaler) displaceAmong(u problem.Unit, hosts []problem.HostID) bool {
	return slices.ContainsFunc(hosts[:min(len(hosts), aiatpTries)], func(h problem.HostID) bool {
		return a.s.Allowed(u, h) && a.displace(u, h)
	})
}

// displace is lines 5-7: it puts a unit on a host by moving another request away by first fit.
func (a *Autoscaler) displace(u problem.Unit, h problem.HostID) bool {
	for _, x := range a.yielding(u, h) {
		to := a.firstFit(x.units, 0)
		if to == problem.NoHost {
			continue
		}
		limit := a.s.Problem.MaxMoves
		if (limit == nil || a.s.Moved() <= *limit) && a.s.Accepts(u, h) {
			a.move(u, h)
			for _, v := range x.units {
				a.displaced[v], a.migrations = true, append(a.migrations, Displacement{v, h, to})
			}
			return true
		}
		for _, v := range x.units {
			a.moveBack(v, h)
		}
	}
	return false
}

// yielding returns the requests on a host whose leaving would make room for a unit: independent
// VMs before communicating ones, as in the paper, then the smallest, then those not moved before.
func (a *Autoscaler) yielding(u problem.Unit, h problem.HostID) []aiatpTask {
	var tasks []aiatpTask
	for _, v := range slices.Sorted(slices.Values(a.s.Residents(h))) {
		x := aiatpTask{units: []problem.Unit{v}, tenant: a.tenantOf[v]}
		if x.tenant != nil {
			if x.tenant.kind == Autoscaling {
				continue
			}
			x.units = slices.DeleteFunc(slices.Clone(x.tenant.units), func(w problem.Unit) bool { return a.s.Host(w) != h })
		}
		freed := slices.Clone(a.demand(x.units))
		x.size = Size(freed, a.weights)
		for r, free := range a.s.Free(h) {
			freed[r] += free
		}
		if x.units[0] == v && problem.Fits(a.s.Demand(u), freed) && !slices.ContainsFunc(x.units, a.s.Fixed) {
			tasks = append(tasks, x)
		}
	}
	last := func(condition bool) int {
		if condition {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(tasks, func(x, y aiatpTask) int {
		return cmp.Or(
			last(x.tenant != nil)-last(y.tenant != nil),
			cmp.Compare(x.size, y.size),
			last(a.displaced[x.units[0]])-last(a.displaced[y.units[0]]),
		)
	})
	return tasks
}
