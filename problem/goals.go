package problem

import (
	"errors"
	"slices"
)

type hostsGoal struct{}

func (hostsGoal) Name() string { return "hosts" }

func (hostsGoal) Value(_ *Problem, pl Placement) float64 {
	return sumOn(pl, func(int) float64 { return 1 })
}

func (hostsGoal) Bind(p *Problem) GoalForm {
	return GoalForm{Unit: 1, On: slices.Repeat([]int64{1}, len(p.Hosts))}
}

type costGoal struct{}

func (costGoal) Name() string { return "cost" }

func (costGoal) Value(p *Problem, pl Placement) float64 {
	return sumOn(pl, func(h int) float64 { return p.Hosts[h].Cost })
}

func (costGoal) Bind(p *Problem) GoalForm {
	total := 0.0
	for h := range p.Hosts {
		total += p.Hosts[h].Cost
	}
	form := GoalForm{Unit: unitFor(total), On: make([]int64, len(p.Hosts))}
	for h := range p.Hosts {
		form.On[h] = form.points(p.Hosts[h].Cost, 1)
	}
	return form
}

type energyGoal struct{}

func (energyGoal) Name() string { return "energy" }

func (energyGoal) Validate(p *Problem) error {
	if len(p.Hosts) > 0 && !slices.ContainsFunc(p.Hosts, func(h Host) bool { return h.Power.Peak > 0 }) {
		return errors.New("no host states its power: add idle and peak watts to the hosts")
	}
	return nil
}

func (energyGoal) Value(p *Problem, pl Placement) float64 {
	loads, cpu := p.Loads(pl), p.CPU()
	return sumOn(pl, func(h int) float64 {
		host := &p.Hosts[h]
		if host.Capacity[cpu] == 0 {
			return host.Power.Idle
		}
		share := min(1, float64(loads[h][cpu])/float64(host.Capacity[cpu]))
		return host.Power.Idle + (host.Power.Peak-host.Power.Idle)*share
	})
}

func (energyGoal) Bind(p *Problem) GoalForm {
	total := 0.0
	for h := range p.Hosts {
		total += p.Hosts[h].Power.Peak
	}
	form := GoalForm{Unit: unitFor(total), On: make([]int64, len(p.Hosts)), Usage: make([]int64, len(p.Hosts)), UsageOf: p.CPU()}
	for h := range p.Hosts {
		power := p.Hosts[h].Power
		form.On[h] = form.points(power.Idle, 1)
		form.Usage[h] = form.points(power.Peak-power.Idle, 1)
	}
	form.roundsEach(len(p.Hosts) + usageNoise)
	return form
}

type balanceGoal struct{}

func (balanceGoal) Name() string { return "balance" }

func (balanceGoal) Value(p *Problem, pl Placement) float64 {
	peak := 0.0
	for h, load := range p.Loads(pl) {
		for r, capacity := range p.Hosts[h].Capacity {
			if capacity > 0 {
				peak = max(peak, float64(load[r])/float64(capacity))
			}
		}
	}
	return peak
}

func (balanceGoal) Bind(*Problem) GoalForm {
	return GoalForm{Unit: 1.0 / FullShare, Rounding: 1.0 / FullShare, Peak: true}
}

type movesGoal struct{}

func (movesGoal) Name() string { return "moves" }

func (movesGoal) Value(p *Problem, pl Placement) float64 {
	moves := 0
	for vm := range p.Current {
		if p.Moved(pl, VMID(vm)) {
			moves++
		}
	}
	return float64(moves)
}

func (movesGoal) Bind(*Problem) GoalForm { return GoalForm{Unit: 1, Move: 1} }

func sumOn(pl Placement, value func(host int) float64) float64 {
	sum := 0.0
	for h, on := range pl.On {
		if on {
			sum += value(h)
		}
	}
	return sum
}
