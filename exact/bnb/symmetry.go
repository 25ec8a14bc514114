package bnb

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// isTraffic reports whether a goal is the one whose tracker is known: it only rises as VMs are
// placed, and tells hosts apart only by the topology.
func isTraffic(m *problem.Model, g int) bool {
	goals := m.Problem.ActiveGoals()
	return g < len(goals) && goals[g] == problem.Traffic
}

// opaque reports whether a goal may tell any hosts apart, and fall as VMs are placed.
func opaque(m *problem.Model, g int) bool {
	form := &m.Goals[g]
	return form.Signed || form.Intricate() && !isTraffic(m, g)
}

// twinHosts gives, for each host, the last one before it that nothing tells from it, or NoHost.
func twinHosts(m *problem.Model) []problem.HostID {
	twins := slices.Repeat([]problem.HostID{problem.NoHost}, m.Hosts())
	var topology []string
	for g := range m.Goals {
		if opaque(m, g) {
			return twins
		}
		if isTraffic(m, g) {
			topology = m.Problem.Topology
		}
	}
	if m.Tracked() {
		return twins
	}
	divisions, homes, last := sharedDivisions(m), m.Homes(), map[string]problem.HostID{}
	for h := range problem.HostID(m.Hosts()) {
		if slices.Contains(homes, h) {
			continue
		}
		host := &m.Problem.Hosts[h]
		key := fmt.Append(nil, host.Capacity, m.Room(h), host.KeepOn)
		for _, form := range m.Goals {
			for _, charges := range [][]int64{form.On, form.Usage} {
				if charges != nil {
					key = fmt.Append(key, " ", charges[h])
				}
			}
		}
		for _, per := range divisions {
			key = fmt.Append(key, " ", per.Of(h))
		}
		for _, label := range topology {
			key = fmt.Appendf(key, "%q", host.Labels[label])
		}
		for u := range problem.Unit(m.Units()) {
			if !m.Allowed(u, h) {
				key = fmt.Append(key, "-", u)
			}
		}
		if twin, known := last[string(key)]; known {
			twins[h] = twin
		}
		last[string(key)] = h
	}
	return twins
}

// sharedDivisions returns the divisions that rules use and in which some hosts share a domain.
func sharedDivisions(m *problem.Model) []*problem.Domains {
	var divisions []*problem.Domains
	add := func(per *problem.Domains) {
		if per.Len() < m.Hosts() && !slices.Contains(divisions, per) {
			divisions = append(divisions, per)
		}
	}
	for _, limit := range m.Limits {
		add(limit.Per)
	}
	for _, per := range m.Gatherings {
		add(per)
	}
	return divisions
}

// twinUnits reports whether two units can trade hosts in any placement without changing its rank.
func twinUnits(m *problem.Model, u, v problem.Unit) bool {
	home := m.Home(u)
	return !m.Tracked() && m.Compare(u, v) == 0 && home == m.Home(v) &&
		(home == problem.NoHost || m.Allowed(u, home) == m.Allowed(v, home)) &&
		!slices.ContainsFunc(m.Goals, func(form problem.GoalForm) bool { return form.Track != nil })
}
