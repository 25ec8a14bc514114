package simulate

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// carryOut makes the moves that it can, in passes, as one may make room for an earlier one.
func (w *world) carryOut(moves []Move) {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return w.Host[m.VM] == m.To })
	for left := len(moves) + 1; len(moves) > 0 && len(moves) < left; {
		left = len(moves)
		moves = slices.DeleteFunc(moves, w.try)
	}
	w.outcome.Refused += len(moves)
}

// try makes a move if it is allowed. A host takes part in one migration at a time, so room that an
// earlier move gives up is free by then. A VM moves once in a step.
func (w *world) try(m Move) bool {
	from, machine := w.Host[m.VM], &w.Machines[m.To]
	_, present := w.scenario.Loads[m.VM].At(w.Now)
	if !present || w.movedAt[m.VM] > w.Now || !w.state.Accepts(problem.Unit(m.VM), m.To) {
		return false
	}
	// The first hosts are on before the trace begins.
	start, boots := w.ready[m.To], !w.on[m.To] && w.Now > 0
	if boots {
		start = max(start, machine.StartSeconds)
	}
	if from != problem.NoHost {
		if start = max(start, w.ready[from]); start >= w.Step && !(boots && start == machine.StartSeconds) {
			return false
		}
	}
	if w.on[m.To] = true; boots {
		w.joules, w.ready[m.To] = w.joules+machine.StartJoules, machine.StartSeconds
	}
	if from == problem.NoHost {
		start = min(start, w.Step)
		w.unserved += start * w.given[m.VM]
		w.events = append(w.events, event{m.To, start, w.given[m.VM]})
	} else {
		w.migrate(m, from, start)
	}
	w.movedAt[m.VM] = w.Now + 1
	w.put(m.VM, m.To)
	return true
}

// migrate charges a migration in full. One that outlasts the step holds up both hosts' next ones, but
// its VM counts as arrived when the step ends.
func (w *world) migrate(m Move, from problem.HostID, start float64) {
	seconds, bytes := w.migrationSeconds[m.VM], w.migrationBytes[m.VM]
	load, end := w.given[m.VM], start+seconds
	w.ready[from], w.ready[m.To] = end, end
	start, end = min(start, w.Step), min(end, w.Step)
	w.events = append(w.events, event{from, end, -load}, event{m.To, start, migrationTax * load}, event{m.To, end, (1 - migrationTax) * load})
	w.taxed, w.unserved = w.taxed+migrationTax*load*seconds, w.unserved+migrationTax*load*seconds
	w.joules, w.networkJoules = w.joules+joulesPerMigration, w.networkJoules+joulesPerMigration
	w.send(bytes, from, m.To)
	w.outcome.Migrations++
	w.outcome.BytesMoved += bytes
}
