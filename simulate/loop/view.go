package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

const defaultWindow = 30

// View is a cluster with the moves planned so far. The embedded Cluster is as it was before them.
// Slices that come from a View are its own, and good until its next call.
type View struct {
	*simulate.Cluster
	loop    *Loop
	fleet   *simulate.Fleet
	state   *problem.State
	network simulate.Network
	hosts   []host
	moves   []simulate.Move
	window  int
	// These are by VM. arrival ranks the VMs by when they came to their hosts.
	demand, moveSeconds []float64
	arrival             []int
	arrivals            int
	// ruledOut says for each kind of host that no empty one can improve on the best found.
	ruledOut []bool
	// trial is the memory for the history of a host with one VM more.
	trial []float64
	// screened is the VM whose trend was last asked for, or -1.
	screened      problem.VMID
	screenedTrend float64
}

type host struct {
	capacity float64
	// core limits what one VM gets.
	core float64
	// load is the residents' demand, and served the same with each limited to a core.
	load, served float64
	// watts is the draw from which added power is counted, and loadBefore the share in use before the decision.
	watts, loadBefore float64
	residents         []problem.VMID
	// history has a share of capacity for each place in the window. If fresh, its last samples are known.
	history []float64
	samples int
	// trend is LR's forecast from that history, or NaN until it is asked for.
	trend float64
	// kind is the same for hosts that draw alike.
	kind int
	// filled says that it has been given a VM, and is not to be emptied.
	fresh, filled bool
}

// Usage is a host with some set of VMs on it.
type Usage struct {
	Host      problem.HostID
	Residents []problem.VMID
	// Load is their present demand, as a share of the host's CPU.
	Load float64
	// History is their summed demand as such a share, oldest first, without leading zeros. A VM that is
	// younger than the others is taken to have always asked for what it first did.
	History []float64
}

func newView(l *Loop, f *simulate.Fleet) *View {
	vms := len(f.Problem.VMs)
	v := &View{
		loop: l, fleet: f, state: f.Reservations(), hosts: make([]host, len(f.Machines)), window: cmp.Or(l.Window, defaultWindow),
		demand: make([]float64, vms), moveSeconds: plan.MigrationSeconds(f.Problem), arrival: make([]int, vms), network: f.Network(),
	}
	kinds := map[string]int{}
	for h := range problem.HostID(len(v.hosts)) {
		key := fmt.Sprint(f.Capacity(h), f.Machines[h].Watts, f.Problem.Hosts[h].KeepOn)
		if _, known := kinds[key]; !known {
			kinds[key] = len(kinds)
		}
		if v.hosts[h] = (host{capacity: f.Capacity(h), core: math.Inf(1), kind: kinds[key]}); l.CloudSimQuirks {
			v.hosts[h].core = f.Capacity(h) / 2
		}
	}
	v.ruledOut = make([]bool, len(kinds))
	return v
}

func (v *View) observe(c *simulate.Cluster) {
	v.Cluster, v.moves, v.screened = c, nil, -1
	for h := range v.hosts {
		v.hosts[h].residents, v.hosts[h].filled = v.hosts[h].residents[:0], false
	}
	c.Sync(v.state)
	for _, vm := range c.Waiting {
		v.demand[vm] = c.Demand(vm)
	}
	for _, vm := range c.Running() {
		h := &v.hosts[c.Host[vm]]
		v.demand[vm], h.residents = c.Demand(vm), append(h.residents, vm)
	}
	for id := range problem.HostID(len(v.hosts)) {
		h := &v.hosts[id]
		slices.SortStableFunc(h.residents, func(a, b problem.VMID) int { return v.arrival[a] - v.arrival[b] })
		v.recount(id)
		if h.loadBefore = h.served / max(h.capacity, 1); v.loop.CloudSimQuirks {
			h.watts = v.Machines[id].Draw(h.loadBefore)
		}
	}
}

// Residents returns the VMs that are planned to be on a host, in order of arrival.
func (v *View) Residents(h problem.HostID) []problem.VMID { return v.hosts[h].residents }

// HostOf returns the host that a VM is planned to be on. One that is yet to be placed is where it was.
func (v *View) HostOf(vm problem.VMID) problem.HostID { return v.state.Host(problem.Unit(vm)) }

// On reports whether a host is planned to be on.
func (v *View) On(h problem.HostID) bool {
	return len(v.hosts[h].residents) > 0 || v.Problem.Hosts[h].KeepOn
}

// Usage describes a host as it is planned.
func (v *View) Usage(id problem.HostID) Usage {
	h := v.summed(id)
	return Usage{id, h.residents, h.load / max(h.capacity, 1), known(h.history, h.samples)}
}

// Suits reports whether a host has the CPU and the reserved resources for a VM, the rules admit it, and
// the host would not be overloaded. An idle host is not asked the last.
func (v *View) Suits(vm problem.VMID, id problem.HostID) bool {
	h, test := &v.hosts[id], v.loop.Overload
	if !h.hasRoom(v.demand[vm]) {
		return false
	}
	if test == nil || h.load == 0 {
		return v.state.Accepts(problem.Unit(vm), id)
	}
	load := (h.load + v.demand[vm]) / h.capacity
	if v.surelyOverloads(vm, id, load) || !v.state.Accepts(problem.Unit(vm), id) {
		return false
	}
	v.trial, h.residents = append(v.trial[:0], v.summed(id).history...), slices.Grow(h.residents, 1)
	samples := max(h.samples, v.addHistory(v.trial, vm, h.capacity))
	return !test.Overloaded(v, Usage{id, append(h.residents, vm), load, known(v.trial, samples)})
}

