package solvertest

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// addFragments makes the first or second goal fragments, or a sum of goals with every kind of part.
func (d dice) addFragments() {
	p := d.p
	shape := &problem.Fragments{Shape: d.quantities(0, 4)}
	shape.Shape[0]++
	if d.oneIn(2) {
		d.divide()
		shape.Cells = d.IntN(3)
	}
	var goal problem.Goal = shape
	if d.oneIn(2) {
		for h := range p.Hosts {
			p.Hosts[h].SoftCapacity = d.quantities(2, 6)
		}
		terms, sum := append(problem.BuiltinGoals(), shape, problem.Overuse{Resource: d.resource()}), &problem.Weighted{}
		for _, i := range d.Perm(len(terms))[:2+d.IntN(3)] {
			sum.Terms = append(sum.Terms, problem.WeightedGoal{Goal: terms[i], Weight: float64(1+d.IntN(30)) / 10})
		}
		goal = sum
	}
	other := []problem.Goal{problem.Moves, problem.Hosts, problem.Balance}[d.IntN(3)]
	p.Goals = [][]problem.Goal{{goal}, {goal, other}, {other, goal}}[d.IntN(3)]
}

func (d dice) addTenants() {
	p := d.p
	p.Rules = append(p.Rules[:min(1, len(p.Rules))], problem.Join{VMs: d.someVMs(3)}, problem.Balanced{VMs: d.someVMs(3), Percent: 30 + d.IntN(50)})
	if d.oneIn(2) {
		return
	}
	inBytes := func(quantities []int64, less int64) (bytes []int64) {
		for _, quantity := range quantities {
			bytes = append(bytes, max(0, quantity<<34-less))
		}
		return bytes
	}
	for h := range p.Hosts {
		p.Hosts[h].Capacity, p.Hosts[h].Overhead = inBytes(p.Hosts[h].Capacity, 0), inBytes(p.Hosts[h].Overhead, 0)
	}
	for vm := range p.VMs {
		p.VMs[vm].Demand = inBytes(p.VMs[vm].Demand, d.Int64N(1<<32))
	}
}

// addService adds a service of two or three VMs, some of which may run, and at times a rule on them.
func (d dice) addService() {
	p := d.p
	s := problem.Service{Label: "web", Rate: float64(2 + d.IntN(6)), Min: d.quantities(0, 1), Max: d.quantities(4, 6)}
	if d.oneIn(3) {
		s.Table = []problem.SizedRate{{Size: d.quantities(1, 2), Rate: 2}, {Size: d.quantities(2, 4), Rate: 5}}
	} else {
		for _, per := range d.quantities(1, 4) {
			s.Per = append(s.Per, float64(per)/3)
		}
	}
	for i := range 2 + d.IntN(3)/2 {
		vm, home := problem.VM{Name: fmt.Sprint("web-", i), Demand: s.Min}, none
		if p.Current != nil && d.oneIn(2) {
			vm.Demand, vm.Pinned, home = d.quantities(1, 4), d.oneIn(8), d.host()
		}
		s.VMs, p.VMs = append(s.VMs, problem.VMID(len(p.VMs))), append(p.VMs, vm)
		if p.Current != nil {
			p.Current = append(p.Current, home)
		}
	}
	p.Rules = append(p.Rules, s)
	if d.oneIn(2) {
		p.Rules = append(p.Rules, d.rule())
	}
}

func (d dice) keepOnlyPacking() {
	p := d.p
	p.Current, p.MaxMoves = nil, nil
	for vm := range p.VMs {
		p.VMs[vm].Pinned = false
	}
	p.Goals = [][]problem.Goal{
		{problem.Hosts}, {problem.Cost}, {problem.Hosts, problem.Cost}, {problem.Cost, problem.Moves, problem.Hosts},
	}[d.IntN(4)]
	if d.oneIn(5) {
		for h := range p.Hosts {
			p.Hosts[h].Cost /= 7
		}
	}
	p.Rules = slices.DeleteFunc(p.Rules, func(rule problem.Rule) bool {
		switch rule := rule.(type) {
		case problem.Together:
			return rule.Per != ""
		case problem.Apart:
			return rule.Per != ""
		case problem.Avoid:
			return true
		}
		return false
	})
}
