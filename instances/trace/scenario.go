package trace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stowage-solver/stowage/internal/beloglazov"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// Scenario replays the trace on a problem, whose VMs it matches by name. With nil it makes a fleet
// that has room for every VM at its peak, on which no VM has a host yet.
//
// It adds to Notes, in place of what an earlier call added.
func (t *Trace) Scenario(p *problem.Problem) (s *simulate.Scenario, err error) {
	t.Notes = slices.Clip(t.Notes[:max(0, len(t.Notes)-t.scenarioNotes)])
	before := len(t.Notes)
	if p == nil {
		s, err = t.defaultScenario()
	} else {
		s, err = t.scenarioOn(p)
	}
	t.scenarioNotes = len(t.Notes) - before
	if err == nil {
		err = s.Validate()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *series) load(factor float64) simulate.Load {
	cpu := make([]float32, len(s.use))
	for i, use := range s.use {
		cpu[i] = float32(float64(use) * factor)
	}
	return simulate.Load{First: s.first, CPU: cpu}
}

func (t *Trace) scenarioOn(p *problem.Problem) (*simulate.Scenario, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, CPU: p.CPU(), Step: t.step}, Loads: make([]simulate.Load, len(p.VMs))}
	if s.CPU < 0 || s.CPU >= len(p.Resources) || p.Resources[s.CPU].Bytes {
		return nil, errors.New("the problem has no cpu, whose use the trace gives: add it to the hosts and VMs")
	}
	ids := make(map[string]problem.VMID, len(p.VMs))
	for id, vm := range p.VMs {
		ids[vm.Name] = problem.VMID(id)
	}
	for _, vm := range t.vms {
		id, known := ids[vm.name]
		if !known {
			return nil, vm.errorf("the problem has no VM named %q", vm.name)
		}
		factor := s.Size(id) / 100
		if vm.absolute {
			factor = float64(max(p.Resources[s.CPU].Scale, 1))
			if peak := float64(slices.Max(vm.use)); s.Size(id) > 0 && peak*factor > largestHost(s, peak*factor) {
				return nil, vm.errorf("VM %q uses %g of %s, more than any host has: write it in the problem's unit, or mark percentages with %%",
					vm.name, peak, p.Resources[s.CPU].Name)
			}
		}
		s.Loads[id] = vm.load(factor)
	}
	if err := t.fillLoads(s); err != nil {
		return nil, err
	}
	t.addMachines(s)
	return s, nil
}

// largestHost returns the most CPU that a host has, or that of the first with enough.
func largestHost(s *simulate.Scenario, enough float64) float64 {
	largest := 0.0
	for h := 0; h < len(s.Problem.Hosts) && largest < enough; h++ {
		largest = max(largest, float64(s.Problem.Hosts[h].Capacity[s.CPU]))
	}
	return largest
}

// fillLoads keeps the VMs that the trace leaves out at their full size.
func (t *Trace) fillLoads(s *simulate.Scenario) error {
	steps, missing := t.steps(), len(s.Loads)-len(t.vms)
	if missing == 0 {
		return nil
	}
	if err := checkSize(float64(steps), float64(steps)*float64(missing)); err != nil {
		return err
	}
	var vms []problem.VMID
	for vm := range problem.VMID(len(s.Loads)) {
		if s.Loads[vm].CPU == nil {
			s.Loads[vm].CPU = slices.Repeat([]float32{float32(s.Size(vm))}, steps)
			vms = append(vms, vm)
		}
	}
	t.notef("%d of %d VMs have no rows in the trace, and use their full size throughout: %s.", missing, len(s.Loads), s.Problem.ListVMs(vms))
	return nil
}

func (t *Trace) addMachines(s *simulate.Scenario) {
	p, unknown, fallback := s.Problem, 0, slices.Clone(beloglazov.Servers[1].Watts)
	start, stop := cmp.Or(p.Migration.PowerOnSeconds, startSeconds), cmp.Or(p.Migration.PowerOffSeconds, stopSeconds)
	for _, host := range p.Hosts {
		watts := []float64{host.Power.Idle, host.Power.Peak}
		if host.Power == (problem.Power{}) {
			watts = fallback
			unknown++
		}
		s.Machines = append(s.Machines, newMachine(watts, start, stop))
	}
	if unknown > 0 {
		t.notef("%d hosts have no power figures, and get the curve of the HP ML110 G5, from %g to %g W.",
			unknown, fallback[0], fallback[len(fallback)-1])
	}
	t.notef("Fleet: the problem's %d hosts, which take %g s at peak power to start and %g s at idle power to stop.", len(p.Hosts), start, stop)
}
