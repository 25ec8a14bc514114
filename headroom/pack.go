package headroom

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// try judges one loss. Unless it is survived, it also returns a unit that was left over.
func (x *site) try(ctx context.Context, c *cluster, hosts []problem.HostID) (Verdict, problem.Unit) {
	all := x.lose(hosts)
	defer x.restore(hosts, all)
	units := x.needy(all)
	left := x.firstFit(c.targets, units)
	if len(left) == 0 {
		return Survives, problem.NoUnit
	}
	x.lift(units)
	verdict := x.exhaust(c, units)
	if verdict == Unknown {
		x.lift(units)
		verdict = x.searchFor(ctx, c)
	}
	return verdict, left[0]
}

// packing is a depth-first search over all ways to restart some units.
type packing struct {
	*site
	units []problem.Unit
	// options lists, for each unit, the hosts that had room for it alone.
	options [][]problem.HostID
	limit   int64
	// partial says that a unit of several VMs was tried in only one choice of cells.
	partial bool
}

// exhaust tries every way to restart the units, within a limit of work.
func (x *site) exhaust(c *cluster, units []problem.Unit) Verdict {
	const mostWork = 3_000_000
	k := packing{site: x, units: units, limit: x.work + mostWork}
	if !x.fitByVolume(c, units) {
		return Fails
	}
	for _, u := range units {
		options := slices.DeleteFunc(slices.Clone(c.targets), func(h problem.HostID) bool {
			return x.lost[h] || !x.s.Fits(u, h) || !x.s.Allowed(u, h) || !x.s.Followed(u) && !x.s.Admits(u, h)
		})
		if len(options) == 0 {
			return Fails
		}
		// The tightest first, which is the opposite of what has just failed.
		slices.Reverse(options)
		if k.options, x.work = append(k.options, options), x.work+int64(len(c.targets)); x.work > k.limit {
			return Unknown
		}
	}
	switch {
	case k.place(0, 0):
		return Survives
	case x.work > k.limit || (k.partial || slices.ContainsFunc(units, x.s.Followed)) && len(units) > 1:
		// A tracker may accept in another order what it refuses in this one.
		return Unknown
	}
	return Fails
}

// fitByVolume counts only the hosts that have room for some unit.
func (x *site) fitByVolume(c *cluster, units []problem.Unit) bool {
	lack, least := make([]int64, x.s.Width()), slices.Clone(x.s.Demand(units[0]))
	for _, u := range units {
		for r, quantity := range x.s.Demand(u) {
			lack[r], least[r] = lack[r]+quantity, min(least[r], quantity)
		}
	}
	for _, h := range c.targets {
		if x.lost[h] || !problem.Fits(least, x.s.Free(h)) {
			continue
		}
		for r, free := range x.s.Free(h) {
			lack[r] -= max(0, free)
		}
	}
	return slices.Max(lack) <= 0
}

// place restarts the units from the i-th on. Like units take their options in order.
func (k *packing) place(i, first int) bool {
	if i == len(k.units) {
		return true
	}
	u := k.units[i]
	for option := first; option < len(k.options[i]) && k.work <= k.limit; option++ {
		h := k.options[i][option]
		if !k.takes(h, u) {
			continue
		}
		next := 0
		if i+1 < len(k.units) && k.s.Compare(u, k.units[i+1]) == 0 {
			next = option
		}
		for range k.seatings(u, h) {
			if k.work += 10; k.place(i+1, next) {
				return true
			}
		}
	}
	return false
}

// searchFor hands a loss that is too hard to exhaust to the search, with all other VMs pinned.
func (x *site) searchFor(ctx context.Context, c *cluster) Verdict {
	const mostVMs = 20_000
	p := *x.s.Problem
	if len(p.VMs) > mostVMs {
		return Unknown
	}
	x.work += 20_000_000
	p.Hosts, p.VMs, p.Current = slices.Clone(p.Hosts), slices.Clone(p.VMs), slices.Clone(p.Current)
	p.CurrentCells = slices.Clone(p.CurrentCells)
	for h := range p.Hosts {
		p.Hosts[h].State, p.Hosts[h].KeepOn = problem.Cordoned, true
	}
	for _, h := range c.targets {
		if !x.lost[h] {
			p.Hosts[h].State = problem.Active
		}
	}
	var restarting []problem.VMID
	for i, h := range p.Current {
		switch vm := problem.VMID(i); {
		case h != problem.NoHost && x.lost[h] && !x.bound[x.s.UnitOf(vm)]:
			p.Current[vm], restarting = problem.NoHost, append(restarting, vm)
			if p.CurrentCells != nil {
				p.CurrentCells[vm] = 0
			}
		case h != problem.NoHost:
			p.VMs[vm].Pinned = true
		}
	}
	result, err := solvers.Solve(ctx, search.Solver{}, &p, solvers.Options{Threads: 1})
	if err != nil || slices.ContainsFunc(restarting, func(vm problem.VMID) bool { return result.Placement.Host[vm] == problem.NoHost }) {
		return Unknown
	}
	return Survives
}
