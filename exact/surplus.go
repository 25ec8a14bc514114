package exact

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// enclosure is some hosts, and the units that can end on no others.
type enclosure struct {
	hosts []problem.HostID
	units []problem.Unit
}

func (x *relaxation) unitsWhere(wanted func(problem.Unit) bool) []problem.Unit {
	var units []problem.Unit
	for u := range problem.Unit(x.Units()) {
		if wanted(u) {
			units = append(units, u)
		}
	}
	return units
}

// enclosures returns those that matter most to some units, from the fewest hosts up to all of them.
func (x *relaxation) enclosures(units []problem.Unit) []enclosure {
	var all []enclosure
	for _, pool := range x.Pools(units) {
		e, within := enclosure{hosts: slices.Collect(pool.Hosts.All())}, map[int]bool{}
		for _, u := range units {
			targets, id := x.Targets(u)
			if _, known := within[id]; !known {
				within[id] = pool.Hosts.Covers(targets)
			}
			if within[id] && (!x.mayStay(u) || pool.Hosts.Has(x.Home(u))) {
				e.units = append(e.units, u)
			}
		}
		all = append(all, e)
	}
	slices.SortStableFunc(all, func(a, b enclosure) int { return len(a.hosts) - len(b.hosts) })
	return append(all, enclosure{hosts: x.usable, units: units})
}

// Surplus is what a divided problem has too much of.
type Surplus struct {
	// Units are new ones without which nothing is known to be short. The others may still not fit.
	Units []problem.Unit
	// Fewest is a number of VMs that every placement with no breach leaves out. Both it and Units
	// pass over the homeless.
	Fewest int
}

// Surplus chooses few VMs to leave out where totals or cells are short. Those of the smallest set of
// hosts go first, as that also relieves the sets around it. It may stop when the context ends.
func (p *Prover) Surplus(ctx context.Context) Surplus {
	x := p.relax(nil, false, problem.FullShare)
	var surplus Surplus
	out := make([]bool, x.Units())
	for _, e := range x.enclosures(x.unitsWhere(func(u problem.Unit) bool { return x.homeless(u) == "" })) {
		if ctx.Err() != nil {
			break
		}
		_, fewest := x.worstShortage(e)
		surplus.Fewest = max(surplus.Fewest, fewest)
		// What is shortest changes as units go, so only half go before another look.
		const mostLooks = 24
		for look := 0; fewest > 0 && look < mostLooks && ctx.Err() == nil; look++ {
			e.units = slices.DeleteFunc(slices.Clone(e.units), func(u problem.Unit) bool { return out[u] })
			var going []problem.Unit
			going, fewest = x.worstShortage(e)
			for _, u := range going[:(len(going)+1)/2] {
				out[u], surplus.Units = true, append(surplus.Units, u)
			}
		}
	}
	return surplus
}

// worstShortage returns the result of heaviest for the measure that takes the most VMs to meet.
func (x *relaxation) worstShortage(e enclosure) (going []problem.Unit, fewest int) {
	measures := x.cellMeasures(e.units, e.hosts)
	for r := range x.Width() {
		measures = append(measures, measure{
			unit: func(u problem.Unit) int64 { return x.Demand(u)[r] },
			host: func(h problem.HostID) int64 { return x.roomOf(h)[r] },
		})
	}
	for _, m := range measures {
		if need, supply := m.weigh(e.units, e.hosts); need > supply {
			if units, vms := x.heaviest(e.units, m, need-supply); vms > fewest {
				going, fewest = units, vms
			}
		}
	}
	return going, fewest
}

// heaviest returns the new units, worth the most for each VM, that make up an excess, and a number of
// VMs that no such choice goes below. Of units that are worth about the same, the largest come first.
func (x *relaxation) heaviest(units []problem.Unit, m measure, excess int64) (going []problem.Unit, fewest int) {
	type candidate struct {
		unit        problem.Unit
		worth, size float64
	}
	var candidates []candidate
	// worths is by VM. Rounded up, they can only make fewer VMs seem enough.
	var worths []int64
	for _, u := range units {
		worth, vms := m.unit(u), int64(len(x.Members(u)))
		if worth == 0 || x.Home(u) != problem.NoHost {
			continue
		}
		c := candidate{unit: u, worth: math.Round(200 * math.Log(float64(worth)/float64(vms)))}
		for r, quantity := range x.Demand(u) {
			c.size += float64(quantity) / float64(max(1, x.demand[r])) / float64(vms)
		}
		candidates = append(candidates, c)
		worths = append(worths, slices.Repeat([]int64{ceilDiv(worth, vms)}, int(vms))...)
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(b.size, a.size), cmp.Compare(a.unit, b.unit))
	})
	for left := excess; left > 0 && len(going) < len(candidates); {
		u := candidates[len(going)].unit
		going, left = append(going, u), left-m.unit(u)
	}
	slices.Sort(worths)
	for ; excess > 0 && fewest < len(worths); fewest++ {
		excess -= worths[len(worths)-1-fewest]
	}
	return going, fewest
}
