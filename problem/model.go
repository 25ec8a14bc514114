package problem

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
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

// The first sets in Model.targets.
const (
	anyActiveHost = iota
	nowhere       // the targets of pinned units, and of no others
)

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
	m.formGroups()
	m.formTrackers()
	return m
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

// formUnits merges the VMs that must share a host, if they start on the same one. The parts of a
// set that starts split stay separate units, so that the start can be held in a State.
func (m *Model) formUnits(merge bool) {
	p := m.Problem
	leader := make([]VMID, len(p.VMs))
	for vm := range leader {
		leader[vm] = VMID(vm)
	}
	find := func(vm VMID) VMID {
		for leader[vm] != vm {
			leader[vm] = leader[leader[vm]]
			vm = leader[vm]
		}
		return vm
	}
	for _, gathering := range m.forms.gatherings {
		if !gathering.per.single || !merge {
			continue
		}
		firstOn := map[HostID]VMID{}
		for _, vm := range gathering.vms {
			if first, known := firstOn[p.Home(vm)]; known {
				a, b := find(first), find(vm)
				leader[max(a, b)] = min(a, b)
			} else {
				firstOn[p.Home(vm)] = vm
			}
		}
	}

	m.unitOf = make([]Unit, len(p.VMs))
	m.units = make([]unit, 0, len(p.VMs))
	for i := range p.VMs {
		vm := VMID(i)
		if first := find(vm); first == vm {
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
		allowed := m.forms.hostSets[restriction.hosts]
		for _, vm := range restriction.vms {
			unit := &m.units[m.unitOf[vm]]
			unit.mayStay = unit.mayStay && (restriction.onArrival || allowed.Has(unit.home))
			step := narrowing{unit.targets, restriction.hosts}
			id, known := narrowed[step]
			if !known {
				set := m.targets[unit.targets].clone()
				set.intersect(allowed)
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

// Social reports whether some rule ties the unit's place to that of other units.
func (m *Model) Social(u Unit) bool { return m.units[u].memberships > 0 || m.units[u].tracked }

// Followed reports whether a rule's [Tracker] follows the unit.
func (m *Model) Followed(u Unit) bool { return m.units[u].tracked }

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

// Trackers yields the VMs that each tracked rule follows, and a way to start its tracker. It leaves
// out the rations, and the rules that have a gate, whose trackers judge only the end.
func (m *Model) Trackers(yield func(vms []VMID, start func() Tracker) bool) {
	for _, tracked := range m.forms.tracked {
		_, hasGate := slices.BinarySearchFunc(m.forms.gates, tracked.rule, func(g gated, rule int) int { return g.rule - rule })
		if !hasGate && tracked.ration == nil && !yield(m.followedBy(tracked), tracked.start) {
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
		if !yield(GatedRule{gate.rule, gate.vms, gate.start}) {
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
