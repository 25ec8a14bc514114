// Package simulate replays a trace of changing load under a policy, and measures what that costs.
//
// A [Policy] sees only a [Cluster], so the same policy can advise on a live one.
package simulate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Fleet is what does not change while a cluster runs.
type Fleet struct {
	// Problem has the hosts, the rules, the network tree and every VM at its size. Only the use of CPU
	// varies, and hosts may be overcommitted on it. The other resources are reserved in full.
	Problem *problem.Problem
	// CPU is the index of that resource.
	CPU int
	// Machines has one for each host.
	Machines []Machine
	// Step is the seconds between samples, and between decisions.
	Step float64
	// ParallelMigrations lets a host take part in any number of migrations at once, in place of one.
	ParallelMigrations bool
}

// Machine is how a host draws power.
type Machine struct {
	// Watts is the draw at two or more evenly spaced loads, from idle to full.
	Watts                   []float64
	StartSeconds            float64
	StartJoules, StopJoules float64
}

// Draw returns the watts of a host that is on, at a share of its CPU.
func (m *Machine) Draw(load float64) float64 {
	at := min(max(load, 0), 1) * float64(len(m.Watts)-1)
	i := min(int(at), len(m.Watts)-2)
	return m.Watts[i] + (at-float64(i))*(m.Watts[i+1]-m.Watts[i])
}

// Capacity returns the CPU that a host offers to VMs.
func (f *Fleet) Capacity(h problem.HostID) float64 { return float64(f.Problem.Hosts[h].Room(f.CPU)) }

// Size returns a VM's nominal CPU.
func (f *Fleet) Size(vm problem.VMID) float64 { return float64(f.Problem.VMs[vm].Demand[f.CPU]) }

// Reservations returns an empty state in which VMs take no CPU, and each is the unit of its own
// number. Its Accepts says whether the other resources and the rules let a VM onto a host.
func (f *Fleet) Reservations() *problem.State {
	p := *f.Problem
	p.VMs, p.Goals, p.Traffic = slices.Clone(p.VMs), []problem.Goal{problem.Hosts}, nil
	for vm := range p.VMs {
		p.VMs[vm].Demand = slices.Clone(p.VMs[vm].Demand)
		p.VMs[vm].Demand[f.CPU] = 0
	}
	return problem.NewState(problem.CompileSlots(&p))
}

// Scenario is a fleet and all that will be asked of it.
type Scenario struct {
	Fleet
	// Loads has one for each VM. A VM that is there from the start runs on its current host, if it has one.
	Loads []Load
	Links []Link
}

// Load is a VM's life.
type Load struct {
	// First is the step at which it arrives.
	First int
	// CPU is what it asks for in each step until it leaves, in the resource's units. It may exceed its size.
	CPU []float32
}

// At returns what the VM asks for in a step, and whether it is there.
func (l *Load) At(step int) (float64, bool) {
	if i := step - l.First; i >= 0 && i < len(l.CPU) {
		return float64(l.CPU[i]), true
	}
	return 0, false
}

// Link is traffic between two VMs.
type Link struct {
	A, B problem.VMID
	// Rate is in bytes a second for each step from 0, and repeats.
	Rate []float32
}

// MaxSteps limits the length of a scenario.
const MaxSteps = 1 << 20

// Steps returns the length of the scenario.
func (s *Scenario) Steps() int {
	steps := 0
	for _, load := range s.Loads {
		steps = max(steps, load.First+len(load.CPU))
	}
	return steps
}

// Validate reports the first thing that makes the scenario meaningless.
func (s *Scenario) Validate() error {
	p := s.Problem
	if p == nil {
		return errors.New("a scenario needs a problem")
	}
	if err := p.Validate(); err != nil {
		return err
	}
	switch {
	case len(p.Services()) > 0:
		return fmt.Errorf("%s cannot be simulated: its VMs have no fixed sizes", p.Services()[0].Name())
	case p.Divided():
		return errors.New("hosts with cells cannot be simulated, as load is shared over a whole host: leave the cells out")
	case slices.ContainsFunc(p.Rules, isTransient):
		return errors.New("the rule transient cannot be simulated, as it speaks of a single reassignment: leave it out")
	case s.CPU < 0 || s.CPU >= len(p.Resources):
		return errors.New("the problem has no cpu")
	case len(s.Machines) != len(p.Hosts) || len(s.Loads) != len(p.VMs):
		return errors.New("a scenario needs a machine for each host and a load for each VM")
	case !(s.Step > 0 && s.Step <= problem.MaxNumber):
		return fmt.Errorf("the step is %g s: it must be above 0", s.Step)
	case s.Steps() == 0 || s.Steps() > MaxSteps:
		return fmt.Errorf("the trace has %d steps: it must have between 1 and %d", s.Steps(), MaxSteps)
	}
	for h, m := range s.Machines {
		if len(m.Watts) < 2 {
			return fmt.Errorf("host %q: a power curve needs at least two points", p.Hosts[h].Name)
		}
		if slices.ContainsFunc(m.Watts, senseless) || senseless(m.StartSeconds) || senseless(m.StartJoules) || senseless(m.StopJoules) {
			return fmt.Errorf("host %q: its watts, joules and seconds must be finite and not negative", p.Hosts[h].Name)
		}
	}
	for vm, load := range s.Loads {
		if load.First < 0 || load.First > MaxSteps || slices.ContainsFunc(load.CPU, senseless) {
			return fmt.Errorf("VM %q: its load must be finite and not negative", p.VMs[vm].Name)
		}
	}
	for i, link := range s.Links {
		if min(link.A, link.B) < 0 || int(max(link.A, link.B)) >= len(p.VMs) || len(link.Rate) == 0 || slices.ContainsFunc(link.Rate, senseless) {
			return fmt.Errorf("link %d needs two VMs that exist, and rates that are not negative", i+1)
		}
	}
	return nil
}

func isTransient(rule problem.Rule) bool {
	_, is := rule.(problem.Transient)
	return is
}

func senseless[T float32 | float64](x T) bool { return !(x >= 0 && x <= math.MaxFloat32) }
