package solvertest

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// addReassignment adds spread, depends and transient rules, and the goals that price a reassignment.
func (d dice) addReassignment() {
	p := d.p
	for h := range p.Hosts {
		if h == 0 || !d.oneIn(4) {
			p.Hosts[h].SoftCapacity = d.quantities(2, 6)
		}
	}
	for vm := range p.VMs {
		p.VMs[vm].MoveCost = float64(d.IntN(7)) / 2
	}
	p.Rules = p.Rules[:min(1, len(p.Rules))]
	for range d.IntN(3) {
		per, group := []string{"", "zone"}[d.IntN(2)], d.risingVMs(2)
		p.Rules = append(p.Rules, []problem.Rule{
			problem.Spread{VMs: group, Min: 1 + d.IntN(len(group)), Per: per},
			problem.Depends{VMs: d.risingVMs(1), Others: d.risingVMs(1), Per: per},
			problem.Transient{Resource: d.resource()},
		}[d.IntN(3)])
	}
	cost := func() float64 { return float64(d.IntN(4)) }
	goals := []problem.Goal{
		problem.Hosts, problem.Moves, problem.MoveCost, problem.Overuse{Resource: d.resource()},
		&problem.RouteCost{Per: "zone", Domains: []string{"a", "b"}, Costs: [][]float64{{cost(), cost()}, {cost(), cost()}}},
		&problem.GroupMoves{Groups: [][]problem.VMID{d.risingVMs(2)}},
	}
	if len(p.Resources) > 1 {
		goals = append(goals, problem.Imbalance{Resource: 0, Other: 1, Ratio: float64(1+d.IntN(4)) / 2})
	}
	d.Shuffle(len(goals), func(i, j int) { goals[i], goals[j] = goals[j], goals[i] })
	p.Goals = slices.Clone(goals[:1+d.IntN(2)])
	if d.oneIn(2) {
		sum := &problem.Weighted{}
		for _, goal := range goals[:2+d.IntN(3)] {
			sum.Terms = append(sum.Terms, problem.WeightedGoal{Goal: goal, Weight: float64(1+d.IntN(20)) / 2})
		}
		p.Goals[0] = sum
	}
}

func (d dice) resource() int { return d.IntN(len(d.p.Resources)) }

func (d dice) risingVMs(fewest int) vms { return slices.Sorted(slices.Values(d.someVMs(fewest))) }
