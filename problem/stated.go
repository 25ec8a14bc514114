package problem

import "slices"

func (m *Model) formTrackers() {
	if len(m.forms.tracked) == 0 {
		return
	}
	m.trackersOf = make([][]int32, len(m.unitOf))
	for t, tracked := range m.forms.tracked {
		for _, vm := range m.followedBy(tracked) {
			m.trackersOf[vm] = append(m.trackersOf[vm], int32(t))
			m.units[m.unitOf[vm]].tracked = true
		}
	}
}

func (m *Model) followedBy(t tracked) []VMID {
	if t.vms == nil {
		return m.members
	}
	return t.vms
}

// Tracked reports whether some rule has no form but a [Tracker]. Such a rule may tell any VMs and
// hosts apart, and may break when a VM leaves.
func (m *Model) Tracked() bool { return m.trackersOf != nil }

// Lenient reports whether some limit is judged only on arrival, so that VMs over it may stay.
func (m *Model) Lenient() bool { return m.forms.lenient }

// Limits returns the limits that the rules stated, each with the index of its rule.
func (m *Model) Limits(yield func(rule int, limit Limit) bool) {
	for _, limit := range m.forms.limits {
		if !yield(limit.rule, limit.Limit) {
			return
		}
	}
}

// Gatherings yields each list of VMs that must share a domain, with the domains.
func (m *Model) Gatherings(yield func(vms []VMID, per *Domains) bool) {
	for _, gathering := range m.forms.gatherings {
		if !yield(gathering.vms, gathering.per) {
			return
		}
	}
}

// TrackedRule is a rule that a tracker follows.
type TrackedRule struct {
	// Rule indexes the problem's rules. Requirements share a tracker, which bears the first of them.
	Rule  int
	VMs   []VMID
	Start func() Tracker
}

// Trackers yields the trackers that the rules stated. It leaves out the rations, and the rules that
// have a gate, whose trackers judge only the end.
func (m *Model) Trackers(yield func(TrackedRule) bool) {
	for _, tracked := range m.forms.tracked {
		_, hasGate := slices.BinarySearchFunc(m.forms.gates, tracked.rule, func(g GatedRule, rule int) int { return g.Rule - rule })
		if !hasGate && tracked.ration == nil && !yield(TrackedRule{tracked.rule, m.followedBy(tracked), tracked.start}) {
			return
		}
	}
}

// GatedRule is a rule that tests each arrival of some VMs.
type GatedRule struct {
	// Rule indexes the problem's rules.
	Rule  int
	VMs   []VMID
	Start func() Gate
}

// Gates yields the gates that the rules stated.
func (m *Model) Gates(yield func(GatedRule) bool) {
	for _, gate := range m.forms.gates {
		if !yield(gate) {
			return
		}
	}
}

// Budgets yields the budgets that the rules stated, each with the index of its rule.
func (m *Model) Budgets(yield func(rule int, budget Budget) bool) {
	for _, budget := range m.forms.budgets {
		if !yield(budget.rule, Budget{VMs: budget.vms, Max: budget.most}) {
			return
		}
	}
}
