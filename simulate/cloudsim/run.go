package cloudsim

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

const (
	// lag is the seconds by which each decision follows its sample.
	lag          = 0.1
	joulesPerKWh = 3.6e6
)

// Run replays a scenario from [Scenario] as CloudSim would.
//
// The world makes the initial placement: by first fit for a policy named "static", as in CloudSim's
// Dvfs experiment, and spread by power for any other. The policy decides at every sample but the first.
// It sees VMs that reserve nothing but CPU, deleted VMs on NoHost, and histories that end with the
// present. A host has two cores, and a VM gets one at most. What a deleted VM would have asked for does
// not count as unserved.
func Run(ctx context.Context, s *simulate.Scenario, policy simulate.Policy) (*simulate.Outcome, error) {
	w, err := newWorld(ctx, s, policy.Name() == "static")
	if err != nil {
		return nil, err
	}
	o := &w.outcome
	steps := s.Steps()
	w.advance(s.Step + lag)
	// The first step's energy is not counted, but its point shows what the hosts draw at its end.
	o.Timeline = []simulate.Point{w.snapshot()}
	for w.Now = 1; w.Now < steps; w.Now++ {
		for vm, h := range w.Host {
			if h != problem.NoHost {
				w.History[vm] = append(w.History[vm], float32(w.demand[vm]))
			}
		}
		decision, err := w.Ask(ctx, policy)
		if err != nil {
			return nil, err
		}
		w.step(decision, w.Now == steps-1)
	}
	o.Policy, o.EnergyKWh = policy.Name(), w.joules/joulesPerKWh
	o.SLATAH, o.PDM, o.Unserved = ratio(w.shortSeconds, w.activeSeconds), ratio(w.taxed, w.asked), ratio(w.unserved, w.asked)
	return o, nil
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func newWorld(ctx context.Context, s *simulate.Scenario, firstFit bool) (*world, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	for vm, load := range s.Loads {
		if load.First != 0 || len(load.CPU) == 0 {
			return nil, fmt.Errorf("VM %q is not there from the start: the CloudSim model has no arrivals", s.Problem.VMs[vm].Name)
		}
	}
	placement, err := initialHosts(ctx, s, firstFit)
	if err != nil {
		return nil, err
	}
	vms := len(s.Loads)
	w := &world{
		loads: s.Loads, seconds: plan.MigrationSeconds(s.Problem), bytes: plan.MigrationBytes(s.Problem),
		demand: make([]float64, vms), leaving: make([]bool, vms), hosts: make([]host, len(s.Machines)),
	}
	w.Cluster = simulate.Cluster{Fleet: cpuOnly(s.Fleet, w.seconds), Host: placement, History: make([][]float32, vms)}
	for h := range w.hosts {
		w.hosts[h] = host{capacity: s.Capacity(problem.HostID(h)), wasActive: true}
	}
	return w, nil
}

// cpuOnly returns a fleet whose VMs reserve nothing, and migrate all at once, each for as long as before.
func cpuOnly(f simulate.Fleet, moveSeconds []float64) *simulate.Fleet {
	p := *f.Problem
	p.VMs = slices.Clone(p.VMs)
	for vm := range p.VMs {
		demand := make([]int64, len(p.Resources))
		demand[f.CPU] = p.VMs[vm].Demand[f.CPU]
		p.VMs[vm].Demand, p.VMs[vm].MoveSeconds = demand, moveSeconds[vm]
	}
	f.Problem, f.ParallelMigrations = &p, true
	return &f
}

// step starts every migration at once, ends them in order of length, and goes on to the next decision.
// After the last decision, accounting stops with the last migration.
func (w *world) step(d simulate.Decision, last bool) {
	before, start := w.totals, w.clock
	w.caps, w.flights = d.Caps, nil
	bound := slices.Clone(w.Host)
	for _, move := range d.Moves {
		switch bound[move.VM] {
		case problem.NoHost:
			w.outcome.Refused++
		case move.To:
		default:
			bound[move.VM], w.leaving[move.VM] = move.To, true
			w.flights = append(w.flights, move)
			w.outcome.BytesMoved += w.bytes[move.VM]
		}
	}
	migrations := len(w.flights)
	slices.SortStableFunc(w.flights, func(a, b simulate.Move) int { return cmp.Compare(w.seconds[a.VM], w.seconds[b.VM]) })
	w.share()
	for len(w.flights) > 0 {
		seconds := w.seconds[w.flights[0].VM]
		w.advance(start + min(seconds, w.Step))
		for ; len(w.flights) > 0 && w.seconds[w.flights[0].VM] == seconds; w.flights = w.flights[1:] {
			w.Host[w.flights[0].VM], w.leaving[w.flights[0].VM] = w.flights[0].To, false
		}
		w.share()
	}
	if last {
		w.account(0)
	} else {
		w.advance(float64(w.Now+1)*w.Step + lag)
	}
	point := w.snapshot()
	point.Migrations = migrations
	if w.clock > start {
		point.Watts = (w.joules - before.joules) / (w.clock - start)
		point.Unserved = ratio(w.unserved-before.unserved, w.asked-before.asked)
	}
	w.outcome.Migrations += point.Migrations
	w.outcome.Timeline = append(w.outcome.Timeline, point)
}

// snapshot counts the active hosts, and what they draw now.
func (w *world) snapshot() (point simulate.Point) {
	for h := range w.hosts {
		if w.hosts[h].charged > 0 {
			point.Hosts++
			point.Watts += w.draw(h)
		}
	}
	return point
}
