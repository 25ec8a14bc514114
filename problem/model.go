package problem

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stowage-solver/stowage/internal/disjoint"
)

// Unit is a set of VMs that must share a host and start on the same one, or are all new.
// Solvers move units. Most units are one VM.
type Unit int32

// NoUnit stands for no unit.
const NoUnit Unit = -1

// Model is a problem compiled for solvers. It never changes, so any number of [State] values on
// any goroutines can share it. The slices that its methods return must not be changed.
type Model struct {
	Problem *Problem
	// Goals has the form of each of the problem's active goals. If VMs run and none of those counts
	// moves, [Moves] follows them: no VM should move for nothing.
	Goals []GoalForm

	forms *Forms
	width int
	// room is what each host offers to VMs, by host and then resource.
	room []int64
	cellModel

	units   []unit
	unitOf  []Unit
	members []VMID
	// demand is by unit and then resource.
	demand []int64
	// targets are the distinct sets of hosts that units may move to.
	targets []HostSet
	// fewTargets lists the hosts of each set that is small, and is nil for the others.
	fewTargets [][]HostID
	// restrictionsOn indexes the forms' restrictions by unit. Only reasons for people need it.
	restrictionsOn func() map[Unit][]int32

	groups      []group
	memberships []membership
	domainCount int
	// trackersOf lists, for each VM, the tracked rules that follow it. It is nil if there are none.
	trackersOf [][]int32
}

type unit struct {
	home HostID
	// targets indexes Model.targets.
	targets int32
	// The unit's ranges in Model.members and Model.memberships.
	firstMember, members         int32
	firstMembership, memberships int32
	mayStay                      bool
	tracked                      bool
}

// Compile validates a problem and prepares it for solvers. The problem must not change afterwards.
func Compile(p *Problem) (*Model, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	return compile(p, true), nil
}

// CompileSlots compiles a valid problem whose VMs are slots for VMs that come and go. Each is a
// unit of its own, with the same number, and [State.Occupy] gives it a demand. So the model serves
// only one state.
func CompileSlots(p *Problem) *Model { return compile(p, false) }

func compile(p *Problem, merge bool) *Model {
	m := &Model{Problem: p, forms: bindRules(p), width: len(p.Resources), cellModel: newCellModel(p)}
	for _, goal := range p.ActiveGoals() {
		m.Goals = append(m.Goals, bindGoal(p, goal))
	}
	if p.Running() && !slices.ContainsFunc(m.Goals, func(form GoalForm) bool { return form.Move != 0 }) {
		m.Goals = append(m.Goals, bindGoal(p, Moves))
	}
	m.room = make([]int64, 0, len(p.Hosts)*m.width)
	for h := range p.Hosts {
		for r := range m.width {
			m.room = append(m.room, p.Hosts[h].Room(r))
		}
	}
	m.formUnits(merge)
	m.formTargets(m.forms.restrictions)
	m.restrictionsOn = sync.OnceValue(m.listRestrictions)
	m.formGroups()
	m.formTrackers()
	return m
}

// formUnits merges the VMs that must share a host, if they start on the same one. The parts of a
// set that starts split stay separate units, so that the start can be held in a State.
func (m *Model) formUnits(merge bool) {
	p := m.Problem
	sharing := disjoint.New[VMID](len(p.VMs))
	for _, gathering := range m.forms.gatherings {
		if !gathering.per.single || !merge {
			continue
		}
		firstOn := map[HostID]VMID{}
		for _, vm := range gathering.vms {
			if first, known := firstOn[p.Home(vm)]; known {
				sharing.Merge(first, vm)
			} else {
				firstOn[p.Home(vm)] = vm
			}
		}
	}

	m.unitOf = make([]Unit, len(p.VMs))
	m.units = make([]unit, 0, len(p.VMs))
	for i := range p.VMs {
		vm := VMID(i)
		if first := sharing.First(vm); first == vm {
			m.unitOf[vm] = Unit(len(m.units))
			m.units = append(m.units, unit{home: p.Home(vm)})
		} else {
			m.unitOf[vm] = m.unitOf[first]
		}
		m.units[m.unitOf[vm]].members++
	}
	next := int32(0)
	for u := range m.units {
		m.units[u].firstMember = next
		next += m.units[u].members
		m.units[u].members = 0
	}
	m.members = make([]VMID, len(p.VMs))
	m.demand = make([]int64, len(m.units)*m.width)
	for vm, u := range m.unitOf {
		m.members[m.units[u].firstMember+m.units[u].members] = VMID(vm)
		m.units[u].members++
		for r, quantity := range p.VMs[vm].Demand {
			m.Demand(u)[r] += quantity
		}
	}
}

// Units returns the number of units.
func (m *Model) Units() int { return len(m.units) }

// Hosts returns the number of hosts.
func (m *Model) Hosts() int { return len(m.Problem.Hosts) }

// Width returns the number of resources.
func (m *Model) Width() int { return m.width }

// UnitOf returns the unit that holds a VM.
func (m *Model) UnitOf(vm VMID) Unit { return m.unitOf[vm] }

// Members returns the VMs of a unit.
func (m *Model) Members(u Unit) []VMID {
	unit := &m.units[u]
	return m.members[unit.firstMember:][:unit.members]
}

// Demand returns the summed demand of a unit's VMs.
func (m *Model) Demand(u Unit) []int64 { return m.demand[int(u)*m.width:][:m.width] }

// Room returns what a host offers to VMs: its capacity less its overhead.
func (m *Model) Room(h HostID) []int64 { return m.room[int(h)*m.width:][:m.width] }

// Home returns the host on which a unit runs now, or NoHost if it is new.
func (m *Model) Home(u Unit) HostID { return m.units[u].home }

// Moves returns how many VMs count as moved while the unit is on the host. A running unit that is
// on NoHost counts as moved.
func (m *Model) Moves(u Unit, h HostID) int {
	unit := &m.units[u]
	if unit.home == h || unit.home == NoHost {
		return 0
	}
	return int(unit.members)
}

// Social reports whether some rule ties the unit's place to that of other units.
func (m *Model) Social(u Unit) bool { return m.units[u].memberships > 0 || m.units[u].tracked }

// Followed reports whether a rule's [Tracker] follows the unit.
func (m *Model) Followed(u Unit) bool { return m.units[u].tracked }

// Compare orders units so that those which capacity and the rules cannot tell apart, other than
// by their homes, are equal.
func (m *Model) Compare(u, v Unit) int {
	a, b := &m.units[u], &m.units[v]
	if order := slices.Compare(m.Demand(u), m.Demand(v)); order != 0 {
		return order
	}
	if a.tracked != b.tracked {
		if a.tracked {
			return 1
		}
		return -1
	}
	if a.tracked {
		return cmp.Compare(u, v)
	}
	return cmp.Or(
		cmp.Compare(a.targets, b.targets),
		cmp.Compare(a.members, b.members),
		m.compareNeeds(u, v),
		slices.CompareFunc(m.membershipsOf(u), m.membershipsOf(v), func(x, y membership) int {
			return cmp.Or(cmp.Compare(x.group, y.group), cmp.Compare(x.count, y.count))
		}),
	)
}

// Fits reports whether a demand fits in what is free. A resource that is not asked for may be
// overdrawn.
func Fits(demand, free []int64) bool {
	free = free[:len(demand)]
	for r, quantity := range demand {
		if quantity > free[r] && quantity > 0 {
			return false
		}
	}
	return true
}
