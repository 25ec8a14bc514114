package resultfile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Online returns the current placement with every active host that exists switched on, empty or not.
func Online(p *problem.Problem) problem.Placement {
	pl := p.Start()
	for h := range p.Hosts {
		pl.On[h] = pl.On[h] || p.Hosts[h].State == problem.Active && p.Hosts[h].Offer == ""
	}
	return pl
}

// Before returns the placement that a result is compared with. An export lists the hosts that are
// online, so its empty ones count. Elsewhere an empty host is only one that could be used.
func Before(p *problem.Problem) problem.Placement {
	if p.Platform != "" && p.Running() {
		return Online(p)
	}
	return p.Start()
}

// Fleet is what a result keeps, buys and retires.
type Fleet struct {
	Types                 []FleetType
	CostBefore, CostAfter float64
	// Bound is minus infinity if cost is no goal, or has no bound.
	Bound float64
}

// FleetType counts the hosts of one type.
type FleetType struct {
	Name              string
	Keep, Buy, Retire int
	// Cost is that of the hosts kept and bought.
	Cost float64
}

// Saving is negative if the fleet comes to cost more.
func (f *Fleet) Saving() float64 {
	if saving := f.CostBefore - f.CostAfter; math.Abs(saving) > 1e-9*f.CostBefore {
		return saving
	}
	return 0
}

// FleetOf sums up a result by type of host, the costliest first. It is nil if no host is on offer.
func FleetOf(p *problem.Problem, result *solvers.Result) *Fleet {
	if !slices.ContainsFunc(p.Hosts, func(host problem.Host) bool { return host.Offer != "" }) {
		return nil
	}
	before, after := Before(p), result.Placement
	fleet := &Fleet{CostBefore: problem.Cost.Value(p, before), CostAfter: problem.Cost.Value(p, after), Bound: math.Inf(-1)}
	if cost, isGoal := result.Goal(problem.Cost.Name()); isGoal {
		fleet.Bound = cost.Bound
	}
	index := map[string]int{}
	for h := range p.Hosts {
		if !before.On[h] && !after.On[h] {
			continue
		}
		host := &p.Hosts[h]
		name := typeOf(p, host)
		if _, known := index[name]; !known {
			index[name], fleet.Types = len(fleet.Types), append(fleet.Types, FleetType{Name: name})
		}
		switch t := &fleet.Types[index[name]]; {
		case !after.On[h]:
			t.Retire++
		case host.Offer != "":
			t.Buy, t.Cost = t.Buy+1, t.Cost+host.Cost
		default:
			t.Keep, t.Cost = t.Keep+1, t.Cost+host.Cost
		}
	}
	slices.SortStableFunc(fleet.Types, func(a, b FleetType) int { return cmp.Compare(b.Cost, a.Cost) })
	return fleet
}

// typeOf names a host's type, or failing that its size.
func typeOf(p *problem.Problem, host *problem.Host) string {
	if name := cmp.Or(host.Offer, host.Labels["type"], host.Labels["node.kubernetes.io/instance-type"]); name != "" {
		return name
	}
	const mostNamed = 3
	var sizes []string
	for r, resource := range p.Resources {
		if host.Capacity[r] > 0 && len(sizes) < mostNamed {
			sizes = append(sizes, resource.Format(host.Capacity[r])+" "+resource.Name)
		}
	}
	return "(" + strings.Join(sizes, ", ") + ")"
}

func (d *stream) fleet(fleet *Fleet) {
	d.block('{', '}', func() {
		d.key("cost_before").number(fleet.CostBefore)
		d.key("cost_after").number(fleet.CostAfter)
		d.key("saving").number(fleet.Saving())
		if !math.IsInf(fleet.Bound, 0) {
			d.key("bound").number(fleet.Bound)
		}
		d.key("types").block('[', ']', func() {
			for _, t := range fleet.Types {
				d.item().oneLine('{', '}', func() {
					d.key("type").text(t.Name)
					d.key("keep").number(float64(t.Keep))
					d.key("buy").number(float64(t.Buy))
					d.key("retire").number(float64(t.Retire))
					d.key("cost").number(t.Cost)
				})
			}
		})
	})
}
