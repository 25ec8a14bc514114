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
		if err := scale(&p, s.Overcommit); err != nil {
			return nil, fmt.Errorf("--overcommit: %w", err)
		}
	}
	if len(s.MaxUse) > 0 {
		if err := scale(&p, s.MaxUse); err != nil {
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
		if err := setGoals(&p, s.Goals); err != nil {
			return nil, fmt.Errorf("--goal: %w", err)
		}
	}
	return &p, nil
}

// GoalNames lists the goals that Settings can name.
func GoalNames() []string {
	var names []string
	for _, goal := range problem.BuiltinGoals() {
		names = append(names, goal.Name())
	}
	return names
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

func scale(p *problem.Problem, ratios map[string]float64) error {
	var names []string
	for _, resource := range p.Resources {
		names = append(names, resource.Name)
	}
	p.Hosts = slices.Clone(p.Hosts)
	for _, name := range slices.Sorted(maps.Keys(ratios)) {
		r := p.ResourceNamed(name)
		if r < 0 {
			return Unknown("resource", name, names)
		}
		for h := range p.Hosts {
			host := &p.Hosts[h]
			host.Capacity = slices.Clone(host.Capacity)
			host.Capacity[r] = export.Overcommitted(host.Capacity[r], ratios[name])
			if host.Overhead != nil {
				// A host whose own use is past the new capacity has no room, and is not invalid.
				host.Capacity[r] = max(host.Capacity[r], host.Overhead[r])
			}
		}
	}
	return p.Validate()
}

func setGoals(p *problem.Problem, names []string) error {
	p.Goals = nil
	for _, name := range names {
		goal, known := problem.GoalNamed(name)
		if !known {
			return Unknown("goal", name, GoalNames())
		}
		if slices.Contains(p.Goals, goal) {
			return fmt.Errorf("%s is given twice", goal.Name())
		}
		if validator, demanding := goal.(problem.Validator); demanding {
			if err := validator.Validate(p); err != nil {
				return fmt.Errorf("%s: %w", goal.Name(), err)
			}
		}
		p.Goals = append(p.Goals, goal)
	}
	return nil
}
