package problem

import "cmp"

// Budget limits how many of some VMs a plan has on the move at once, as a disruption budget does.
// With a Max of 0, none that runs may move.
type Budget struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	Max   int
}

// Name implements [Rule].
func (b Budget) Name() string { return labelled("budget", b.Label) }

// Validate implements [Validator].
func (b Budget) Validate(p *Problem) error {
	return cmp.Or(p.validateVMList(b.VMs), validateMax(b.Max))
}

// Check implements [Rule].
func (b Budget) Check(p *Problem, pl Placement) []Violation {
	var found []Violation
	for _, vm := range b.VMs {
		if name := p.VMs[vm].Name; b.Max == 0 && p.Moved(pl, vm) {
			found = append(found, Violation{Where: name, VMs: []VMID{vm}, Amount: 1, Message: name + " moves, but none of its group may"})
		}
	}
	return found
}

// Bind implements [RuleBinder].
func (b Budget) Bind(f *Forms) { f.Budget(b.VMs, b.Max) }
