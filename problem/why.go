package problem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Homeless returns why a unit could go on no host even in an empty fleet, or "" if it could.
// The reason reads as a sentence about the unit's VMs, without its subject.
func (m *Model) Homeless(u Unit) string {
	if home := m.Home(u); home != NoHost && m.Allowed(u, home) && m.Holds(u, home) {
		if m.Lenient() {
			return ""
		}
		return m.selfConflict(u)
	}
	targets, _ := m.Targets(u)
	for h := range targets.All() {
		if m.Allowed(u, h) && m.Holds(u, h) {
			return m.selfConflict(u)
		}
	}
	if m.Pinned(u) {
		return "is pinned to " + m.Problem.Hosts[m.Home(u)].Name + ", where it cannot stay"
	}
	if reason := m.tooLarge(u, NewHostSet(m.Hosts()).Complement(), "host"); reason != "" {
		return reason
	}
	if targets.Len() == 0 {
		return "may go on no host: " + m.closedBy(u)
	}
	return m.tooLarge(u, targets, "host open to it")
}

// selfConflict finds a limit that the unit's own VMs break.
func (m *Model) selfConflict(u Unit) string {
	own := tally(m.membershipsOf(u))
	for _, membership := range own {
		group := &m.groups[membership.group]
		rule := linkObjection(group.links, membership.count, own, nil, nil)
		if membership.count > group.most.count {
			rule = group.most.rule
		}
		if rule == noRule {
			continue
		}
		name := m.Problem.Rules[rule].Name()
		if len(m.Members(u)) == 1 {
			return "breaks " + name + " on its own"
		}
		return fmt.Sprintf("is one of %s, which must share a host, but %s forbids that", m.Problem.ListVMs(m.Members(u)), name)
	}
	return ""
}

// tooLarge says why the unit fits on none of the hosts, or returns "" if it fits on one.
func (m *Model) tooLarge(u Unit, hosts HostSet, noun string) string {
	demand, largest := m.Demand(u), make([]int64, m.width)
	largeEnough := NoHost
	for h := range hosts.All() {
		if Fits(demand, m.Room(h)) {
			if m.CellsHold(u, h) {
				return ""
			}
			largeEnough = h
		}
		for r, room := range m.Room(h) {
			largest[r] = max(largest[r], room)
		}
	}
	if hosts.Len() == 0 {
		return "has no host to go on"
	}
	if largeEnough != NoHost {
		return m.tooLargeForCells(u, largeEnough, noun)
	}
	needs := "needs"
	if len(m.Members(u)) > 1 {
		needs = "is one of " + m.Problem.ListVMs(m.Members(u)) + ", which must share a host and need"
	}
	var all []string
	for r, resource := range m.Problem.Resources {
		amount := resource.Format(demand[r]) + " " + resource.Name
		switch {
		case demand[r] == 0:
			continue
		case largest[r] == 0:
			return fmt.Sprintf("%s %s; no %s has any", needs, amount, noun)
		case demand[r] > largest[r]:
			return fmt.Sprintf("%s %s; the largest %s has %s", needs, amount, noun, resource.Format(largest[r]))
		}
		all = append(all, amount)
	}
	return fmt.Sprintf("%s %s; no %s has all of that", needs, strings.Join(all, " and "), noun)
}

// closedBy names what leaves a unit with no target.
func (m *Model) closedBy(u Unit) string {
	var rules []string
	for _, i := range m.restrictionsOn()[u] {
		rules = append(rules, m.Problem.Rules[m.forms.restrictions[i].rule].Name())
	}
	if len(rules) == 0 {
		return "every host is cordoned or draining"
	}
	return "no active host is left by " + strings.Join(slices.Compact(rules), " and ")
}

// WhyUnplaced returns, for each of the VMs that a placement leaves out, a reason in the user's names.
func (m *Model) WhyUnplaced(pl Placement, vms []VMID) []string {
	if len(vms) == 0 {
		return nil
	}
	s := NewState(m)
	s.Adopt(pl)
	order := make([]int, len(vms))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return m.Compare(m.unitOf[vms[i]], m.unitOf[vms[j]]) })

	// Each distinct unit takes a pass over the hosts. Past so many looks, reasons lose their detail.
	countingLooks, homelessLooks := 20_000_000, 100_000_000
	reasons := make([]string, len(vms))
	last, reason := NoUnit, ""
	for _, i := range order {
		u := m.unitOf[vms[i]]
		if u != last && (last == NoUnit || len(m.Members(u)) > 1 || m.Compare(u, last) != 0) {
			if reason = ""; homelessLooks > 0 {
				reason = m.Homeless(u)
			}
			if reason != "" {
				homelessLooks -= m.Hosts()
			} else if countingLooks -= m.Hosts() * m.width; countingLooks > 0 {
				reason = s.refusals(u)
			} else {
				reason = "no host that the rules allow has room left for it"
			}
		}
		last, reasons[i] = u, reason
	}
	return reasons
}

