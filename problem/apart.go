package problem

import (
	"cmp"
	"fmt"
)

// Apart spreads VMs: at most Max of them share a host, or a zone, rack or other domain.
type Apart struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	// Max is how many may share a domain. Zero means 1.
	Max int
	// Per is the host label that forms the domains. Empty means the host itself. Hosts that lack
	// the label count as one domain, as nothing shows them to be apart.
	Per string
	// OnArrival judges only the VMs that are new or move, as Kubernetes does. One that stays is never at fault.
	OnArrival bool
}

// Name implements [Rule].
func (a Apart) Name() string { return labelled("apart", a.Label) }

// Validate implements [Validator].
func (a Apart) Validate(p *Problem) error {
	return cmp.Or(p.validateVMList(a.VMs), p.validateLabel(a.Per), validateMax(a.Max))
}

// Check implements [Rule].
func (a Apart) Check(p *Problem, pl Placement) []Violation {
	most := max(a.Max, 1)
	counts := countByPlace(p, pl, a.Per, a.VMs)
	var found []Violation
	for _, c := range crowdsAt(p, pl, a.Per, a.VMs, func(at place) bool { return counts[at] > most }) {
		if a.OnArrival && !anyArrives(p, pl, c.vms) {
			continue
		}
		where := c.at.describe(p, a.Per)
		found = append(found, Violation{
			Where: where, VMs: c.vms, Amount: int64(len(c.vms) - most),
			Message: fmt.Sprintf("%s share %s, but at most %d of them may", p.ListVMs(c.vms), where, most),
		})
	}
	return found
}

// Bind implements [RuleBinder].
func (a Apart) Bind(f *Forms) {
	f.Limit(Limit{If: a.VMs, Of: a.VMs, Max: max(a.Max, 1), Per: f.Domains(a.Per, UnlabelledShare), OnArrival: a.OnArrival})
}
