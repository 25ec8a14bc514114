// Package loop is the four-step consolidation loop of Beloglazov and Buyya (2012), built from parts
// that combine: find the overloaded hosts, select VMs to take off them, place those, and empty the
// least loaded hosts so that they can be shut down.
package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// Overload judges whether a host has too much on it.
type Overload interface {
	// Overloaded is asked of hosts as they are, and as they would be with a VM more or less.
	Overloaded(v *View, h Usage) bool
}

// Selection chooses the next VM to leave an overloaded host.
type Selection interface {
	// Select returns one of the movable VMs, which are never none and are in order of arrival.
	Select(v *View, h problem.HostID, movable []problem.VMID) problem.VMID
}

// Placement chooses a VM's host.
type Placement interface {
	// Place returns one of the candidates, which are in rising order, for which [View.Suits] holds, or NoHost.
	Place(v *View, vm problem.VMID, candidates []problem.HostID) problem.HostID
}

// Loop is a [simulate.Policy]. It keeps reserved resources and rules, and never moves a pinned VM.
type Loop struct {
	Label string
	// Overload and Selection may both be nil. Then VMs that wait are placed, and none migrates.
	Overload  Overload
	Selection Selection
	Placement Placement
	// Window is how many samples a host's history has at most. Zero means 30.
	Window int
	// Interval is the steps between decisions to migrate. Zero means 1. VMs that wait are placed in every step.
	Interval int
	// CloudSimQuirks repeats CloudSim 3.0.3: hosts have two cores and a VM must fit in one, added power
	// is counted from the draw before the decision with a host that is off taken as idle, and a host
	// that has just been given a VM from an overloaded one may be emptied, so that the VM moves twice.
	CloudSimQuirks bool

	view *View
}

// Name returns the label.
func (l *Loop) Name() string { return l.Label }

// Decide runs the loop once.
func (l *Loop) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	migrates := l.Overload != nil && c.Now%max(l.Interval, 1) == 0
	if !migrates && len(c.Waiting) == 0 {
		return simulate.Decision{}, nil
	}
	if l.view == nil || l.view.fleet != c.Fleet {
		l.view = newView(l, c.Fleet)
	}
	v := l.view
	v.observe(c)
	var evicted []problem.VMID
	var open []problem.HostID
	for h := range problem.HostID(len(v.hosts)) {
		if migrates && l.mustShed(h) {
			evicted = append(evicted, l.shed(h)...)
		} else {
			open = append(open, h)
		}
	}
	for _, vm := range v.largestFirst(slices.Concat(c.Waiting, evicted)) {
		if ctx.Err() != nil {
			break
		}
		l.place(vm, open)
	}
	if migrates {
		l.shutDown(ctx, open)
	}
	if err := ctx.Err(); err != nil {
		return simulate.Decision{}, err
	}
	v.stampArrivals()
	return simulate.Decision{Moves: v.moves}, nil
}

// mustShed reports whether a host drains or is overloaded. One whose VMs have no samples yet is not judged.
func (l *Loop) mustShed(h problem.HostID) bool {
	v := l.view
	if len(v.Residents(h)) == 0 {
		return false
	}
	return v.Problem.Hosts[h].State == problem.Drain || v.measured(h) && l.Overload.Overloaded(v, v.Usage(h))
}

// shed lifts VMs off a host until it need shed no more. They keep their reservations until they are placed.
func (l *Loop) shed(h problem.HostID) (evicted []problem.VMID) {
	v := l.view
	movable := slices.DeleteFunc(slices.Clone(v.Residents(h)), v.pinned)
	for more := true; more && len(movable) > 0; more = l.mustShed(h) {
		vm := l.Selection.Select(v, h, movable)
		movable, evicted = without(movable, vm), append(evicted, vm)
		v.lift(vm, h)
	}
	return evicted
}

// place finds a VM a host. Failing that, one that runs stays, and one that waits overloads a host.
func (l *Loop) place(vm problem.VMID, open []problem.HostID) {
	v := l.view
	to := l.Placement.Place(v, vm, open)
	if to == problem.NoHost && v.Host[vm] == problem.NoHost {
		to = v.roomiest(vm)
	}
	if to != problem.NoHost {
		v.send(vm, to)
		v.hosts[to].filled = v.hosts[to].filled || !l.CloudSimQuirks
	} else if home := v.Host[vm]; home != problem.NoHost {
		v.drop(vm, home)
	}
}

// shutDown tries to empty each host, the least loaded first. One that was tried takes no more VMs.
func (l *Loop) shutDown(ctx context.Context, open []problem.HostID) {
	v := l.view
	targets := slices.DeleteFunc(open, func(h problem.HostID) bool {
		if l.CloudSimQuirks {
			return v.hosts[h].loadBefore == 0
		}
		return !v.On(h)
	})
	sources := slices.Clone(targets)
	slices.SortStableFunc(sources, func(a, b problem.HostID) int { return cmp.Compare(v.hosts[a].loadBefore, v.hosts[b].loadBefore) })
	for _, h := range sources {
		if ctx.Err() != nil {
			return
		}
		stays := v.Problem.Hosts[h].KeepOn || slices.ContainsFunc(v.Residents(h), v.pinned)
		if !stays && !v.hosts[h].filled && v.hosts[h].loadBefore < 1 && v.measured(h) {
			targets = without(targets, h)
			l.empty(h, targets)
		}
	}
}

// empty moves all of a host's VMs, or none.
func (l *Loop) empty(h problem.HostID, targets []problem.HostID) {
	v := l.view
	first := len(v.moves)
	for _, vm := range v.largestFirst(slices.Clone(v.Residents(h))) {
		to := l.Placement.Place(v, vm, targets)
		if to == problem.NoHost {
			v.recall(first, h)
			return
		}
		v.lift(vm, h)
		v.send(vm, to)
	}
	for _, move := range v.moves[first:] {
		v.hosts[move.To].filled = true
	}
}

func without[T comparable](list []T, item T) []T {
	i := slices.Index(list, item)
	return slices.Delete(list, i, i+1)
}
