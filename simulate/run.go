package simulate

import (
	"cmp"
	"context"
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
		decision, err := w.Ask(ctx, policy)
		if err != nil {
			return nil, err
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
	scenario   *Scenario
	dispatcher *Dispatcher
	network    Network
	// arriving lists the VMs yet to come, the next last, and present those that are here.
	arriving, present []problem.VMID
	// coming lists the links yet to come, the next first, and links those between VMs that are here.
	coming, links  []Link
	migrationBytes []float64

	// These are for the step under way: each VM's CPU, each host's at the start, and its changes.
	given  []float64
	load   []float64
	events []event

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
		Cluster: Cluster{
			Fleet: &s.Fleet, Host: slices.Repeat([]problem.HostID{problem.NoHost}, vms), History: make([][]float32, vms),
			running: []problem.VMID{},
		},
		scenario: s, dispatcher: NewDispatcher(&s.Fleet), network: s.Network(), migrationBytes: plan.MigrationBytes(s.Problem),
		given: make([]float64, vms), load: make([]float64, hosts),
	}
	for vm := range problem.VMID(vms) {
		w.arriving = append(w.arriving, problem.VMID(vms)-1-vm)
		if s.Loads[vm].First == 0 {
			w.put(vm, s.Problem.Home(vm))
		}
	}
	slices.SortStableFunc(w.arriving, func(a, b problem.VMID) int { return s.Loads[b].First - s.Loads[a].First })
	w.coming = slices.Clone(s.Links)
	slices.SortStableFunc(w.coming, func(a, b Link) int { return w.firstStep(a) - w.firstStep(b) })
	return w
}

func (w *world) firstStep(link Link) int {
	return max(w.scenario.Loads[link.A].First, w.scenario.Loads[link.B].First)
}

func (w *world) here(vm problem.VMID) bool {
	_, present := w.scenario.Loads[vm].At(w.Now)
	return present
}

func (w *world) put(vm problem.VMID, h problem.HostID) {
	w.Host[vm] = h
	w.dispatcher.state.Move(problem.Unit(vm), h)
}

// observe lets VMs come and go, and shows the policy the steps that are over.
func (w *world) observe() {
	loads := w.scenario.Loads
	w.dispatcher.nextStep()
	w.dispatcher.now = w.Now
	for last := len(w.arriving) - 1; last >= 0 && loads[w.arriving[last]].First <= w.Now; last-- {
		w.present, w.arriving = append(w.present, w.arriving[last]), w.arriving[:last]
	}
	w.running, w.Waiting, w.Traffic = w.running[:0], w.Waiting[:0], w.Traffic[:0]
	w.present = slices.DeleteFunc(w.present, func(vm problem.VMID) bool {
		age := w.Now - loads[vm].First
		if age >= len(loads[vm].CPU) {
			w.put(vm, problem.NoHost)
			w.History[vm] = nil
			return true
		}
		if w.History[vm] = loads[vm].CPU[:age:age]; w.Host[vm] == problem.NoHost {
			w.Waiting = append(w.Waiting, vm)
		} else {
			w.running = append(w.running, vm)
		}
		return false
	})
	if !slices.IsSorted(w.running) {
		slices.Sort(w.running)
	}
	for ; len(w.coming) > 0 && w.firstStep(w.coming[0]) <= w.Now; w.coming = w.coming[1:] {
		w.links = append(w.links, w.coming[0])
	}
	w.links = slices.DeleteFunc(w.links, func(link Link) bool { return !w.here(link.A) || !w.here(link.B) })
	for _, link := range w.links {
		if len(w.History[link.A]) > 0 && len(w.History[link.B]) > 0 {
			w.Traffic = append(w.Traffic, problem.Flow{A: link.A, B: link.B, Rate: float64(link.Rate[(w.Now-1)%len(link.Rate)])})
		}
	}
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
	for _, link := range w.links {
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

// carryOut makes the moves that it can, and charges them.
func (w *world) carryOut(moves []Move) {
	possible := slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return !w.here(m.VM) })
	w.outcome.Refused += len(moves) - len(possible)
	w.outcome.Refused += w.dispatcher.dispatch(possible, func(b booking) {
		if w.Host[b.VM] = b.To; b.boots {
			w.joules += w.Machines[b.To].StartJoules
		}
		if b.from != problem.NoHost {
			w.migrate(b)
			return
		}
		start := min(b.start, w.Step)
		w.unserved += start * w.given[b.VM]
		w.events = append(w.events, event{b.To, start, w.given[b.VM]})
	})
}

// migrate charges a migration in full. One that outlasts the step holds up both hosts' next ones, but
// its VM counts as arrived when the step ends.
func (w *world) migrate(b booking) {
	load, bytes := w.given[b.VM], w.migrationBytes[b.VM]
	start, end, tax := min(b.start, w.Step), min(b.end, w.Step), migrationTax*load*w.dispatcher.seconds[b.VM]
	w.events = append(w.events, event{b.from, end, -load}, event{b.To, start, migrationTax * load}, event{b.To, end, (1 - migrationTax) * load})
	w.taxed, w.unserved = w.taxed+tax, w.unserved+tax
	w.joules, w.networkJoules = w.joules+joulesPerMigration, w.networkJoules+joulesPerMigration
	w.send(bytes, b.from, b.To)
	w.outcome.Migrations++
	w.outcome.BytesMoved += bytes
}

func (w *world) send(bytes float64, a, b problem.HostID) {
	joules := bytes * float64(2*w.network.Distance(a, b)) * joulesPerByte
	w.joules, w.networkJoules = w.joules+joules, w.networkJoules+joules
}

// runHosts charges each host for the step, from event to event, and returns how many stay on.
func (w *world) runHosts() (staying int) {
	slices.SortStableFunc(w.events, func(a, b event) int { return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.at, b.at)) })
	events := w.events
	for h := range problem.HostID(len(w.load)) {
		now, load := 0.0, w.load[h]
		for ; len(events) > 0 && events[0].host == h; events = events[1:] {
			w.runHost(h, load, events[0].at-now)
			now, load = events[0].at, load+events[0].load
		}
		switch {
		case w.dispatcher.state.On(h):
			w.runHost(h, load, w.Step-now)
			staying++
		case w.dispatcher.on[h]:
			w.joules += w.Machines[h].StopJoules
			w.outcome.Shutdowns++
		}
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
