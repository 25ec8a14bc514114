package exact

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// relaxation is the part of a problem that bounds look at: which units must be placed, and what
// each host could hold at best.
type relaxation struct {
	*problem.Model
	placed   []bool
	breached bool
	peak     int64

	// demand is the total of the placed units. Every load is a multiple of grain.
	demand, grain []int64
	// usable lists the hosts that can hold a unit or must be on.
	usable []problem.HostID
	forced []bool
	// room is by host and then resource.
	room []int64
	// natives lists the VMs that start on each host.
	natives [][]problem.VMID
	// roomiest has the host with the most room of each resource, once that is asked for.
	roomiest []problem.HostID

	parts    []*part
	onBounds map[int]int64
}

// relax returns the relaxation for the units that an assignment places (nil means all).
func (p *Prover) relax(assignment []problem.HostID, breached bool, peak int64) *relaxation {
	m := p.model
	if breached {
		if p.lenient == nil {
			p.lenient = lenientModel(m)
		}
		m = p.lenient
	}
	placed := make([]bool, m.Units())
	for u := range problem.Unit(m.Units()) {
		same := u
		if m != p.model {
			same = p.model.UnitOf(m.Members(u)[0])
		}
		placed[u] = assignment == nil || assignment[same] != problem.NoHost
	}
	for _, x := range p.recent {
		if x.breached == breached && x.peak == peak && slices.Equal(x.placed, placed) {
			return x
		}
	}
	x := &relaxation{
		Model: m, placed: placed, breached: breached, peak: peak, onBounds: map[int]int64{},
		demand: make([]int64, m.Width()), grain: make([]int64, m.Width()),
		forced: make([]bool, m.Hosts()), natives: make([][]problem.VMID, m.Hosts()),
	}
	x.readUnits()
	x.readHosts()
	// The first is kept, as it may hold the pattern bound.
	const remembered = 3
	if p.recent = append(p.recent, x); len(p.recent) > remembered {
		p.recent = slices.Delete(p.recent, 1, 2)
	}
	return x
}

// lenientModel takes the units apart if VMs that must share a host start on several. They may then
// regroup in any way over as many hosts, and the breach is still the old one.
func lenientModel(m *problem.Model) *problem.Model {
	for vms, per := range m.Gatherings {
		split := slices.ContainsFunc(vms, func(vm problem.VMID) bool { return m.UnitOf(vm) != m.UnitOf(vms[0]) })
		merged := slices.ContainsFunc(vms, func(vm problem.VMID) bool { return len(m.Members(m.UnitOf(vm))) > 1 })
		if per.Len() == m.Hosts() && split && merged {
			return problem.CompileSlots(m.Problem).Incautious()
		}
	}
	return m
}

func (x *relaxation) readUnits() {
	onlyTarget := map[int]problem.HostID{}
	for u := range problem.Unit(x.Units()) {
		if !x.placed[u] {
			continue
		}
		for r, quantity := range x.Demand(u) {
			x.demand[r] += quantity
			x.grain[r] = gcd(quantity, x.grain[r])
		}
		home := x.Home(u)
		if home != problem.NoHost {
			x.natives[home] = append(x.natives[home], x.Members(u)...)
		}
		if x.Fixed(u) {
			x.forced[home] = true
			continue
		}
		targets, id := x.Targets(u)
		only, known := onlyTarget[id]
		if !known {
			only = problem.NoHost
			if targets.Len() == 1 {
				only = slices.Collect(targets.All())[0]
			}
			onlyTarget[id] = only
		}
		if only != problem.NoHost && (home == only || !x.mayStay(u)) {
			x.forced[only] = true
		}
	}
}

// binds reports whether a limit spreads its VMs in every answer, even where they already run.
func (x *relaxation) binds(limit problem.Limit) bool {
	runs := func(vm problem.VMID) bool { return x.Problem.Home(vm) != problem.NoHost }
	return limit.Spreads() && !(limit.OnArrival && slices.ContainsFunc(limit.Of, runs))
}

// mayStay reports whether some answer may leave the unit where it starts.
func (x *relaxation) mayStay(u problem.Unit) bool {
	home := x.Home(u)
	return home != problem.NoHost && (x.breached || x.Allowed(u, home))
}

