package search

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// journal remembers what a transaction has changed, so that it can be undone.
type journal struct {
	// origin is where each touched unit was at the last commit, and untouched for the others.
	origin  []problem.HostID
	touched []problem.Unit
	// originCells is by VM, and holds for touched units. It is nil if no host is divided.
	originCells []problem.CellSet
	// switched lists the hosts that were opened or closed, in order.
	switched []hostSwitch
	// excess is the state's at the last commit.
	excess int64
}

const untouched problem.HostID = -2

type hostSwitch struct {
	host              problem.HostID
	wasOpen, wasSpare bool
}

func newJournal(m *problem.Model) journal {
	j := journal{origin: slices.Repeat([]problem.HostID{untouched}, m.Units())}
	if m.Divided() {
		j.originCells = make([]problem.CellSet, len(m.Problem.VMs))
	}
	return j
}

// move moves a unit within the transaction. On its current host it gets its current cells, room or
// not, since any others would still be a move. Elsewhere the state chooses.
func (w *worker) move(u problem.Unit, to problem.HostID) {
	s, from := w.s, w.s.Host(u)
	if from == to {
		return
	}
	w.touch(u)
	if w.divided && to == s.Home(u) {
		s.MoveHome(u)
	} else {
		s.Move(u, to)
	}
	w.shiftLoads(u, from, to)
}

// moveWith moves a unit to the cells that a list by VM gives it on a host, which may be the one that it is on.
func (w *worker) moveWith(u problem.Unit, to problem.HostID, cells []problem.CellSet) {
	from := w.s.Host(u)
	if from == to && !w.divided {
		return
	}
	w.touch(u)
	w.s.MoveWith(u, to, cells)
	w.shiftLoads(u, from, to)
}

func (w *worker) touch(u problem.Unit) {
	if w.origin[u] == untouched {
		w.origin[u] = w.s.Host(u)
		w.touched = append(w.touched, u)
		w.s.CopyCells(u, w.originCells)
	}
}

func (w *worker) shiftLoads(u problem.Unit, from, to problem.HostID) {
	w.shiftLoad(u, from, 1)
	w.shiftLoad(u, to, -1)
	w.spent += 100
}

func (w *worker) shiftLoad(u problem.Unit, h problem.HostID, sign int64) {
	if h == problem.NoHost {
		return
	}
	addTo(w.slackOf(h), w.s.Demand(u), sign)
	if w.open.has(h) {
		addTo(w.totalSlack, w.s.Demand(u), sign)
	}
	w.parts[h].valid = false
	if w.divided {
		w.readCells(h)
	}
	w.refresh(h)
}

// setOpen opens or closes a host within the transaction. Closing moves no unit.
func (w *worker) setOpen(h problem.HostID, open bool) {
	w.switched = append(w.switched, hostSwitch{h, w.open.has(h), w.spare.has(h)})
	w.list(h, open, !open && w.s.Problem.Hosts[h].State != problem.Drain)
}

func (w *worker) list(h problem.HostID, open, spare bool) {
	switch {
	case open && !w.open.has(h):
		addTo(w.totalSlack, w.slackOf(h), 1)
	case !open && w.open.has(h):
		addTo(w.totalSlack, w.slackOf(h), -1)
	}
	w.open.set(h, open)
	w.spare.set(h, spare)
	w.refresh(h)
}

// conclude ends a transaction. If it was repaired and is no worse for the stage's goal and those
// before it, it is committed, and otherwise undone. It reports whether the score got better.
func (w *worker) conclude(repaired bool) bool {
	if !repaired {
		w.rollBack()
		return false
	}
	goal := w.stage.goal
	copy(w.trial, w.score)
	w.trial.readGoals(w.s, goal != settling && w.s.Goals[goal].Peak)
	order := w.trial.compare(w.score, goal)
	if order > 0 || order == 0 && goal != settling && slices.Compare(w.trial, w.score) > 0 || !w.sound() {
		w.rollBack()
		return false
	}
	w.commit()
	return order < 0
}

// commit keeps what the transaction did, whatever its score.
func (w *worker) commit() {
	goal := w.stage.goal
	w.score.readGoals(w.s, goal != settling && w.s.Goals[goal].Peak)
	w.excess = w.s.Excess()
	w.forget()
}

func (w *worker) rollBack() {
	for _, u := range w.touched {
		w.moveWith(u, w.origin[u], w.originCells)
	}
	for _, change := range slices.Backward(w.switched) {
		w.list(change.host, change.wasOpen, change.wasSpare)
	}
	w.forget()
}

func (w *worker) forget() {
	for _, u := range w.touched {
		w.origin[u] = untouched
	}
	w.touched, w.switched, w.pool = w.touched[:0], w.switched[:0], w.pool[:0]
	w.held = problem.NoUnit
	clear(w.deferred)
	w.resetWeights()
}

// committed returns the last committed placement, even in the middle of a transaction.
func (w *worker) committed() solution {
	layout := w.s.Layout()
	for _, u := range w.touched {
		layout.Hosts[u] = w.origin[u]
		if w.divided {
			for _, vm := range w.s.Members(u) {
				layout.Cells[vm] = w.originCells[vm]
			}
		}
	}
	return solution{Layout: layout, score: slices.Clone(w.score)}
}
