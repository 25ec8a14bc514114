package problem

import (
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
)

// The first sets in Model.targets.
const (
	anyActiveHost = iota
	nowhere       // the targets of pinned units, and of no others
)

// formTargets works out where each unit may go. Units under the same restrictions share one set.
func (m *Model) formTargets(restrictions []restriction) {
	p := m.Problem
	active := NewHostSet(len(p.Hosts))
	for h := range p.Hosts {
		if p.Hosts[h].State == Active {
			active.Add(HostID(h))
		}
	}
	m.targets = []HostSet{anyActiveHost: active, nowhere: NewHostSet(len(p.Hosts))}
	for u := range m.units {
		unit := &m.units[u]
		unit.targets = anyActiveHost
		unit.mayStay = unit.home != NoHost && p.Hosts[unit.home].State != Drain
	}
	type narrowing struct{ from, by int32 }
	narrowed := map[narrowing]int32{}
	var distinct intern.Table
	distinct.ID(active.appendKey(nil))
	distinct.ID([]byte("pinned"))
	for _, restriction := range restrictions {
		allowed := m.forms.sets.distinct[restriction.hosts]
		for _, vm := range restriction.vms {
			unit := &m.units[m.unitOf[vm]]
			unit.mayStay = unit.mayStay && (restriction.onArrival || allowed.Has(unit.home))
			step := narrowing{unit.targets, restriction.hosts}
			id, known := narrowed[step]
			if !known {
				set := allowed
				if !m.targets[unit.targets].Covers(allowed) {
					set = allowed.clone()
					set.intersect(m.targets[unit.targets])
				}
				var isNew bool
				if id, isNew = distinct.ID(set.appendKey(nil)); isNew {
					m.targets = append(m.targets, set)
				}
				narrowed[step] = id
			}
			unit.targets = id
		}
	}
	m.fewTargets = make([][]HostID, len(m.targets))
	for id, set := range m.targets {
		if count := set.Len(); count <= min(fewHosts, len(p.Hosts)/8) {
			m.fewTargets[id] = slices.AppendSeq(make([]HostID, 0, count), set.All())
		}
	}
	for vm := range p.VMs {
		if p.VMs[vm].Pinned {
			m.units[m.unitOf[vm]].targets = nowhere
		}
	}
}

// Incautious returns the model without its cautious restrictions, on which proofs must rest.
// Its units are the same.
func (m *Model) Incautious() *Model {
	strict := slices.DeleteFunc(slices.Clone(m.forms.restrictions), func(r restriction) bool { return r.cautious })
	if len(strict) == len(m.forms.restrictions) {
		return m
	}
	other := *m
	other.units = slices.Clone(m.units)
	other.formTargets(strict)
	return &other
}

// Allowed reports whether pins, host states and restrictions let the unit end on the host.
// It ignores capacity, and the rules that depend on other VMs.
func (m *Model) Allowed(u Unit, h HostID) bool {
	unit := &m.units[u]
	if h == unit.home {
		return unit.mayStay
	}
	return m.targets[unit.targets].Has(h)
}

// Targets returns the hosts that the unit may move to, and a number, counted from 0, that units
// share only if they share the set.
func (m *Model) Targets(u Unit) (hosts HostSet, id int) {
	id = int(m.units[u].targets)
	return m.targets[id], id
}

// Pinned reports whether a VM of the unit is pinned.
func (m *Model) Pinned(u Unit) bool { return m.units[u].targets == nowhere }

// Restricted reports whether a pin or a rule closes some active host to the unit.
func (m *Model) Restricted(u Unit) bool { return m.units[u].targets != anyActiveHost }

// Fixed reports whether the unit runs, and may move to no host.
func (m *Model) Fixed(u Unit) bool {
	unit := &m.units[u]
	return unit.home != NoHost && m.fewTargets[unit.targets] != nil && len(m.fewTargets[unit.targets]) == 0
}

// listRestrictions returns the indices of the restrictions on each unit that has any.
func (m *Model) listRestrictions() map[Unit][]int32 {
	on := map[Unit][]int32{}
	for i, restriction := range m.forms.restrictions {
		for _, vm := range restriction.vms {
			if list := on[m.unitOf[vm]]; len(list) == 0 || list[len(list)-1] != int32(i) {
				on[m.unitOf[vm]] = append(list, int32(i))
			}
		}
	}
	return on
}
