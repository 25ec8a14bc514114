package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

const (
	// migrationTax is the share of a VM's CPU that it loses while it migrates, and that the copying takes on the target.
	migrationTax = 0.1
	// The network's energy, as measured by Liu and others (2011) and used for each hop by Vila.
	joulesPerByte      = 0.512 / (1 << 20)
	joulesPerMigration = 20.165
	joulesPerKWh       = 3.6e6
)

// Run replays a scenario in the physically sound world. Before each step the policy decides, knowing
// only the steps before it. If the context ends, the error is the context's.
func Run(ctx context.Context, s *Scenario, policy Policy) (*Outcome, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	w := newWorld(s)
	for steps := s.Steps(); w.Now < steps; w.Now++ {
		w.observe()
		decision, err := policy.Decide(ctx, &w.Cluster)
		if err = cmp.Or(ctx.Err(), err, w.validate(decision)); err != nil {
			return nil, fmt.Errorf("policy %s, step %d: %w", policy.Name(), w.Now, err)
		}
		w.step(decision)
	}
	o := &w.outcome
	o.Policy, o.EnergyKWh, o.NetworkKWh = policy.Name(), w.joules/joulesPerKWh, w.networkJoules/joulesPerKWh
	o.SLATAH, o.PDM, o.Unserved = ratio(w.overloadedSeconds, w.onSeconds), ratio(w.taxed, w.asked), ratio(w.unserved, w.asked)
	return o, nil
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

type world struct {
	Cluster
	scenario *Scenario
	state    *problem.State
	// arriving lists the VMs yet to come, the next last, and present those that are here.
	arriving, present []problem.VMID
	on                []bool
	// These are by VM.
	migrationSeconds, migrationBytes []float64

	// These are for the step under way: each VM's CPU, each host's at the start, and its changes.
	given  []float64
	load   []float64
	events []event
	// ready is when each host can take part in its next migration, counted from the step's start.
	ready []float64
	// movedAt is one more than the last step in which each VM moved.
	movedAt []int

	outcome                                             Outcome
	joules, networkJoules, onSeconds, overloadedSeconds float64
	// These are in CPU-seconds.
	asked, taxed, unserved float64
}

// event changes a host's load.
type event struct {
	host     problem.HostID
	at, load float64
}

func newWorld(s *Scenario) *world {
	vms, hosts := len(s.Problem.VMs), len(s.Problem.Hosts)
	w := &world{
		Cluster:  Cluster{Fleet: &s.Fleet, Host: slices.Repeat([]problem.HostID{problem.NoHost}, vms), History: make([][]float32, vms)},
		scenario: s, state: s.Reservations(), on: make([]bool, hosts),
		migrationSeconds: plan.MigrationSeconds(s.Problem), migrationBytes: plan.MigrationBytes(s.Problem),
		given: make([]float64, vms), load: make([]float64, hosts), ready: make([]float64, hosts), movedAt: make([]int, vms),
	}
	for vm := range problem.VMID(vms) {
		w.arriving = append(w.arriving, problem.VMID(vms)-1-vm)
		if s.Loads[vm].First == 0 {
			w.put(vm, s.Problem.Home(vm))
		}
	}
	slices.SortStableFunc(w.arriving, func(a, b problem.VMID) int { return s.Loads[b].First - s.Loads[a].First })
	for h := range w.on {
		w.on[h] = w.state.On(problem.HostID(h))
	}
	return w
}

func (w *world) put(vm problem.VMID, h problem.HostID) {
	w.Host[vm] = h
	w.state.Move(problem.Unit(vm), h)
}

// observe lets VMs come and go, and shows the policy the steps that are over.
func (w *world) observe() {
	loads := w.scenario.Loads
	for last := len(w.arriving) - 1; last >= 0 && loads[w.arriving[last]].First <= w.Now; last-- {
		w.present, w.arriving = append(w.present, w.arriving[last]), w.arriving[:last]
	}
	w.Waiting, w.Traffic = w.Waiting[:0], w.Traffic[:0]
	w.present = slices.DeleteFunc(w.present, func(vm problem.VMID) bool {
		age := w.Now - loads[vm].First
		if age >= len(loads[vm].CPU) {
			w.put(vm, problem.NoHost)
			w.History[vm] = nil
			return true
		}
		if w.History[vm] = loads[vm].CPU[:age:age]; w.Host[vm] == problem.NoHost {
			w.Waiting = append(w.Waiting, vm)
		}
		return false
	})
	for _, link := range w.scenario.Links {
		if len(w.History[link.A]) > 0 && len(w.History[link.B]) > 0 {
			w.Traffic = append(w.Traffic, problem.Flow{A: link.A, B: link.B, Rate: float64(link.Rate[(w.Now-1)%len(link.Rate)])})
		}
	}
}

func (w *world) validate(d Decision) error {
	for _, move := range d.Moves {
		if move.VM < 0 || int(move.VM) >= len(w.Host) || move.To < 0 || int(move.To) >= len(w.on) {
			return fmt.Errorf("it moves VM %d to host %d, and one of them does not exist", move.VM, move.To)
		}
	}
	if d.Caps != nil && (len(d.Caps) != len(w.Host) || !(slices.Min(d.Caps) >= 0)) {
		return fmt.Errorf("it must give none or %d caps, of 0 or more", len(w.Host))
	}
	return nil
}

func (w *world) step(d Decision) {
	before := *w
	clear(w.load)
	for _, vm := range w.present {
		asked, _ := w.scenario.Loads[vm].At(w.Now)
		if w.given[vm] = asked; d.Caps != nil {
			w.given[vm] = min(asked, d.Caps[vm])
		}
		w.asked, w.unserved = w.asked+asked*w.Step, w.unserved+(asked-w.given[vm])*w.Step
		if h := w.Host[vm]; h != problem.NoHost {
			w.load[h] += w.given[vm]
		}
	}
	w.events = w.events[:0]
	w.carryOut(d.Moves)
	for _, vm := range w.Waiting {
		if w.Host[vm] == problem.NoHost {
			w.unserved += w.given[vm] * w.Step
		}
	}
	for _, link := range w.scenario.Links {
		if a, b := w.Host[link.A], w.Host[link.B]; a != problem.NoHost && b != problem.NoHost {
			w.send(float64(link.Rate[w.Now%len(link.Rate)])*w.Step, a, b)
		}
	}
	hosts := w.runHosts()
	w.outcome.Timeline = append(w.outcome.Timeline, Point{
		Hosts: hosts, Watts: (w.joules - before.joules) / w.Step, Migrations: w.outcome.Migrations - before.outcome.Migrations,
		Unserved: ratio(w.unserved-before.unserved, w.asked-before.asked),
	})
}

func (w *world) send(bytes float64, a, b problem.HostID) {
	joules := bytes * float64(w.Hops(a, b)) * joulesPerByte
	w.joules, w.networkJoules = w.joules+joules, w.networkJoules+joules
}

// runHosts charges each host for the step, from event to event, and returns how many stay on.
func (w *world) runHosts() (staying int) {
	slices.SortStableFunc(w.events, func(a, b event) int { return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.at, b.at)) })
	events := w.events
	for h := range problem.HostID(len(w.on)) {
		now, load := 0.0, w.load[h]
		for ; len(events) > 0 && events[0].host == h; events = events[1:] {
			w.runHost(h, load, events[0].at-now)
			now, load = events[0].at, load+events[0].load
		}
		switch {
		case w.state.On(h):
			w.runHost(h, load, w.Step-now)
			staying++
		case w.on[h]:
			w.on[h], w.joules = false, w.joules+w.Machines[h].StopJoules
			w.outcome.Shutdowns++
		}
		w.ready[h] = math.Max(0, w.ready[h]-w.Step)
	}
	return staying
}

func (w *world) runHost(h problem.HostID, load, seconds float64) {
	capacity := w.Capacity(h)
	w.joules, w.onSeconds = w.joules+seconds*w.Machines[h].Draw(ratio(load, capacity)), w.onSeconds+seconds
	if load > capacity*(1+1e-6) {
		w.overloadedSeconds, w.unserved = w.overloadedSeconds+seconds, w.unserved+seconds*(load-capacity)
	}
}
