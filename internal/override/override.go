// Package override changes a problem as the flags of a command ask.
package override

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

// Settings replace those of a problem. The zero value changes nothing.
type Settings struct {
	// Goals are names of built-in goals or of the problem's own, or state parameters and sums: see [goalParser].
	Goals []string
	// Drain names hosts that must end empty. Unless Goals is set, it makes moves the only goal,
	// so that draining a host does not also consolidate the fleet. Cost follows where hosts can be bought.
	Drain []string
	// KeepGoals stops Drain from changing the goals.
	KeepGoals bool
	MaxMoves  *int
	// Overcommit multiplies each host's capacity of the resources that it names.
	Overcommit map[string]float64
	// MaxUse leaves each host only that share of the resources that it names.
	MaxUse map[string]float64
	// CountPoweredOff gives VMs that are switched off their demand when on.
	CountPoweredOff bool
}

// Apply returns a copy of the problem with the settings.
func (s Settings) Apply(original *problem.Problem) (*problem.Problem, error) {
	p := *original
	if s.MaxMoves != nil {
		p.MaxMoves = s.MaxMoves
	}
	if s.CountPoweredOff {
		switchOn(&p)
	}
	if len(s.Overcommit) > 0 {
		if err := scale(&p, s.Overcommit, true); err != nil {
			return nil, fmt.Errorf("--overcommit: %w", err)
		}
	}
	if len(s.MaxUse) > 0 {
		if err := scale(&p, s.MaxUse, false); err != nil {
			return nil, fmt.Errorf("--max-use: %w", err)
		}
	}
	if len(s.Drain) > 0 {
		if err := drain(&p, s.Drain); err != nil {
			return nil, fmt.Errorf("--drain: %w", err)
		}
		if !s.KeepGoals {
			p.Goals = []problem.Goal{problem.Moves}
			if slices.ContainsFunc(p.Hosts, func(h problem.Host) bool { return h.Offer != "" }) {
				p.Goals = append(p.Goals, problem.Cost)
			}
		}
	}
	if len(s.Goals) > 0 {
		if err := setGoals(&p, original.Goals, s.Goals); err != nil {
			return nil, fmt.Errorf("--goal: %w", err)
		}
	}
	return &p, nil
}

// Unknown is the error for a name that is not among the known ones. It offers the nearest, or
// else all of them if they are few.
func Unknown(kind, name string, known []string) error {
	const mostListed = 25
	if nearest, found := suggest.Nearest(name, known); found {
		return fmt.Errorf("unknown %s %q: did you mean %q?", kind, name, nearest)
	}
	if len(known) == 0 || len(known) > mostListed {
		return fmt.Errorf("unknown %s %q", kind, name)
	}
	return fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(known, ", "))
}

func drain(p *problem.Problem, drained []string) error {
	p.Hosts = slices.Clone(p.Hosts)
	names := make([]string, len(p.Hosts))
	index := make(map[string]int, len(p.Hosts))
	for h := range p.Hosts {
		names[h] = p.Hosts[h].Name
		index[names[h]] = h
	}
	for _, name := range drained {
		h, known := index[name]
		if !known {
			return Unknown("host", name, names)
		}
		p.Hosts[h].State = problem.Drain
	}
	return nil
}

func switchOn(p *problem.Problem) {
	p.VMs = slices.Clone(p.VMs)
	for i := range p.VMs {
		if vm := &p.VMs[i]; vm.DemandWhenOn != nil {
			vm.Demand, vm.DemandWhenOn = vm.DemandWhenOn, nil
		}
	}
}

func resourceNamed(p *problem.Problem, name string) (int, error) {
	if r := p.ResourceNamed(name); r >= 0 {
		return r, nil
	}
	var names []string
	for _, resource := range p.Resources {
		names = append(names, resource.Name)
	}
	return 0, Unknown("resource", name, names)
}

// scale multiplies the capacities of hosts and their cells, and with soft their soft capacities too.
func scale(p *problem.Problem, ratios map[string]float64, soft bool) error {
	p.Hosts = slices.Clone(p.Hosts)
	for _, name := range slices.Sorted(maps.Keys(ratios)) {
		r, err := resourceNamed(p, name)
		if err != nil {
			return err
		}
		for h := range p.Hosts {
			host := &p.Hosts[h]
			scaleHost(host, r, ratios[name])
			if soft && host.SoftCapacity != nil {
				host.SoftCapacity = scaled(host.SoftCapacity, r, ratios[name])
			}
		}
	}
	return p.Validate()
}

func scaled(quantities []int64, r int, ratio float64) []int64 {
	quantities = slices.Clone(quantities)
	quantities[r] = export.Overcommitted(quantities[r], ratio)
	return quantities
}

func scaleHost(host *problem.Host, r int, ratio float64) {
	var overhead int64
	if host.Overhead != nil {
		overhead = host.Overhead[r]
	}
	host.Capacity = scaled(host.Capacity, r, ratio)
	if host.Divides(r) {
		var sum int64
		host.Cells = slices.Clone(host.Cells)
		for i, cell := range host.Cells {
			host.Cells[i] = scaled(cell, r, ratio)
			// A cell that is rounded down to nothing would no longer divide the resource.
			host.Cells[i][r] = max(host.Cells[i][r], min(cell[r], 1))
			sum = min(sum+host.Cells[i][r], 2*problem.MaxTotal-1)
		}
		// What rounding takes from the cells is of no use to the host.
		host.Capacity[r] = min(host.Capacity[r], sum+overhead)
	}
	// A host whose own use is past the new capacity has no room, and is not invalid.
	host.Capacity[r] = max(host.Capacity[r], overhead)
}
