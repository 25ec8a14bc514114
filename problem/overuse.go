package problem

import (
	"cmp"
	"errors"
	"slices"
)

// Overuse is the goal that sums what VMs take of a resource beyond each host's [Host.SoftCapacity].
type Overuse struct {
	// Resource indexes the problem's resources.
	Resource int
}

// Name implements [Goal].
func (Overuse) Name() string { return "overuse" }

// Validate implements [Validator].
func (o Overuse) Validate(p *Problem) error {
	if len(p.Hosts) > 0 && !slices.ContainsFunc(p.Hosts, func(h Host) bool { return h.SoftCapacity != nil }) {
		return errors.New("no host states a soft capacity: add soft_capacity to the hosts")
	}
	return p.validateResource(o.Resource)
}

func (o Overuse) soft(host *Host) int64 {
	if host.SoftCapacity == nil {
		return host.Capacity[o.Resource]
	}
	return host.SoftCapacity[o.Resource]
}

// Value implements [Goal].
func (o Overuse) Value(p *Problem, pl Placement) float64 {
	var sum int64
	for h, taken := range p.taken(pl, o.Resource) {
		sum += max(0, taken-o.soft(&p.Hosts[h]))
	}
	return p.Resources[o.Resource].Amount(sum)
}

// taken returns what the VMs on each host take of a resource.
func (p *Problem) taken(pl Placement, r int) []int64 {
	taken := make([]int64, len(p.Hosts))
	for vm, h := range pl.Host {
		if h != NoHost {
			taken[h] += p.Demand(pl, VMID(vm))[r]
		}
	}
	return taken
}

// Bind implements [GoalBinder].
func (o Overuse) Bind(p *Problem) GoalForm {
	hinge := Hinge{Base: make([]float64, len(p.Hosts)), Slopes: []Slope{{o.Resource, -1}}}
	var demand int64
	for vm := range p.VMs {
		demand += p.VMs[vm].Demand[o.Resource]
	}
	for h := range p.Hosts {
		// A soft capacity that stands for no limit must not coarsen the score.
		room := p.Hosts[h].Room(o.Resource)
		hinge.Base[h] = float64(room - min(o.soft(&p.Hosts[h]), max(room, demand)))
	}
	return hinge.form(p, p.Resources[o.Resource].Amount(1))
}

// Imbalance is the goal that sums, over all hosts, by how much Ratio times the free Resource exceeds
// the free Other. It keeps CPU from being left free on a host with no memory to go with it.
type Imbalance struct {
	// Resource and Other index the problem's resources.
	Resource, Other int
	Ratio           float64
}

// Name implements [Goal].
func (Imbalance) Name() string { return "imbalance" }

// Validate implements [Validator].
func (b Imbalance) Validate(p *Problem) error {
	if !inRange(b.Ratio) {
		return outOfRange("ratio", b.Ratio)
	}
	return cmp.Or(p.validateResource(b.Resource), p.validateResource(b.Other))
}

// Value implements [Goal].
func (b Imbalance) Value(p *Problem, pl Placement) float64 {
	first, other, sum := p.taken(pl, b.Resource), p.taken(pl, b.Other), 0.0
	for h := range p.Hosts {
		host := &p.Hosts[h]
		wanted := b.Ratio * p.Resources[b.Resource].Amount(host.Room(b.Resource)-first[h])
		sum += max(0, wanted-p.Resources[b.Other].Amount(host.Room(b.Other)-other[h]))
	}
	return sum
}

// Bind implements [GoalBinder].
func (b Imbalance) Bind(p *Problem) GoalForm {
	slopes := []Slope{{b.Resource, b.Ratio * p.Resources[b.Resource].Amount(1)}, {b.Other, -p.Resources[b.Other].Amount(1)}}
	return Hinge{Base: make([]float64, len(p.Hosts)), Slopes: slopes}.form(p, 1)
}
