package simulate

import (
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// Dispatcher knows which moves a step has room and time for. [Run] refuses the others, so a policy
// can keep one to foresee that, and a program that advises a live cluster to check a decision.
type Dispatcher struct {
	fleet *Fleet
	state *problem.State
	now   int
	// on marks the hosts that need no start. ready is when each can take part in its next migration,
	// in seconds from the start of the step.
	on    []bool
	ready []float64
	// These are by VM. movedAt is one more than the last step in which it moved.
	seconds []float64
	movedAt []int
}

// booking is a move with its seconds from the start of the step. Its end may lie in a later one.
type booking struct {
	Move
	from       problem.HostID
	start, end float64
	boots      bool
}

// NewDispatcher returns one that has seen no step yet.
func NewDispatcher(f *Fleet) *Dispatcher {
	hosts := len(f.Problem.Hosts)
	return &Dispatcher{
		fleet: f, state: f.Reservations(), on: make([]bool, hosts), ready: make([]float64, hosts),
		seconds: plan.MigrationSeconds(f.Problem), movedAt: make([]int, len(f.Problem.VMs)),
	}
}

// Observe begins a step. Call it once in each.
func (d *Dispatcher) Observe(c *Cluster) {
	d.nextStep()
	c.Sync(d.state)
	for h := range problem.HostID(len(d.on)) {
		d.on[h] = d.on[h] || d.state.On(h)
	}
	d.now = c.Now
}

// nextStep stops the hosts that are empty, and lets a step's time pass.
func (d *Dispatcher) nextStep() {
	for h := range problem.HostID(len(d.on)) {
		d.on[h], d.ready[h] = d.state.On(h), max(0, d.ready[h]-d.fleet.Step)
	}
}

// Host returns where a VM is after the moves dispatched so far.
func (d *Dispatcher) Host(vm problem.VMID) problem.HostID { return d.state.Host(problem.Unit(vm)) }

// Accepts reports whether reserved resources and the rules let a VM onto a host, after the moves dispatched so far.
func (d *Dispatcher) Accepts(vm problem.VMID, h problem.HostID) bool {
	return d.state.Accepts(problem.Unit(vm), h)
}

// Dispatch books those of the moves that can be made in this step, and returns them in an order that is safe.
func (d *Dispatcher) Dispatch(moves []Move) (made []Move) {
	d.dispatch(slices.Clone(moves), func(b booking) { made = append(made, b.Move) })
	return made
}

// route is a migration's source and target.
type route struct{ from, to problem.HostID }

// dispatch books moves in passes, as one may make room for an earlier one, and returns how many are
// left. It takes the slice over.
func (d *Dispatcher) dispatch(moves []Move, booked func(booking)) int {
	moves = slices.DeleteFunc(moves, func(m Move) bool { return d.Host(m.VM) == m.To })
	// VMs that a rule keeps together can only go as a convoy.
	convoys := map[route][]problem.VMID{}
	for _, m := range moves {
		r := route{d.Host(m.VM), m.To}
		if r.from != problem.NoHost && !d.state.Admits(problem.Unit(m.VM), m.To) && !slices.Contains(convoys[r], m.VM) {
			convoys[r] = append(convoys[r], m.VM)
		}
	}
	done := func(m Move) bool {
		if d.movedAt[m.VM] == d.now+1 {
			return d.Host(m.VM) == m.To
		}
		r, vms := route{d.Host(m.VM), m.To}, []problem.VMID{m.VM}
		if !d.hasTime(r) {
			return false
		}
		if !d.Accepts(m.VM, m.To) {
			if vms = convoys[r]; !slices.Contains(vms, m.VM) || !d.acceptsAll(vms, r) {
				return false
			}
		}
		for _, vm := range vms {
			booked(d.book(vm, r))
		}
		return true
	}
	for left := len(moves) + 1; len(moves) > 0 && len(moves) < left; {
		left = len(moves)
		moves = slices.DeleteFunc(moves, done)
	}
	return len(moves)
}

// acceptsAll reports whether VMs that are still at the start of a route may all be at its end.
func (d *Dispatcher) acceptsAll(vms []problem.VMID, r route) bool {
	if len(vms) < 2 || slices.ContainsFunc(vms, func(vm problem.VMID) bool { return d.Host(vm) != r.from }) {
		return false
	}
	putAll := func(h problem.HostID) {
		for _, vm := range vms {
			d.state.Move(problem.Unit(vm), h)
		}
	}
	excess := d.state.Excess()
	putAll(problem.NoHost)
	defer putAll(r.from)
	for _, vm := range vms {
		if !d.Accepts(vm, r.to) {
			return false
		}
		d.state.Move(problem.Unit(vm), r.to)
	}
	return d.state.Excess() <= excess
}

// start returns when the next move on a route can begin. A host takes part in one migration at a time,
// so room that an earlier move gives up is free by then. The first hosts are on before the trace begins.
func (d *Dispatcher) start(r route) (at float64, boots bool) {
	if at, boots = d.ready[r.to], !d.on[r.to] && d.now > 0; boots {
		at = max(at, d.fleet.Machines[r.to].StartSeconds)
	}
	if r.from != problem.NoHost {
		at = max(at, d.ready[r.from])
	}
	return at, boots
}

// hasTime reports whether a move can begin within the step. A new VM may wait for longer, and so may a
// migration that waits only for its target to start, or a host that is slow to do so would never get one.
func (d *Dispatcher) hasTime(r route) bool {
	at, boots := d.start(r)
	return at < d.fleet.Step || r.from == problem.NoHost || boots && at == d.fleet.Machines[r.to].StartSeconds
}

func (d *Dispatcher) book(vm problem.VMID, r route) booking {
	b := booking{Move: Move{vm, r.to}, from: r.from}
	b.start, b.boots = d.start(r)
	if d.on[r.to] = true; b.boots {
		d.ready[r.to] = d.fleet.Machines[r.to].StartSeconds
	}
	if b.end = b.start + d.seconds[vm]; r.from != problem.NoHost && !d.fleet.ParallelMigrations {
		d.ready[r.from], d.ready[r.to] = b.end, b.end
	}
	d.movedAt[vm] = d.now + 1
	d.state.Move(problem.Unit(vm), r.to)
	return b
}