// Refusal returns why a host does not accept a unit, or "" if it does.
func (s *State) Refusal(u Unit, h HostID) string {
	p := s.Problem
	if !s.Allowed(u, h) {
		if state := p.Hosts[h].State; state != Active {
			return "its state is " + state.String()
		}
		for _, i := range s.restrictionsOn()[u] {
			if restriction := &s.forms.restrictions[i]; !s.forms.sets.distinct[restriction.hosts].Has(h) {
				return "refused by " + p.Rules[restriction.rule].Name()
			}
		}
		return "closed to it by a pin or a rule"
	}
	for r, quantity := range s.Demand(u) {
		if lack := quantity - s.Free(h)[r]; lack > 0 && quantity > 0 {
			return "lacks " + p.Resources[r].Format(lack) + " " + p.Resources[r].Name
		}
	}
	if !s.CellsFit(u, h) {
		return s.cellRefusal(u, h, s.Free(h), s.freeCells(h))
	}
	if rule := s.objection(u, h); rule != noRule {
		return "refused by " + p.Rules[rule].Name()
	}
	return ""
}

func (s *State) lacks(u Unit, h HostID, r int) bool { return s.Demand(u)[r] > max(0, s.Free(h)[r]) }

// scarcestFirst orders the resources by how many of the hosts open to a unit lack them for it, and
// then by how few such units all that is free of them would hold.
func (s *State) scarcestFirst(u Unit) []int {
	order, lacking, holds := make([]int, s.width), make([]int, s.width), make([]float64, s.width)
	for r, quantity := range s.Demand(u) {
		order[r] = r
		for h := range HostID(s.Hosts()) {
			if quantity > 0 && s.Allowed(u, h) {
				holds[r] += float64(s.Free(h)[r]) / float64(quantity)
				if s.lacks(u, h, r) {
					lacking[r]++
				}
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(lacking[b]-lacking[a], cmp.Compare(holds[a], holds[b])) })
	return order
}

// refusals counts the hosts that refuse a unit, by cause. One that lacks several resources counts for the scarcest.
func (s *State) refusals(u Unit) string {
	p := s.Problem
	short, refusedBy, closed := make([]int, s.width), map[int32]int{}, 0
	scarcest, scattered, lastScattered := s.scarcestFirst(u), 0, NoHost
	for h := range HostID(s.Hosts()) {
		if !s.Allowed(u, h) {
			closed++
			continue
		}
		if i := slices.IndexFunc(scarcest, func(r int) bool { return s.lacks(u, h, r) }); i >= 0 {
			short[scarcest[i]]++
			continue
		}
		if !s.CellsFit(u, h) {
			scattered, lastScattered = scattered+1, h
			continue
		}
		rule := s.objection(u, h)
		if rule == noRule {
			return "was not placed before the solver stopped, though " + p.Hosts[h].Name + " has room"
		}
		refusedBy[rule]++
	}
	var causes []string
	for _, r := range scarcest {
		if short[r] > 0 {
			causes = append(causes, fmt.Sprintf("%d with too little %s free", short[r], p.Resources[r].Name))
		}
	}
	if scattered > 0 {
		causes = append(causes, fmt.Sprintf("%d with enough free in all, but not in the %ss that it needs", scattered, s.cellNoun(lastScattered)))
	}
	rules := slices.SortedFunc(maps.Keys(refusedBy), func(a, b int32) int {
		return cmp.Or(cmp.Compare(refusedBy[b], refusedBy[a]), cmp.Compare(a, b))
	})
	const mostRules = 3
	others := 0
	for i, rule := range rules {
		if i < mostRules {
			causes = append(causes, fmt.Sprintf("%d refused by %s", refusedBy[rule], p.Rules[rule].Name()))
		} else {
			others += refusedBy[rule]
		}
	}
	if others > 0 {
		causes = append(causes, fmt.Sprintf("%d refused by other rules", others))
	}
	if closed > 0 {
		causes = append(causes, fmt.Sprintf("%d closed to it by a rule or their state", closed))
	}
	return "no host can take it: " + strings.Join(causes, ", ")
}
