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
	at := func(vm VMID) place {
		if at := placeOf(p, d.Per, pl.Host[vm]); at.value != "" {
			return at
		}
		return place{host: pl.Host[vm]}
	}
	served, excused := map[place]bool{}, 0
	for _, vm := range d.Others {
		if pl.Host[vm] == NoHost {
			excused++
		} else {
			served[at(vm)] = true
		}
	}
	var stranded []VMID
	lacking := map[place]bool{}
	for _, vm := range d.VMs {
		if pl.Host[vm] != NoHost && !served[at(vm)] {
			stranded, lacking[at(vm)] = append(stranded, vm), true
		}
	}
	if len(lacking) <= excused {
		return nil
	}
	return []Violation{{
		VMs: slices.Compact(slices.Sorted(slices.Values(placedAmong(pl, slices.Concat(d.VMs, d.Others))))), Amount: int64(len(lacking) - excused),
		Message: fmt.Sprintf("%s must have one of %s in the same %s, but %s has none",
			p.ListVMs(stranded), p.ListVMs(d.Others), cmp.Or(d.Per, "host"), at(stranded[0]).describe(p, d.Per)),
	}}
}

// Bind implements [RuleBinder].
func (d Depends) Bind(f *Forms) {
	f.Require(Requirement{If: d.VMs, Of: d.Others, Per: f.Domains(d.Per, UnlabelledAlone)})
}
