package problem

import (
	"math"
	"slices"
)

// oracle tracks a rule or goal that has no faster form, by judging the whole placement. That
// placement has no cells.
type oracle struct {
	problem   *Problem
	placement Placement
	residents []int
	judge     func(Placement) int64
	// value is the judgement of the placement, unless it is stale.
	value int64
	stale bool
}

func newOracle(p *Problem, judge func(Placement) int64) *oracle {
	empty := p.placeIn(slices.Repeat([]HostID{NoHost}, len(p.VMs)), nil)
	return &oracle{problem: p, placement: empty, residents: make([]int, len(p.Hosts)), judge: judge}
}

// newRuleOracle counts a new breach as worse than all the old ones, so that no move trades an old
// breach for a new one.
func newRuleOracle(p *Problem, rule Rule) *oracle {
	before := rule.Check(p, p.Start())
	weight := int64(1)
	for _, breach := range before {
		weight += max(breach.Amount, 1)
	}
	return newOracle(p, func(pl Placement) int64 {
		breaches := rule.Check(p, pl)
		if len(before) > 0 {
			markOld(breaches, before)
		}
		var sum int64
		for _, breach := range breaches {
			sum += max(breach.Amount, 1)
			if !breach.Old {
				sum += weight
			}
		}
		return sum
	})
}

// bindGoal returns the goal's own form, or one that keeps six decimals of its value.
func bindGoal(p *Problem, goal Goal) GoalForm {
	if binder, ok := goal.(GoalBinder); ok {
		return binder.Bind(p)
	}
	start := math.Abs(goal.Value(p, p.Start()))
	unit := max(1e-6, unitFor(start))
	judge := func(pl Placement) int64 { return int64(math.Round(goal.Value(p, pl) / unit)) }
	return GoalForm{
		Unit: unit, Rounding: unit / 2, Signed: true, Track: func() Tracker { return newOracle(p, judge) },
		reach: max(start, 1e8) / unit,
	}
}

func (o *oracle) Delta(vm VMID, from, to HostID) int64 {
	if o.stale {
		o.value = o.judge(o.placement)
	}
	o.Apply(vm, from, to)
	after := o.judge(o.placement)
	o.Apply(vm, to, from)
	o.stale = false
	return after - o.value
}

func (o *oracle) Apply(vm VMID, from, to HostID) {
	o.stale = true
	o.placement.Host[vm] = to
	if from != NoHost {
		o.residents[from]--
		o.placement.On[from] = o.residents[from] > 0 || o.problem.Hosts[from].KeepOn
	}
	if to != NoHost {
		o.residents[to]++
		o.placement.On[to] = true
	}
}
