package exact

import (
	"slices"

	"github.com/stowage-solver/stowage/internal/whole"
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
			x.grain[r] = whole.GCD(quantity, x.grain[r])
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
