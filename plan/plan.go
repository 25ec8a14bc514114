// Package plan finds a safe way from the current placement to another, and times it.
//
// A plan is a graph of steps. Its edges alone keep every capacity, rule and service's rate, with a migrating VM
// counted on both hosts, however long each step takes, in any order that they allow, and when a
// step fails and all that wait for it are skipped. The times are estimates on top of that.
package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Action is what a step does.
type Action string

// The actions of a plan.
const (
	Migrate  Action = "migrate"   // moves a running VM from From to To
	Evict    Action = "evict"     // ends a VM on From; the platform is expected to start its replacement on To
	Start    Action = "start"     // creates a VM on To
	Stop     Action = "stop"      // deletes a VM on From
	Resize   Action = "resize"    // gives a VM on Host the demand Size
	PowerOn  Action = "power_on"  // makes sure that Host is on
	PowerOff Action = "power_off" // switches off Host, which is empty
)

// Transfers reports whether the action takes a VM from one host to another, or to other cells, and
// so holds room and one of the turns for migrations on both.
func (a Action) Transfers() bool { return a == Migrate || a == Evict }

// NoVM is the VM of a power step.
const NoVM problem.VMID = -1

// Step is one operation. The hosts that its action does not name are [problem.NoHost].
type Step struct {
	Action         Action
	VM             problem.VMID
	From, To, Host problem.HostID
	// FromCells and ToCells are the VM's cells on From and on To. A migration between cells of one
	// host has From equal to To, and holds both sets until it ends. A resize leaves both empty.
	FromCells, ToCells problem.CellSet
	Size               []int64
	// After lists the steps that must have succeeded before this one starts, as indices into the
	// plan's steps. In a plan that this package makes, they are all below the step's own.
	After []int
	// Start and End are estimates in seconds. They also respect the limit of migrations a host.
	Start, End float64
	// Bytes is the estimate of what a migration sends.
	Bytes float64
	// Parking marks a migration to a host, or to cells, where the VM only waits.
	Parking bool
}

// Plan is the steps from one placement to another, in order of their estimated start.
type Plan struct {
	Steps []Step
}

// Seconds returns the estimated length of the plan.
func (p *Plan) Seconds() float64 {
	seconds := 0.0
	for i := range p.Steps {
		seconds = max(seconds, p.Steps[i].End)
	}
	return seconds
}

// Bytes returns the estimate of what all migrations send.
func (p *Plan) Bytes() float64 {
	bytes := 0.0
	for i := range p.Steps {
		bytes += p.Steps[i].Bytes
	}
	return bytes
}

// Moves counts what [problem.Problem.MaxMoves] limits: each migration or eviction, parking included, and each
// VM that is stopped and started again.
func (p *Plan) Moves() int {
	moves, stopped := 0, map[problem.VMID]bool{}
	for _, step := range p.Steps {
		if step.Action == Stop {
			stopped[step.VM] = true
		}
		if step.Action.Transfers() || step.Action == Start && stopped[step.VM] {
			moves++
		}
	}
	return moves
}

// Waves groups the steps so that each waits only for steps of earlier waves. To finish each wave
// before the next is safe, but slower than to follow After. Each step must come after those that it
// waits for, as in the plans of [Make].
func (p *Plan) Waves() [][]int {
	var waves [][]int
	waveOf := make([]int, len(p.Steps))
	for i, step := range p.Steps {
		for _, earlier := range step.After {
			waveOf[i] = max(waveOf[i], waveOf[earlier]+1)
		}
		if waveOf[i] == len(waves) {
			waves = append(waves, nil)
		}
		waves[waveOf[i]] = append(waves[waveOf[i]], i)
	}
	return waves
}

// CriticalPath returns, in order, a chain of steps that sets the plan's length: each starts when
// the one before it ends, because it waits for that step or for its turn on a host.
func (p *Plan) CriticalPath() []int {
	type slot struct {
		host problem.HostID
		at   float64
	}
	freedBy, last := map[slot]int{}, -1
	for i, step := range p.Steps {
		if step.Action.Transfers() {
			freedBy[slot{step.From, step.End}], freedBy[slot{step.To, step.End}] = i, i
		}
		if last < 0 || step.End >= p.Steps[last].End {
			last = i
		}
	}
	var path []int
	for last >= 0 {
		path = append(path, last)
		step, before := p.Steps[last], -1
		for _, host := range []problem.HostID{step.From, step.To} {
			if i, freed := freedBy[slot{host, step.Start}]; freed && step.Action.Transfers() && i < last {
				before = i
			}
		}
		for _, i := range step.After {
			if p.Steps[i].End == step.Start && i < last {
				before = i
			}
		}
		last = before
	}
	slices.Reverse(path)
	return path
}
