package problem

import (
	"cmp"
	"fmt"
)

// Together keeps VMs on one host, or in one zone, rack or other domain.
type Together struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	// Per is the host label that forms the domains. Empty means the host itself. A host that lacks
	// the label is a domain of its own, as nothing shows it to be near another.
	Per string
}

// Name implements [Rule].
func (t Together) Name() string { return labelled("together", t.Label) }

// Validate implements [Validator].
func (t Together) Validate(p *Problem) error {
	return cmp.Or(p.validateVMList(t.VMs), p.validateLabel(t.Per))
}

// Check implements [Rule].
func (t Together) Check(p *Problem, pl Placement) []Violation {
	var placed []VMID
	places := map[place]bool{}
	for _, vm := range t.VMs {
		host := pl.Host[vm]
		if host == NoHost {
			continue
		}
		at := placeOf(p, t.Per, host)
		if at.value == "" {
			at.host = host
		}
		places[at] = true
		placed = append(placed, vm)
	}
	if len(places) <= 1 {
		return nil
	}
	return []Violation{{
		VMs: placed, Amount: int64(len(places) - 1),
		Message: fmt.Sprintf("%s must share a %s, but are spread over %d", p.ListVMs(placed), cmp.Or(t.Per, "host"), len(places)),
	}}
}

// Bind implements [RuleBinder].
func (t Together) Bind(f *Forms) { f.Gather(t.VMs, f.Domains(t.Per, UnlabelledAlone)) }
