package plan

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// timing is one timed run of a draft.
type timing struct {
	events []event
	// started lists the legs in the order of their start.
	started []legID
	start   []float64
	seconds float64
}

// scheduler times a draft by list scheduling: whenever steps can start, the most urgent go first.
type scheduler struct {
	*draft
	// waits has the edges that are fixed before a run, and followers the same edges the other way.
	waits     [][]legID
	followers [][]jobID
	onHost    [][]legID
	// work is the length of each host's migrations, shared over those that it runs at once.
	work []float64
	// urgency is added to a leg's priority, and grows for those that hold others up.
	urgency []float64
	// favoured marks long migrations that started late. Until one starts, nothing else arrives on
	// its target, and its source keeps a turn free for it.
	favoured []bool
	// floor is a length that no schedule goes below.
	floor float64
}

// schedule returns the shortest of up to so many runs. The context can cut all but the first.
func (d *draft) schedule(ctx context.Context, passes int) *timing {
	s := newScheduler(d)
	// The freer the jobs are the shorter the plan, but where they form cycles they may deadlock.
	var best *timing
	for _, reserved := range []func(int32) bool{
		func(int32) bool { return false },
		func(ledger int32) bool { return d.cyclic[ledger] },
		func(int32) bool { return true },
	} {
		s.reserve(reserved)
		if best = s.run(); best != nil {
			break
		}
	}
	least := max(s.floor, d.longestChain())
	for last := best; passes > 1 && best.seconds > least*1.02 && ctx.Err() == nil; passes-- {
		s.promote(last)
		if last = s.run(); last == nil {
			clear(s.favoured)
			s.reserve(func(ledger int32) bool { return d.cyclic[ledger] })
			last = best
		}
		if last.seconds < best.seconds {
			best = last
		}
	}
	return best
}

// longestChain returns the time taken by the longest chain of jobs that wait for each other in any schedule.
func (d *draft) longestChain() (seconds float64) {
	ends := make([]float64, len(d.legs))
	for _, j := range d.order {
		start := 0.0
		for _, id := range d.jobs[j].after {
			start = max(start, ends[id])
		}
		for _, id := range d.jobs[j].legs {
			ends[id] = start + d.legs[id].End
			seconds = max(seconds, ends[id])
		}
	}
	return seconds
}

func newScheduler(d *draft) *scheduler {
	s := &scheduler{
		draft: d, onHost: make([][]legID, d.model.Hosts()), work: make([]float64, d.model.Hosts()),
		urgency: make([]float64, len(d.legs)), favoured: make([]bool, len(d.legs)),
	}
	for id, l := range d.legs {
		s.floor = max(s.floor, l.End)
		if !l.Action.Transfers() {
			continue
		}
		for h := range l.turns {
			s.onHost[h] = append(s.onHost[h], legID(id))
			s.work[h] += l.End / float64(d.costs.PerHost)
			s.floor = max(s.floor, s.work[h])
		}
	}
	for id, l := range d.legs {
		if l.Action.Transfers() && slices.ContainsFunc(l.gives, s.tight) {
			s.urgency[id] = s.work[l.From]
		}
		if l.VM != NoVM && d.model.Problem.VMs[l.VM].Evicted && l.To != problem.NoHost {
			// The platform's scheduler is likeliest to find room for all if the largest come first.
			s.urgency[id] = 1e3 * s.floor * largestShare(l.size, d.model.Room(l.To))
		}
	}
	return s
}

// turns yields the hosts on which a transfer takes a turn: both, or the one that it stays on.
func (l *leg) turns(yield func(problem.HostID) bool) {
	if yield(l.From) && l.To != l.From {
		yield(l.To)
	}
}

func largestShare(size, room []int64) float64 {
	share := 0.0
	for r, quantity := range size {
		share = max(share, float64(quantity)/float64(max(room[r], 1)))
	}
	return share
}

// queued reports whether a ledger has too many takers to wake after each deposit, as a budget for a
// whole fleet has.
func (s *scheduler) queued(ledger int32) bool {
	const mostTakers = 512
	l := &s.ledgers[ledger]
	return s.crowded(ledger) || l.rule >= 0 && !l.guarded && len(l.takers) > mostTakers
}

// reserve gives the room of some ledgers to the jobs as the draft's order did. It always does so
// for a queued one, whose takers then need no waking.
func (s *scheduler) reserve(chosen func(int32) bool) {
	reserved := func(ledger int32) bool { return chosen(ledger) || s.queued(ledger) }
	s.waits, s.followers = s.edges(s.sequenceEvents(), reserved), make([][]jobID, len(s.legs))
	for j, waits := range s.waits {
		for _, id := range waits {
			s.followers[id] = append(s.followers[id], jobID(j))
		}
	}
}

// promote raises the urgency of the legs that end late, and of those that they waited for.
func (s *scheduler) promote(t *timing) {
	waits := s.edges(t.events, func(int32) bool { return true })
	goal := max(s.floor, 0.9*t.seconds)
	late := make([]float64, len(s.legs))
	for _, id := range slices.Backward(t.started) {
		late[id] = max(late[id], t.start[id]+s.legs[id].End-goal)
		if l := &s.legs[id]; late[id] > 0 && l.Action.Transfers() && l.End > s.floor/2 && s.urgency[id] > s.floor/2 {
			s.favoured[id] = true
		}
		for _, earlier := range waits[s.legs[id].job] {
			late[earlier] = max(late[earlier], late[id])
		}
		if late[id] > 0 {
			s.urgency[id] += late[id] + 0.1*s.floor
		}
	}
}
