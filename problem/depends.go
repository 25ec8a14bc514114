package problem

import (
	"cmp"
	"fmt"
	"slices"
)

// Depends says that each domain with any of VMs also holds one of Others. Unlike [Near], it binds
// the VMs that stay too. Each of Others that has no host excuses one domain, as it could go there.
type Depends struct {
	// Label, if any, is how messages refer to this rule.
	Label  string
	VMs    []VMID
	Others []VMID
	// Per is the host label that forms the domains. Empty means the host itself. A host that lacks
	// the label is a domain of its own, as nothing shows it to be near another.
	Per string
}

// Name implements [Rule].
func (d Depends) Name() string { return labelled("depends", d.Label) }

// Validate implements [Validator].
func (d Depends) Validate(p *Problem) error {
	return cmp.Or(p.validateVMList(d.VMs), p.validateVMList(d.Others), p.validateLabel(d.Per))
}

// Check implements [Rule].
func (d Depends) Check(p *Problem, pl Placement) []Violation {
	found := d.breach(p, pl)
	if found == nil {
		return nil
	}
	for _, joined := range d.newcomers(p).breach(p, pl) {
		joined.Where = "new VMs"
		found = append(found, joined)
	}
	return found
}

// newcomers returns the rule for the new VMs alone if it starts broken, and otherwise a rule for none.
// That breach may stay, but no new VM may join it.
func (d Depends) newcomers(p *Problem) Depends {
	isNew := func(vm VMID) bool { return p.Home(vm) == NoHost }
	if p.Current == nil || !slices.ContainsFunc(d.VMs, isNew) || d.breach(p, Placement{Host: p.Current}) == nil {
		return Depends{}
	}
	fresh := slices.DeleteFunc(slices.Clone(d.VMs), func(vm VMID) bool { return !isNew(vm) })
	return Depends{VMs: fresh, Others: d.Others, Per: d.Per}
}

func (d Depends) breach(p *Problem, pl Placement) []Violation {
	at := func(vm VMID) place {
		if at := placeOf(p, d.Per, pl.Host[vm]); at.value != "" {
			return at
		}
		return place{host: pl.Host[vm]}
	}
	served, excused := map[place]int{}, 0
	for _, vm := range d.Others {
		if pl.Host[vm] == NoHost {
			excused++
		} else {
			served[at(vm)]++
		}
	}
	var stranded []VMID
	needy, lacking := map[place]bool{}, 0
	for _, vm := range d.VMs {
		if pl.Host[vm] == NoHost {
			continue
		}
		if served[at(vm)] == 0 {
			if stranded = append(stranded, vm); !needy[at(vm)] {
				lacking++
			}
		}
		needy[at(vm)] = true
	}
	if lacking <= excused {
		return nil
	}
	// A new VM that is served, or that alone serves a domain, has no part in the breach.
	vms := slices.Concat(
		culprits(p, pl, d.VMs, func(vm VMID) bool { return served[at(vm)] == 0 }),
		culprits(p, pl, d.Others, func(vm VMID) bool { return served[at(vm)] > 1 || !needy[at(vm)] }),
	)
	slices.Sort(vms)
	return []Violation{{
		VMs: slices.Compact(vms), Amount: int64(lacking - excused),
		Message: fmt.Sprintf("%s must have one of %s in the same %s, but %s has none",
			p.ListVMs(stranded), p.ListVMs(d.Others), cmp.Or(d.Per, "host"), at(stranded[0]).describe(p, d.Per)),
	}}
}

// Bind implements [RuleBinder].
func (d Depends) Bind(f *Forms) {
	per := f.Domains(d.Per, UnlabelledAlone)
	f.Require(Requirement{If: d.VMs, Of: d.Others, Per: per})
	f.Require(Requirement{If: d.newcomers(f.Problem()).VMs, Of: d.Others, Per: per})
}
