package search

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// lowerPeak lowers the highest share in use: it sets a ceiling below it, and repairs.
func (w *worker) lowerPeak() {
	goal := w.stage.goal
	// reach is the part of the way to the bound that the next ceiling goes.
	reach, effort := 0.5, 1.0
	for w.carryOn() {
		peak := w.score.goal(goal)
		if peak > problem.FullShare {
			return
		}
		step := int64(reach * float64(peak-w.stage.bound))
		w.setCeiling(peak - max(1, step))
		if w.lacksRoom() && step <= 1 {
			w.setCeiling(problem.FullShare)
			return
		}
		w.movePrice = fullMovePrice * min(1, 3*reach+0.1) / math.Sqrt(effort)
		overloaded := len(w.overloaded.hosts)
		if overloaded > scanAll && !w.lacksRoom() {
			w.smooth()
		}
		repaired := !w.lacksRoom() && w.repair(int64(effort*workPerUnit*10*float64(overloaded+1)))
		switch interrupted, gained := w.interrupted(), w.conclude(repaired); {
		case gained:
			reach = min(0.5, max(reach*1.5, 0.02))
		case interrupted:
		case reach > 0.01:
			reach /= 3
		default:
			reach, effort = 0, min(effort*budgetGrowth, 1e6)
		}
	}
}

// lacksRoom reports whether the open hosts are too small by volume alone.
func (w *worker) lacksRoom() bool {
	for _, slack := range w.totalSlack {
		if slack < 0 {
			return true
		}
	}
	return false
}

// evenOut breaks the ties that the goals leave, in favour of the more even fleet. It makes moves
// and swaps that lower the sum of the squared shares and harm no listed goal. So that a run on
// its own result moves nothing, it keeps added migrations only if they make a clear difference.
func (w *worker) evenOut() {
	t, s := w.team, w.s
	w.stage = &stage{goal: len(s.Goals) - 1}
	w.adopt(t.best)
	w.prepare()
	listed := len(s.Problem.ActiveGoals())
	for g, form := range s.Goals[:listed] {
		if form.Peak {
			w.setCeiling(w.score.goal(g))
		}
	}
	before, moved := w.unevenness(), s.Moved()
	const mostRounds, hostsPerUnit = 30, 12
	limit := w.spent + 400_000_000
	for round, gained := 0, true; gained && round < mostRounds; round++ {
		gained = false
		for u := problem.Unit(0); int(u) < s.Units() && w.spent < limit && (u%64 != 0 || t.ctx.Err() == nil); u++ {
			if h := s.Host(u); h != problem.NoHost && w.open.has(h) && !s.Pinned(u) {
				gained = w.evenUnit(u, w.sample(hostsPerUnit, w.tightest(s.Demand(u))), listed) || gained
			}
		}
	}
	const clearDifference = 0.02
	if s.Moved() > moved && w.unevenness() > before-clearDifference || !w.sound() {
		w.rollBack()
		return
	}
	w.forget()
	w.score.readGoals(s, true)
	t.best = w.committed()
}

// evenUnit makes the move or swap of a unit that evens the fleet most, if one is worth it.
func (w *worker) evenUnit(u problem.Unit, hosts []problem.HostID, listed int) bool {
	from := w.s.Host(u)
	// A migration must do as much as moving a twentieth of a host across a gap of a tenth.
	const migration = 0.005
	best, bestHost, bestOther := -1e-6, problem.NoHost, problem.NoUnit
	for _, to := range hosts {
		if to == from || !w.permits(u, to) {
			continue
		}
		for _, y := range w.partsOf(to, false) {
			v := y.u
			moves := w.extraMoves(u, to) + w.extraMoves(v, from)
			delta := w.squaresDelta(from, v, u) + w.squaresDelta(to, u, v) + migration*float64(moves)
			w.spent += 30
			if delta < best && w.affords(moves) && w.harmless(w.s, u, to, v, listed) && w.canExchange(u, to, v) {
				best, bestHost, bestOther = delta, to, v
			}
		}
	}
	if bestHost == problem.NoHost {
		return false
	}
	w.trade(u, bestHost, bestOther)
	return true
}

// squaresDelta returns the change in a host's summed squared shares as it gains and loses a unit.
func (w *worker) squaresDelta(h problem.HostID, gained, lost problem.Unit) float64 {
	delta, in, out := 0.0, w.demandOf(gained), w.demandOf(lost)
	for r, capacity := range w.s.Problem.Hosts[h].Capacity {
		if capacity > 0 {
			load, change := float64(capacity-w.s.Free(h)[r]), float64(in[r]-out[r])
			delta += change * (2*load + change) / (float64(capacity) * float64(capacity))
		}
	}
	return delta
}

// unevenness returns the standard deviation of the open hosts' shares, for the least even resource.
func (w *worker) unevenness() float64 {
	worst := 0.0
	for r := range w.s.Width() {
		var hosts, sum, squares float64
		for _, h := range w.open.hosts {
			if capacity := float64(w.s.Problem.Hosts[h].Capacity[r]); capacity > 0 {
				share := 1 - float64(w.s.Free(h)[r])/capacity
				hosts, sum, squares = hosts+1, sum+share, squares+share*share
			}
		}
		if hosts > 0 {
			worst = max(worst, squares/hosts-sum*sum/hosts/hosts)
		}
	}
	return math.Sqrt(worst)
}
