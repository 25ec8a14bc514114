package problem

import "slices"

// Requirement says that a domain with any VM of If holds a VM of Of. Each VM of Of that has no host
// excuses one domain.
type Requirement struct {
	If, Of []VMID
	Per    *Domains
}

type ruleRequirement struct {
	Requirement
	rule int
	// excused counts the VMs that were struck from Of, and so never get a host.
	excused int32
}

// Require states a requirement. All that hold at the start share one tracker, so a move costs
// little however many name the VM.
func (f *Forms) Require(r Requirement) {
	if len(r.If) == 0 {
		return
	}
	f.requirements = append(f.requirements, ruleRequirement{Requirement: r, rule: f.rule})
	f.Linear(LinearRule{Write: r.writeRows, Kind: r.Per.Kind})
}

func (r Requirement) writeRows(program Program) {
	var lacking Sum
	for d := 0; d < r.Per.Len() && !program.Abandoned(); d++ {
		present, gaps := Count(program, r.Of, r.Per.Members(d)...), make([]Sum, len(r.If))
		for i := range gaps {
			gaps[i] = Count(program, r.If[i:i+1], r.Per.Members(d)...)
			gaps[i].Add(-1, present)
		}
		lacking.Add(1, program.Max(gaps...))
	}
	for _, vm := range r.Of {
		lacking.Add(-1, program.Unplaced(vm))
	}
	program.AtMost(lacking, 0)
}

// trackRequirements gives each requirement that starts broken a tracker of its own, so that no move
// trades its breach for another's.
func (f *Forms) trackRequirements() {
	if len(f.requirements) == 0 {
		return
	}
	all := newRequirementNet(f.requirements)
	start := all.start()
	for _, vm := range all.vms {
		start.Apply(vm, NoHost, f.problem.Home(vm))
	}
	var kept []ruleRequirement
	for i, r := range f.requirements {
		if start.lack[i] <= 0 {
			kept = append(kept, r)
		} else {
			f.trackNet(newRequirementNet(f.requirements[i : i+1]))
		}
	}
	if len(kept) == len(f.requirements) {
		f.trackNet(all)
	} else if len(kept) > 0 {
		f.trackNet(newRequirementNet(kept))
	}
}

func (f *Forms) trackNet(net *requirementNet) {
	t := tracked{rule: net.requirements[0].rule, vms: net.vms, start: func() Tracker { return net.start() }}
	for _, r := range net.requirements[1:] {
		t.sharers = append(t.sharers, r.rule)
	}
	f.tracked = append(f.tracked, t)
}

// requirementNet links the distinct lists of VMs that requirements name. It never changes.
type requirementNet struct {
	requirements []ruleRequirement
	lists        []requiredList
	// vms are those that a list names, in rising order.
	vms []VMID
	// memberOf has the lists of each of vms. If those are dense it has every VM from the first of them
	// to the last, and needs no search.
	memberOf [][]int32
	dense    bool
}

func (net *requirementNet) indexOf(vm VMID) int {
	if net.dense {
		return int(vm - net.vms[0])
	}
	i, _ := slices.BinarySearch(net.vms, vm)
	return i
}

func (net *requirementNet) listsOf(vm VMID) []int32 { return net.memberOf[net.indexOf(vm)] }

type requiredList struct {
	per             *Domains
	needs, neededBy []tie
}

// tie leads from one list of a requirement to the other.
type tie struct{ requirement, list int32 }

func newRequirementNet(requirements []ruleRequirement) *requirementNet {
	net, ids := &requirementNet{requirements: requirements}, map[listKey]int32{}
	var members [][]VMID
	listFor := func(vms []VMID, per *Domains) int32 {
		key := listKey{per: per, length: len(vms)}
		if len(vms) > 0 {
			key.first = &vms[0]
		}
		id, known := ids[key]
		if !known {
			id, ids[key] = int32(len(net.lists)), int32(len(net.lists))
			net.lists, members = append(net.lists, requiredList{per: per}), append(members, vms)
		}
		return id
	}
	for i, r := range requirements {
		guard, needed := listFor(r.If, r.Per), listFor(r.Of, r.Per)
		if guard != needed {
			net.lists[guard].needs = append(net.lists[guard].needs, tie{int32(i), needed})
			net.lists[needed].neededBy = append(net.lists[needed].neededBy, tie{int32(i), guard})
		}
	}
	named := slices.Concat(members...)
	slices.Sort(named)
	net.vms = slices.Compact(named)
	const sparsest = 8
	last := net.vms[len(net.vms)-1]
	net.dense = int(last-net.vms[0]) < sparsest*len(net.vms)
	net.memberOf = make([][]int32, net.indexOf(last)+1)
	for id, vms := range members {
		for _, vm := range vms {
			net.memberOf[net.indexOf(vm)] = append(net.listsOf(vm), int32(id))
		}
	}
	return net
}

