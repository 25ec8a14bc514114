// Package hsdp is Hybrid Static and Dynamic Provisioning, from sections 5.1 and 5.3 of Rahman's thesis.
// A static heuristic places VMs as they arrive. DTVM lends CPU among the VMs of a host, DAVM migrates
// VMs into pairs that can lend to each other, and DRVM empties hosts that are little used.
//
// The thesis never overcommits a host. Real fleets do, so a VM here books CPU on its host, and that
// may be less than its size. docs/policies.md lists this and the other departures.
package hsdp

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// threshold is the share of its allotment above which a VM is resource critical.
const threshold = heuristics.CriticalThreshold

// Config chooses the parts.
type Config struct {
	// Static places the VMs that wait. Nil means CSVP.
	Static heuristics.Policy
	// These are the times between each technique's checking points, at least a step. Zero leaves it out.
	DTVM, DAVM, DRVM time.Duration
	// ByUse makes a VM book what its forecast calls for rather than its size, and moves VMs off hosts
	// that then get too busy. Forecasts are made at the checking points of DAVM and DRVM.
	ByUse bool
}

const lendEvery, pairEvery, repackEvery = 5 * time.Minute, 30 * time.Minute, 30 * time.Minute

var variants = map[string]Config{
	"hsdp":      {heuristics.CSVP{}, lendEvery, pairEvery, repackEvery, true},
	"hsdp-hbf":  {heuristics.HBF{}, lendEvery, pairEvery, repackEvery, true},
	"hsdp-sla":  {heuristics.CSVP{}, lendEvery, pairEvery, repackEvery, false},
	"csvp-dtvm": {Static: heuristics.CSVP{}, DTVM: lendEvery},
	"hbf-dtvm":  {Static: heuristics.HBF{}, DTVM: lendEvery},
	"ffd-dtvm":  {Static: heuristics.FFD, DTVM: lendEvery},
	"ffd-davm":  {Static: heuristics.FFD, DTVM: lendEvery, DAVM: pairEvery},
	"ffd-drvm":  {Static: heuristics.FFD, DTVM: lendEvery, DAVM: pairEvery, DRVM: repackEvery},
	"ffd-fixed": {Static: heuristics.FFD},
}

// Names lists the variants that [Named] knows.
func Names() []string { return slices.Sorted(maps.Keys(variants)) }

// Named returns a new policy, if the name is one of [Names].
func Named(name string) (simulate.Policy, bool) {
	config, known := variants[name]
	if !known {
		return nil, false
	}
	return New(name, config), true
}

// New returns a policy for one cluster.
func New(name string, config Config) simulate.Policy {
	if config.Static == nil {
		config.Static = heuristics.CSVP{}
	}
	return &policy{name: name, config: config}
}

type policy struct {
	name   string
	config Config
	*manager
}

func (p *policy) Name() string { return p.name }

// Decide is one turn of Algorithm 1.
func (p *policy) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	if p.manager == nil || c.Now == 0 {
		p.manager = newManager(c, p.config)
	}
	p.observe(c)
	pair, repack := p.due(p.config.DAVM), p.due(p.config.DRVM)
	if pair || repack {
		p.predict(ctx, p.steps(max(p.config.DAVM, p.config.DRVM)))
	}
	p.admit(ctx)
	if p.config.ByUse {
		p.relieve(ctx)
	}
	if pair {
		p.pair(ctx)
	}
	if repack {
		p.repack(ctx)
	}
	moves := p.issue()
	if p.due(p.config.DTVM) {
		p.lend()
	}
	return simulate.Decision{Moves: moves, Caps: p.caps}, ctx.Err()
}

func (m *manager) steps(interval time.Duration) int { return max(1, int(interval.Seconds()/m.Step)) }

// due reports a checking point. The first comes as soon as there is a sample to go by.
func (m *manager) due(interval time.Duration) bool {
	return interval > 0 && m.Now > 0 && (m.Now-1)%m.steps(interval) == 0
}

// admit places the VMs that wait, as one batch. Where bookings leave no room, it overcommits.
func (m *manager) admit(ctx context.Context) {
	if len(m.Waiting) == 0 {
		return
	}
	for _, vm := range m.present {
		m.mark(vm)
	}
	m.placeWaiting(ctx)
	for _, vm := range m.Waiting {
		if h := m.hostOf(vm); ctx.Err() == nil && (h == problem.NoHost || !m.actual.Accepts(problem.Unit(vm), h)) {
			m.wanted.Move(problem.Unit(vm), m.roomiest(vm))
		}
		m.actual.Move(problem.Unit(vm), m.hostOf(vm))
	}
}

// placeWaiting runs the static heuristic. As that looks at every VM of its state, it is given one of
// only those that are present, unless there are rules, which know VMs by their numbers.
func (m *manager) placeWaiting(ctx context.Context) {
	s, batch := m.wanted, make([]problem.Unit, len(m.Waiting))
	for i, vm := range m.Waiting {
		batch[i] = problem.Unit(vm)
	}
	if len(m.Problem.Rules) == 0 {
		s = m.presentState()
		for i := range batch {
			batch[i] = problem.Unit(i)
		}
	}
	m.config.Static.NewPlacer(s, m.hostsOnFirst()).Place(ctx, slices.Clone(batch))
	for i, vm := range m.Waiting {
		m.wanted.Move(problem.Unit(vm), s.Host(batch[i]))
	}
}

// presentState is the wanted state cut down to the VMs that are present, of which those that wait come first.
func (m *manager) presentState() *problem.State {
	whole := m.wanted.Problem
	p := *whole
	p.VMs, p.Current = make([]problem.VM, len(m.present)), make([]problem.HostID, len(m.present))
	for i, vm := range m.present {
		p.VMs[i], p.Current[i] = whole.VMs[vm], whole.Home(vm)
	}
	s := problem.NewState(problem.CompileSlots(&p))
	for i, vm := range m.present {
		s.Move(problem.Unit(i), m.hostOf(vm))
	}
	return s
}

// roomiest returns the host with most unbooked CPU that reserved resources and the rules leave open.
func (m *manager) roomiest(vm problem.VMID) problem.HostID {
	best := problem.NoHost
	for _, h := range m.byEfficiency {
		if (best == problem.NoHost || m.unbooked(h) > m.unbooked(best)) && m.actual.Accepts(problem.Unit(vm), h) {
			best = h
		}
	}
	return best
}
