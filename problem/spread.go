package problem

import (
	"cmp"
	"fmt"
)

// Spread keeps VMs in at least Min different domains. One that has no host counts as a domain of its own.
type Spread struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	Min   int
	// Per is the host label that forms the domains. Empty means the host itself. Hosts that lack
	// the label count as one domain.
	Per string
}

// Name implements [Rule].
func (s Spread) Name() string { return labelled("spread", s.Label) }

// Validate implements [Validator].
func (s Spread) Validate(p *Problem) error {
	if s.Min < 1 || s.Min > len(s.VMs) {
		return fmt.Errorf("min is %d: it must be between 1 and the number of its VMs, %d", s.Min, len(s.VMs))
	}
	return cmp.Or(p.validateVMList(s.VMs), p.validateLabel(s.Per))
}

// Check implements [Rule].
func (s Spread) Check(p *Problem, pl Placement) []Violation {
	placed, counts := culprits(p, pl, s.VMs, func(VMID) bool { return true }), countByPlace(p, pl, s.Per, s.VMs)
	lack := s.Min - len(counts) - (len(s.VMs) - len(placed))
	if lack <= 0 {
		return nil
	}
	// A new VM with a domain to itself has no part in the breach.
	crowds := func(vm VMID) bool { return counts[placeOf(p, s.Per, pl.Host[vm])] > 1 }
	return []Violation{{
		VMs: culprits(p, pl, placed, crowds), Amount: int64(lack),
		Message: fmt.Sprintf("%s must span at least %d of %s, but span %d", p.ListVMs(placed), s.Min, domainsNoun(s.Per), len(counts)),
	}}
}

func domainsNoun(per string) string {
	if per == "" {
		return "the hosts"
	}
	return "the values of " + per
}

// Bind implements [RuleBinder].
func (s Spread) Bind(f *Forms) {
	per, spare := f.Domains(s.Per, UnlabelledShare), len(s.VMs)-s.Min
	switch {
	case s.Min == 1:
	case spare == 0:
		f.Limit(Limit{If: s.VMs, Of: s.VMs, Max: 1, Per: per})
	default:
		f.Track(s.VMs, func() Tracker { return &spreadTracker{per: per, beyond: -spare} })
		f.Linear(LinearRule{Kind: per.Kind, Write: func(program Program) {
			var doubled Sum
			for d := range per.Len() {
				doubled.Add(1, program.Max(append(Count(program, s.VMs, per.Members(d)...), Term{One, -1})))
			}
			program.AtMost(doubled, float64(spare))
		}})
	}
}

// spreadTracker counts the VMs that are not the first in their domain.
type spreadTracker struct {
	per *Domains
	// held is keyed by domain.
	held tally
	// beyond is by how many those VMs exceed the number that the rule can spare.
	beyond int
}

func (t *spreadTracker) change(from, to HostID) int {
	left, entered := t.per.crossing(from, to)
	change := 0
	if left >= 0 && t.held.count(left) > 1 {
		change--
	}
	if entered >= 0 && t.held.count(entered) > 0 {
		change++
	}
	return change
}

func (t *spreadTracker) Delta(_ VMID, from, to HostID) int64 {
	if t.beyond < 0 {
		return 0
	}
	return int64(max(0, t.beyond+t.change(from, to)) - t.beyond)
}

func (t *spreadTracker) Apply(_ VMID, from, to HostID) {
	t.beyond += t.change(from, to)
	left, entered := t.per.crossing(from, to)
	if left >= 0 {
		t.held = t.held.add(left, -1)
	}
	if entered >= 0 {
		t.held = t.held.add(entered, 1)
	}
}

func (t *spreadTracker) Parts(parts []int, _ VMID, from, to HostID) []int {
	if left, entered := t.per.crossing(from, to); left != entered {
		return append(parts, 0)
	}
	return parts
}