// Distance returns how far apart two hosts are in the network tree.
func (v *View) Distance(a, b problem.HostID) int { return v.network.Distance(a, b) }

// AddedWatts returns how much more a host would draw with a VM, its idle power included if it is off.
func (v *View) AddedWatts(vm problem.VMID, id problem.HostID) float64 {
	h := &v.hosts[id]
	return v.Machines[id].Draw((h.served+v.demand[vm])/max(h.capacity, 1)) - h.watts
}

func (h *host) hasRoom(demand float64) bool { return demand <= h.core && h.served+demand <= h.capacity }

// summed returns a host with its history up to date.
func (v *View) summed(id problem.HostID) *host {
	h := &v.hosts[id]
	if !h.fresh {
		h.history, h.samples, h.fresh = append(h.history[:0], make([]float64, v.window)...), 0, true
		h.trend = math.NaN()
		for _, vm := range h.residents {
			h.samples = max(h.samples, v.addHistory(h.history, vm, h.capacity))
		}
	}
	return h
}

// addHistory adds a VM's last samples to a sum, and returns how many it had.
func (v *View) addHistory(sum []float64, vm problem.VMID, capacity float64) int {
	samples, scale, first := last(v.History[vm], len(sum)), 1/max(capacity, 1), v.demand[vm]
	if len(samples) > 0 {
		first = float64(samples[0])
	}
	before, during := sum[:len(sum)-len(samples)], sum[len(sum)-len(samples):]
	for i := range before {
		before[i] += first * scale
	}
	for i, sample := range samples {
		during[i] += float64(sample) * scale
	}
	return len(samples)
}

func last[T any](series []T, n int) []T { return series[max(0, len(series)-n):] }

func known(history []float64, samples int) []float64 {
	for history = last(history, samples); len(history) > 0 && history[0] == 0; {
		history = history[1:]
	}
	return history
}

// measured reports whether some VM on a host has a sample.
func (v *View) measured(h problem.HostID) bool {
	return slices.ContainsFunc(v.Residents(h), func(vm problem.VMID) bool { return len(v.History[vm]) > 0 })
}

func (v *View) pinned(vm problem.VMID) bool { return v.Problem.VMs[vm].Pinned }

func (v *View) largestFirst(vms []problem.VMID) []problem.VMID {
	slices.SortStableFunc(vms, func(a, b problem.VMID) int { return cmp.Compare(v.demand[b], v.demand[a]) })
	return vms
}

// roomiest returns the host with the most CPU to spare among those that accept a VM, or NoHost.
func (v *View) roomiest(vm problem.VMID) problem.HostID {
	best, most := problem.NoHost, math.Inf(-1)
	for h := range problem.HostID(len(v.hosts)) {
		if spare := v.hosts[h].capacity - v.hosts[h].load; spare > most && v.state.Accepts(problem.Unit(vm), h) {
			best, most = h, spare
		}
	}
	return best
}

// recount sums a host afresh, so that moves which are undone leave no rounding behind.
func (v *View) recount(id problem.HostID) {
	h := &v.hosts[id]
	h.load, h.served, h.fresh = 0, 0, false
	for _, vm := range h.residents {
		h.load, h.served = h.load+v.demand[vm], h.served+min(v.demand[vm], h.core)
	}
	v.recountWatts(id)
}

func (v *View) recountWatts(id problem.HostID) {
	if v.loop.CloudSimQuirks {
		return
	}
	h := &v.hosts[id]
	if h.watts = 0; v.On(id) {
		h.watts = v.Machines[id].Draw(h.served / max(h.capacity, 1))
	}
}

// lift takes a VM's load off a host, and drop puts it on one.
func (v *View) lift(vm problem.VMID, h problem.HostID) {
	v.hosts[h].residents = without(v.hosts[h].residents, vm)
	v.recount(h)
}

func (v *View) drop(vm problem.VMID, id problem.HostID) {
	h := &v.hosts[id]
	h.residents = append(h.residents, vm)
	// The sums run in order of arrival, so going on with them gives what summing afresh would.
	h.load, h.served = h.load+v.demand[vm], h.served+min(v.demand[vm], h.core)
	if h.fresh {
		h.samples, h.trend = max(h.samples, v.addHistory(h.history, vm, h.capacity)), math.NaN()
	}
	v.recountWatts(id)
}

// send plans the move of a VM that waits or has been lifted.
func (v *View) send(vm problem.VMID, to problem.HostID) {
	v.drop(vm, to)
	v.state.Move(problem.Unit(vm), to)
	v.moves = append(v.moves, simulate.Move{VM: vm, To: to})
}

// recall undoes the moves from the first given, which all left one host.
func (v *View) recall(first int, home problem.HostID) {
	for _, move := range v.moves[first:] {
		v.lift(move.VM, move.To)
		v.drop(move.VM, home)
		v.state.Move(problem.Unit(move.VM), home)
	}
	v.moves = v.moves[:first]
}

func (v *View) stampArrivals() {
	for _, move := range v.moves {
		v.arrivals++
		v.arrival[move.VM] = v.arrivals
	}
}
