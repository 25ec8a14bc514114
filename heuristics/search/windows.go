package search

import (
	"slices"
	"time"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// shrinkInWindows lowers a goal that charges for hosts on a large fleet, one window of hosts at a time.
// A window is a fair sample of the fleet that stays in the processor's cache, and each worker has its
// own, so all their gains add up. Each round deals the hosts anew into larger windows, as the room
// that one leaves over is of use only beside that of others.
func (t *team) shrinkInWindows(whole *stage) {
	m := t.model
	if m.Goals[whole.goal].On == nil || m.Problem.MaxMoves != nil || t.evicts || t.caution > noTrading || m.Units() < leastForWindows {
		return
	}
	var order []problem.HostID
	for round, size := 0, firstWindow; !t.reached(whole) && t.ctx.Err() == nil; round, size = round+1, size*2 {
		on := 0
		for h := range problem.HostID(m.Hosts()) {
			on += rank(t.lead().s.On(h))
		}
		count := on / size
		if count < 2 {
			return
		}
		busy := min(count, len(t.workers))
		count -= count % busy
		if order == nil {
			order = heuristics.CheapestFleet(m, whole.goal, 1, func(h problem.HostID) bool { return t.facts.anchored[h] })
		}
		st := &stage{goal: whole.goal, bound: whole.bound, deadline: whole.deadline, windows: t.deal(order, count), windowWork: windowWork}
		if !whole.deadline.IsZero() {
			each := int64(time.Until(whole.deadline)) * int64(busy) / int64(m.Units())
			if each < 100 {
				return
			}
			st.windowWork = min(max(each/4, 1000), windowWork<<round)
		} else if st.windowWork = min(windowWork, mostRoundWork>>round/int64(m.Units())); round == 3 {
			return
		}
		if round == 0 {
			// The windows stand in for the part of the stage's work that grows with the fleet.
			whole.budget = min(whole.budget, mostStageWork)
		}
		before := t.best
		t.run(st)
		if t.best.score.compare(before.score, whole.goal) >= 0 {
			return
		}
	}
}

// deal shares hosts out in turn, with those that are on first, so that each window gets some of every
// kind. Each keeps their order.
func (t *team) deal(order []problem.HostID, count int) [][]problem.HostID {
	w, windowOf, turns := t.lead(), make([]int, len(order)), make([]problem.HostID, count)
	for i := range turns {
		turns[i] = problem.HostID(i)
	}
	dealt := 0
	for _, on := range []bool{true, false} {
		for i, h := range order {
			if w.s.On(h) != on {
				continue
			}
			if dealt%count == 0 {
				shuffle(&w.random, turns)
			}
			windowOf[i], dealt = int(turns[dealt%count]), dealt+1
		}
	}
	windows := make([][]problem.HostID, count)
	for i, h := range order {
		windows[windowOf[i]] = append(windows[windowOf[i]], h)
	}
	return windows
}

// shrinkWindows works through this worker's share of the stage's windows.
func (w *worker) shrinkWindows() {
	open, spare := slices.Clone(w.open.position), slices.Clone(w.spare.position)
	w.outside = slices.Repeat([]bool{true}, w.s.Hosts())
	shut := func(h problem.HostID) {
		w.list(h, false, false)
		w.outside[h] = true
	}
	for h := range problem.HostID(w.s.Hosts()) {
		shut(h)
	}
	c := newCloser(w.s.Hosts())
	for i := w.index; i < len(w.stage.windows) && !w.stopped; i += len(w.team.workers) {
		window, units := w.stage.windows[i], 0
		for _, h := range window {
			w.list(h, open[h] >= 0, spare[h] >= 0)
			w.outside[h], units = false, units+len(w.s.Residents(h))
		}
		// What the last window taught about the price of moves holds for the next.
		c.batch, c.effort = len(window), 1
		w.workLimit = w.spent + int64(units)*w.stage.windowWork
		w.shrink(&c, func(float64) []problem.HostID { return window })
		w.spendMoves(&c, 0.025)
		for _, h := range window {
			shut(h)
		}
	}
	w.outside, w.workLimit = nil, noLimit
}

// beyond reports whether a unit is on a host outside the worker's window.
func (w *worker) beyond(u problem.Unit) bool {
	return w.outside != nil && w.s.Host(u) != problem.NoHost && w.outside[w.s.Host(u)]
}

// trespasses reports whether a move could clash with what other workers do in their windows. Only the lead
// may change what rules count across hosts.
func (w *worker) trespasses(u problem.Unit, to problem.HostID) bool {
	return w.index > 0 && w.s.Social(u) && (w.s.Followed(u) || !w.s.SameDomains(u, w.team.best.Hosts[u], to))
}

// mergeWindows makes the best placement the sum of what all workers did in their windows.
func (t *team) mergeWindows() {
	lead := t.lead()
	merged := lead.s.Layout()
	for _, w := range t.workers[1:] {
		for i := w.index; i < len(t.stage.windows); i += len(t.workers) {
			for _, h := range t.stage.windows[i] {
				for _, u := range w.s.Residents(h) {
					merged.Hosts[u] = h
					w.s.CopyCells(u, merged.Cells)
				}
			}
		}
	}
	lead.s.Restore(merged)
	sum := slices.Clone(t.best.score)
	sum.readGoals(lead.s, true)
	// Goals that depend on several hosts at once may not add up.
	if sum.compare(t.best.score, t.stage.goal) <= 0 {
		t.best = solution{Layout: merged, score: sum}
		t.report()
	}
}
