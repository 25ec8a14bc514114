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

// dispatch books moves in passes, as one may make room for an earlier one, and returns how many are
// left. It takes the slice over.
func (d *Dispatcher) dispatch(moves []Move, booked func(booking)) int {
	moves = slices.DeleteFunc(moves, func(m Move) bool { return d.Host(m.VM) == m.To })
	for left := len(moves) + 1; len(moves) > 0 && len(moves) < left; {
		left = len(moves)
		moves = slices.DeleteFunc(moves, func(m Move) bool {
			b, allowed := d.book(m)
			if allowed {
				booked(b)
			}
			return allowed
		})
	}
	return len(moves)
}

// book makes a move if it is allowed. A host takes part in one migration at a time, so room that an
// earlier move gives up is free by then. A VM moves once in a step.
func (d *Dispatcher) book(m Move) (b booking, allowed bool) {
	if d.movedAt[m.VM] == d.now+1 || !d.Accepts(m.VM, m.To) {
		return b, false
	}
	// The first hosts are on before the trace begins.
	b = booking{Move: m, from: d.Host(m.VM), start: d.ready[m.To], boots: !d.on[m.To] && d.now > 0}
	bootSeconds, migrates := d.fleet.Machines[m.To].StartSeconds, b.from != problem.NoHost
	if b.boots {
		b.start = max(b.start, bootSeconds)
	}
	if migrates {
		// A host that takes over a step to start could otherwise never be given a VM.
		if b.start = max(b.start, d.ready[b.from]); b.start >= d.fleet.Step && !(b.boots && b.start == bootSeconds) {
			return b, false
		}
	}
	if d.on[m.To] = true; b.boots {
		d.ready[m.To] = bootSeconds
	}
	if b.end = b.start + d.seconds[m.VM]; migrates && !d.fleet.ParallelMigrations {
		d.ready[b.from], d.ready[m.To] = b.end, b.end
	}
	d.movedAt[m.VM] = d.now + 1
	d.state.Move(problem.Unit(m.VM), m.To)
	return b, true
}
