package problem

import "slices"

// WithoutVMs returns a copy in which the marked VMs are new, take nothing, and count for no rule or
// traffic. They keep their numbers, so a placement of the other VMs serves for both problems.
// Services become plain [Apart] rules, and their other VMs keep their sizes.
func (p *Problem) WithoutVMs(absent []bool) *Problem {
	q := *p
	q.VMs, q.Current, q.Rules = slices.Clone(p.VMs), slices.Clone(p.Current), slices.Clone(p.Rules)
	q.CurrentCells = slices.Clone(p.CurrentCells)
	nothing := make([]int64, len(p.Resources))
	for vm := range q.VMs {
		if absent[vm] {
			q.VMs[vm] = VM{Name: p.VMs[vm].Name, Demand: nothing}
			if q.Current != nil {
				q.Current[vm] = NoHost
			}
			if q.CurrentCells != nil {
				q.CurrentCells[vm] = 0
			}
		}
	}
	q.Traffic = slices.DeleteFunc(slices.Clone(p.Traffic), func(f Flow) bool { return absent[f.A] || absent[f.B] })
	for i, rule := range q.Rules {
		if service, is := rule.(Service); is {
			rule = Apart{Label: service.Label, VMs: service.VMs}
		}
		q.Rules[i] = blindRule{rule, absent}
	}
	return &q
}

// blindRule is a rule that does not see some VMs.
type blindRule struct {
	Rule
	absent []bool
}

func (b blindRule) Check(p *Problem, pl Placement) []Violation {
	pl.Host = slices.Clone(pl.Host)
	for vm, absent := range b.absent {
		if absent {
			pl.Host[vm] = NoHost
		}
	}
	return b.Rule.Check(p, pl)
}

// Bind lets the rule state its forms, and then strikes the absent VMs from them.
func (b blindRule) Bind(f *Forms) {
	binder, binds := b.Rule.(RuleBinder)
	if !binds {
		f.Track(nil, func() Tracker { return newRuleOracle(f.problem, b) })
		return
	}
	before := *f
	binder.Bind(f)
	for i := len(before.restrictions); i < len(f.restrictions); i++ {
		f.restrictions[i].vms = b.present(f.restrictions[i].vms)
	}
	gatherings, limits := slices.Clone(f.gatherings[len(before.gatherings):]), slices.Clone(f.limits[len(before.limits):])
	f.gatherings, f.limits = before.gatherings, before.limits
	for _, gathering := range gatherings {
		f.Gather(b.present(gathering.vms), gathering.per)
	}
	for _, limit := range limits {
		limit.If, limit.Of = b.present(limit.If), b.present(limit.Of)
		f.Limit(limit.Limit)
	}
	for i := len(before.tracked); i < len(f.tracked); i++ {
		if f.tracked[i].vms == nil {
			f.tracked[i].vms = f.problem.everyVM()
		}
		f.tracked[i].vms = b.present(f.tracked[i].vms)
	}
	stated := len(f.requirements)
	f.requirements = f.requirements[:len(before.requirements)]
	for _, r := range f.requirements[len(before.requirements):stated] {
		of := b.present(r.Of)
		r.If, r.Of, r.excused = b.present(r.If), of, int32(len(r.Of)-len(of))
		if len(r.If) > 0 {
			f.requirements = append(f.requirements, r)
		}
	}
	for i := len(before.gates); i < len(f.gates); i++ {
		f.gates[i].VMs = b.present(f.gates[i].VMs)
	}
}

func (b blindRule) present(vms []VMID) []VMID {
	return slices.DeleteFunc(slices.Clone(vms), func(vm VMID) bool { return b.absent[vm] })
}