func (x *relaxation) readHosts() {
	x.room = make([]int64, x.Hosts()*x.Width())
	for h := range problem.HostID(x.Hosts()) {
		host := &x.Problem.Hosts[h]
		x.forced[h] = x.forced[h] || host.KeepOn
		mayKeep := len(x.natives[h]) > 0 && (host.State == problem.Cordoned || x.breached)
		if host.State != problem.Active && !mayKeep && !x.forced[h] {
			continue
		}
		x.usable = append(x.usable, h)
		for r := range x.Width() {
			x.roomOf(h)[r] = x.roomUnder(h, r, x.peak)
		}
	}
}

// roomUnder returns the most of a resource that units can take on a host that stays within a share.
func (x *relaxation) roomUnder(h problem.HostID, r int, share int64) int64 {
	host := &x.Problem.Hosts[h]
	room := max(0, problem.Portion(host.Capacity[r], share)-host.Capacity[r]+host.Room(r))
	if x.breached || host.State != problem.Active {
		var native int64
		for _, vm := range x.natives[h] {
			native += x.Problem.VMs[vm].Demand[r]
		}
		if x.breached && (share >= problem.FullShare || host.Capacity[r] == 0) {
			room = max(room, native)
		}
		if host.State != problem.Active {
			room = min(room, native)
		}
	}
	return room - room%max(x.grain[r], 1)
}

func (x *relaxation) roomOf(h problem.HostID) []int64 { return x.room[int(h)*x.Width():][:x.Width()] }

// part is a set of hosts, with the units that can go on no others.
type part struct {
	hosts []problem.HostID
	units []problem.Unit
	// spread is how many hosts some limit on the part's VMs needs.
	spread int64
	// clique is how many units need a host each, or 0 until that is worked out.
	clique int64
	// cells holds the measures of the hosts' cells, once they are worked out.
	cells []measure
	// patternBound is the pattern program's bound on the first goal, if sharpened.
	patternBound int64
	sharpened    bool
}

// split divides the problem into parts that share no host, so that their bounds add up.
func (x *relaxation) split() []*part {
	if x.parts != nil {
		return x.parts
	}
	leader := make([]problem.HostID, x.Hosts())
	for h := range leader {
		leader[h] = problem.HostID(h)
	}
	find := func(h problem.HostID) problem.HostID {
		for leader[h] != h {
			leader[h] = leader[leader[h]]
			h = leader[h]
		}
		return h
	}
	// anchor is a host of the part in which each unit lies.
	anchor := slices.Repeat([]problem.HostID{problem.NoHost}, x.Units())
	firstTarget, allJoined := map[int]problem.HostID{}, false
	for u := range problem.Unit(x.Units()) {
		if !x.placed[u] {
			continue
		}
		targets, id := x.Targets(u)
		first, known := firstTarget[id]
		if !known {
			first = problem.NoHost
			for h := range targets.All() {
				if first == problem.NoHost {
					first = h
				}
				if allJoined {
					break
				}
				leader[find(h)] = find(first)
			}
			// Every set of targets lies within that of an unrestricted unit.
			allJoined = allJoined || !x.Restricted(u)
			firstTarget[id] = first
		}
		anchor[u] = first
		if home := x.Home(u); first == problem.NoHost {
			anchor[u] = home
		} else if x.mayStay(u) {
			leader[find(home)] = find(first)
		}
	}

	partOf := make([]*part, x.Hosts())
	x.parts = []*part{}
	at := func(h problem.HostID) *part {
		h = find(h)
		if partOf[h] == nil {
			partOf[h] = &part{}
			x.parts = append(x.parts, partOf[h])
		}
		return partOf[h]
	}
	for _, h := range x.usable {
		at(h).hosts = append(at(h).hosts, h)
	}
	for u, h := range anchor {
		if h != problem.NoHost {
			at(h).units = append(at(h).units, problem.Unit(u))
		}
	}
	counts := map[*part]int64{}
	for _, limit := range x.Limits {
		if x.breached || limit.Max == 0 || !x.binds(limit) {
			continue
		}
		clear(counts)
		for _, vm := range limit.Of {
			if h := anchor[x.UnitOf(vm)]; h != problem.NoHost {
				counts[at(h)]++
			}
		}
		for part, count := range counts {
			part.spread = max(part.spread, ceilDiv(count, int64(limit.Max)))
		}
	}
	return x.parts
}