func (net *requirementNet) start() *requirementTracker {
	t := &requirementTracker{
		requirementNet: net, held: make([]tally, len(net.lists)), present: make([]uint64, len(net.lists)),
		lack: make([]int32, len(net.requirements)),
	}
	for i, r := range net.requirements {
		t.lack[i] = -int32(len(r.Of)) - r.excused
	}
	return t
}

type requirementTracker struct {
	*requirementNet
	// held counts each list's VMs, keyed by domain. present marks those of its first 64 domains that have any.
	held    []tally
	present []uint64
	// lack is, for each requirement, the domains that lack a VM of Of less those that are excused.
	lack  []int32
	value int64
	// worsened is the first requirement that a move made more broken.
	worsened int32
	// blamed is the rule behind the last positive Delta.
	blamed int
}

func (t *requirementTracker) holds(list, domain int32) bool {
	if domain < 64 {
		return t.present[list]>>domain&1 != 0
	}
	return t.held[list].count(domain) > 0
}

func (t *requirementTracker) charge(requirement, change int32) {
	before := t.lack[requirement]
	t.lack[requirement] += change
	rise := max(0, before+change) - max(0, before)
	if t.value += int64(rise); rise > 0 && t.worsened < 0 {
		t.worsened = requirement
	}
}

// count adds a VM of a list to a domain, or with a sign of -1 takes one away.
func (t *requirementTracker) count(id, domain, sign int32) {
	t.held[id] = t.held[id].add(domain, sign)
	if t.held[id].count(domain) != max(0, sign) {
		return
	}
	if domain < 64 {
		t.present[id] ^= 1 << domain
	}
	for _, tie := range t.lists[id].needs {
		if !t.holds(tie.list, domain) {
			t.charge(tie.requirement, sign)
		}
	}
	for _, tie := range t.lists[id].neededBy {
		if t.holds(tie.list, domain) {
			t.charge(tie.requirement, -sign)
		}
	}
}

func (t *requirementTracker) Apply(vm VMID, from, to HostID) {
	for _, id := range t.listsOf(vm) {
		list := &t.lists[id]
		left, entered := list.per.crossing(from, to)
		if entered >= 0 {
			t.count(id, entered, 1)
		}
		if left >= 0 {
			t.count(id, left, -1)
		}
		if (from == NoHost) == (to == NoHost) {
			continue
		}
		excuse := int32(1)
		if to == NoHost {
			excuse = -1
		}
		for _, tie := range list.neededBy {
			t.charge(tie.requirement, excuse)
		}
	}
}

func (t *requirementTracker) Delta(vm VMID, from, to HostID) int64 {
	// Most moves leave a domain that keeps others of the list, for one that has some already.
	if from != NoHost && to != NoHost && !slices.ContainsFunc(t.listsOf(vm), func(id int32) bool {
		left, entered := t.lists[id].per.crossing(from, to)
		return left >= 0 && (!t.holds(id, entered) || t.held[id].count(left) == 1)
	}) {
		return 0
	}
	before := t.value
	t.worsened = -1
	t.Apply(vm, from, to)
	after, worsened := t.value, t.worsened
	t.Apply(vm, to, from)
	if after > before {
		t.blamed = t.requirements[worsened].rule
	}
	return after - before
}

func (t *requirementTracker) Parts(parts []int, vm VMID, from, to HostID) []int {
	for _, id := range t.listsOf(vm) {
		list := &t.lists[id]
		if left, entered := list.per.crossing(from, to); left == entered {
			continue
		}
		for _, ties := range [...][]tie{list.needs, list.neededBy} {
			for _, tie := range ties {
				parts = append(parts, int(tie.requirement))
			}
		}
	}
	return parts
}
