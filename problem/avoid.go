package problem

import (
	"cmp"
	"fmt"
	"slices"
)

// Avoid keeps two sets of VMs from each other: a host with any of VMs has at most Max of Others.
// A VM that is in both lists counts as one of the others.
type Avoid struct {
	// Label, if any, is how messages refer to this rule.
	Label  string
	VMs    []VMID
	Others []VMID
	Max    int
	// Per is the host label that forms the domains, as in [Apart].
	Per string
	// OnArrival judges only the VMs that are new or move, as Kubernetes does. One that stays is never at fault.
	OnArrival bool
}

// Name implements [Rule].
func (a Avoid) Name() string { return labelled("avoid", a.Label) }

// Validate implements [Validator].
func (a Avoid) Validate(p *Problem) error {
	return cmp.Or(p.validateVMList(a.VMs), p.validateVMList(a.Others), p.validateLabel(a.Per), validateMax(a.Max))
}

// Check implements [Rule].
func (a Avoid) Check(p *Problem, pl Placement) []Violation {
	if a.Per == "" && !mayShareHost(pl, a.VMs, a.Others) {
		return nil
	}
	guards := countByPlace(p, pl, a.Per, a.VMs)
	others := countByPlace(p, pl, a.Per, a.Others)
	broken := func(at place) bool { return guards[at] > 0 && others[at] > a.Max }
	guarding := crowdsAt(p, pl, a.Per, a.VMs, broken)
	var found []Violation
	for i, c := range crowdsAt(p, pl, a.Per, a.Others, broken) {
		where := c.at.describe(p, a.Per)
		vms := slices.Concat(guarding[i].vms, c.vms)
		if a.OnArrival && !anyArrives(p, pl, vms) {
			continue
		}
		slices.Sort(vms)
		found = append(found, Violation{
			Where: where, VMs: slices.Compact(vms), Amount: int64(len(c.vms) - a.Max),
			Message: fmt.Sprintf("%s may share %s with at most %d of %s",
				p.ListVMs(guarding[i].vms), where, a.Max, p.ListVMs(c.vms)),
		})
	}
	return found
}

// mayShareHost is false only if no host holds a VM of each list. It spares most rules the counting.
func mayShareHost(pl Placement, some, others []VMID) bool {
	const words = 256
	var seen [words]uint64
	for _, vm := range some {
		if host := pl.Host[vm]; host != NoHost {
			seen[host/64%words] |= 1 << (host % 64)
		}
	}
	return slices.ContainsFunc(others, func(vm VMID) bool {
		host := pl.Host[vm]
		return host != NoHost && seen[host/64%words]&(1<<(host%64)) != 0
	})
}

// Bind implements [RuleBinder].
func (a Avoid) Bind(f *Forms) {
	f.Limit(Limit{If: a.VMs, Of: a.Others, Max: a.Max, Per: f.Domains(a.Per, UnlabelledShare), OnArrival: a.OnArrival})
}
