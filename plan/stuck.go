package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

// Stuck is the error for a target to which the planner finds no safe way.
type Stuck struct {
	// VMs block each other: each waits for the next, and the last for the first.
	VMs []problem.VMID
	// Reached is where each VM is once all that can be done, is done.
	Reached []problem.HostID
	// ReachedCells is each VM's cells then. It is nil if no host is divided.
	ReachedCells []problem.CellSet

	message string
}

func (s *Stuck) Error() string { return s.message }

// Placement returns the placement that was reached, of the problem that was planned.
func (s *Stuck) Placement(p *problem.Problem) problem.Placement {
	pl := p.Place(slices.Clone(s.Reached))
	pl.Cells = slices.Clone(s.ReachedCells)
	return pl
}

// At reports whether the hosts and cells that were reached are those of a placement.
func (s *Stuck) At(pl problem.Placement) bool {
	return slices.Equal(s.Reached, pl.Host) && slices.Equal(s.ReachedCells, pl.Cells)
}

// wait is why a job cannot run.
type wait struct {
	// on is a job that it waits for, or noJob.
	on    jobID
	cause string
	// room is what more of the host's resources would let it run, if that is all it lacks.
	room string
	// scattered says that it lacks room in a cell, and something else too.
	scattered bool
	// rate says that a service cannot spare what the job takes.
	rate bool
}

// stuck follows the waits from a blocked job until they come round, and describes that cycle.
func (q *sequencer) stuck() *Stuck {
	givers := map[int32][]jobID{}
	for _, l := range q.legs {
		for _, c := range l.gives {
			if !q.done[l.job] {
				givers[c.ledger] = append(givers[c.ledger], l.job)
			}
		}
	}
	var path []jobID
	var waits []wait
	place := map[jobID]int{}
	for j := jobID(slices.Index(q.done, false)); j != noJob; j = waits[len(waits)-1].on {
		if first, seen := place[j]; seen {
			path, waits = path[first:], waits[first:]
			break
		}
		place[j], path, waits = len(path), append(path, j), append(waits, q.waitOf(j, givers))
	}

	p, stuck := q.model.Problem, &Stuck{Reached: q.at, ReachedCells: q.cells}
	const mostTold = 6
	var told, rooms []string
	for i, j := range path {
		vms := q.vmsOf(j)
		stuck.VMs = append(stuck.VMs, vms...)
		if i < mostTold {
			told = append(told, p.ListVMs(vms)+" "+waits[i].cause)
		}
		if waits[i].room != "" && len(rooms) < 2 {
			rooms = append(rooms, waits[i].room)
		}
	}
	if len(path) > mostTold {
		told = append(told, fmt.Sprintf("and so on for %d more", len(path)-mostTold))
	}
	stuck.message = "no safe order was found, and no host on which to park a VM: " + strings.Join(told, "; ")
	switch {
	case slices.ContainsFunc(waits, func(w wait) bool { return w.rate }):
		rooms = append(rooms, "room in which another VM of the service can grow or start for a while")
		stuck.message += ". This would be freed by " + strings.Join(rooms, ", or by ")
	case len(rooms) > 0:
		stuck.message += ". This cycle would be freed by " + strings.Join(rooms, ", or by ") + ", or by " + q.spareRoom(path)
	case slices.ContainsFunc(waits, func(w wait) bool { return w.scattered }):
		stuck.message += ". This cycle would be freed by " + q.spareRoom(path)
	default:
		stuck.message += ". No room on these hosts would help: it takes a host where the rules let one of them wait"
	}
	return stuck
}

func (q *sequencer) waitOf(j jobID, givers map[int32][]jobID) wait {
	p := q.model.Problem
	for _, id := range q.jobs[j].after {
		if on := q.legs[id].job; !q.done[on] {
			return wait{on: on, cause: "must follow " + p.ListVMs(q.vmsOf(on))}
		}
	}
	w := wait{on: noJob, cause: "cannot move without breaking a rule"}
	if slices.ContainsFunc(q.jobs[j].legs, q.evictsInPlace) {
		return wait{on: noJob, cause: "is evicted, and so cannot be sent to other cells of its host"}
	}
	var lacks []string
	onlyRoom, where := true, ""
	for _, c := range q.jobs[j].takes {
		l, after := &q.ledgers[c.ledger], q.levels[c.ledger].take(c.level)
		if l.holds(after) {
			continue
		}
		giver := slices.IndexFunc(givers[c.ledger], func(other jobID) bool { return other != j })
		holder := "its own group"
		if giver >= 0 {
			w.on = givers[c.ledger][giver]
			holder = p.ListVMs(q.vmsOf(w.on))
		}
		if l.service != nil {
			w.cause, w.rate = fmt.Sprintf("cannot give up its share of %s's rate", l.service.Name()), true
			if giver >= 0 {
				w.cause += " until " + holder + " serves more"
			}
			return w
		}
		if l.rule >= 0 {
			onlyRoom, w.cause = false, fmt.Sprintf("is kept out by %s until %s leaves", p.Rules[l.rule].Name(), holder)
			continue
		}
		place := p.Hosts[l.host].Name
		for cell := range l.cell.All() {
			place = fmt.Sprintf("cell %d of %s", cell, place)
		}
		onlyRoom, where = onlyRoom && (where == "" || where == place), place
		w.scattered = w.scattered || l.cell != 0 && !onlyRoom
		w.cause = fmt.Sprintf("needs the room that %s holds on %s", holder, place)
		lacks = append(lacks, p.Resources[l.resource].Format(-after.free)+" more "+p.Resources[l.resource].Name)
	}
	if onlyRoom && len(lacks) > 0 {
		w.room = strings.Join(lacks, " and ") + " on " + where
	}
	return w
}

// spareRoom describes the room on another host in which the lightest job of a cycle could wait.
func (q *sequencer) spareRoom(cycle []jobID) string {
	p := q.model.Problem
	var lightest []int64
	for _, j := range cycle {
		size := make([]int64, len(p.Resources))
		for _, id := range q.jobs[j].legs {
			for r, quantity := range q.legs[id].size {
				size[r] += quantity
			}
		}
		if lightest == nil || problem.Fits(size, lightest) {
			lightest = size
		}
	}
	var amounts []string
	for r, quantity := range lightest {
		if quantity > 0 {
			amounts = append(amounts, p.Resources[r].Format(quantity)+" "+p.Resources[r].Name)
		}
	}
	return strings.Join(amounts, " and ") + " free on another host that the rules allow"
}
