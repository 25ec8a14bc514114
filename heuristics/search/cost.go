package search

import (
	"math"
	"time"

	"github.com/stowage-solver/stowage/problem"
)

// lowerCost lowers a goal that depends on where each VM is, such as traffic or moves. Annealing
// does well where hosts have room, and pulls, which repair after themselves, where they are full.
func (w *worker) lowerCost() {
	form := &w.s.Goals[w.stage.goal]
	anneals := form.Intricate() || form.Usage != nil
	if !anneals && form.Move == 0 {
		return
	}
	failures := make([]float32, w.s.Hosts())
	work := int64(w.s.Units())*2000 + 20_000
	for effort := 1.0; w.carryOn(); effort = min(effort*1.2, 100) {
		if w.stage.budget > 0 && w.team.done-w.team.gained >= w.stage.patience && w.score.compare(w.team.best.score, w.stage.goal) >= 0 {
			return
		}
		if left := w.stage.budget - w.team.done; w.stage.budget > 0 && 3*work > left {
			work = max(left*7/8, 1)
		}
		if end := w.stage.deadline; form.Hinges != nil && !end.IsZero() && 20*work > int64(time.Until(end)) {
			work = 1 << 50
		}
		if anneals {
			w.anneal(work)
		}
		until := w.spent + work/16
		for units := w.strays(); len(units) > 0 && w.carryOn() && (!anneals || w.spent < until); units = units[1:] {
			w.pull(units[0], int64(effort*workPerUnit))
		}
		until = w.spent + work/16
		for tries := 0; tries <= len(w.spare.hosts) && w.spent < until && w.carryOn(); tries++ {
			if closings, openings := w.chooseTrade(failures); len(closings) > 0 {
				w.swapHosts(closings, openings)
				w.repairWithinMoves(int64(effort * workPerUnit * float64(len(w.pool)+4)))
			}
		}
		// Only the longest cooling counts, so the shorter ones should take little of the time.
		work = min(work*6, 1<<50)
	}
}

// strays returns the placed units that the goal may want elsewhere, in random order.
func (w *worker) strays() []problem.Unit {
	s := w.s
	onlyMoves := !s.Goals[w.stage.goal].Intricate()
	var units []problem.Unit
	for u := range problem.Unit(s.Units()) {
		h := s.Host(u)
		if h != problem.NoHost && !s.Pinned(u) && (!onlyMoves || s.Moves(u, h)+s.Shifted(u) > 0 && w.open.has(s.Home(u))) {
			units = append(units, u)
		}
	}
	shuffle(&w.random, units)
	w.spend(10 * s.Units())
	return units
}

// pull forces a unit onto a host where the goal would rather have it, and repairs around it.
func (w *worker) pull(u problem.Unit, work int64) {
	s, to := w.s, w.suggest(u)
	if to == s.Host(u) && s.Shifted(u) > 0 {
		w.pullHome(u, work)
		return
	}
	if to == problem.NoHost || to == s.Host(u) || s.Delta(w.stage.goal, u, to, problem.NoUnit) >= 0 {
		return
	}
	if w.held = u; !w.force(u, to) {
		w.held = problem.NoUnit
		return
	}
	w.repairWithinMoves(work)
}

// repairWithinMoves repairs and concludes. If the goal is moves alone, it tries nothing that adds any.
func (w *worker) repairWithinMoves(work int64) {
	form, limit := &w.s.Goals[w.stage.goal], w.moveLimit
	if form.Move != 0 && !form.Signed {
		w.moveLimit = min(limit, int(w.score.goal(w.stage.goal)/form.Move))
	}
	w.conclude(w.repair(work))
	w.moveLimit = limit
}

// suggest returns an open host for a unit: mostly one that the goal suggests, or else any.
func (w *worker) suggest(u problem.Unit) problem.HostID {
	goal := w.stage.goal
	if w.s.Goals[goal].Move != 0 || w.random.below(8) > 0 {
		if to := w.s.Suggest(goal, u, w.random.word()); to != problem.NoHost && w.open.has(to) {
			return to
		}
	}
	if len(w.open.hosts) == 0 {
		return problem.NoHost
	}
	return pick(&w.random, w.open.hosts)
}

// anneal cools once from hot to cold over moves and swaps that overload no host, and keeps the
// best placement that it meets.
func (w *worker) anneal(work int64) {
	s, goal := w.s, w.stage.goal
	if s.Goals[goal].Hinges != nil && !w.divided {
		w.temper(work)
		return
	}
	hot := w.typicalDelta(s, goal)
	const coldShare = 0.02
	clock := w.newCooling(work, 0)
	for w.cooling = true; !w.stopped && s.Units() > 0; {
		progress := clock.progress()
		if progress >= 1 || w.team.reachedBy(w.score, w.stage) {
			break
		}
		temperature := hot * math.Pow(coldShare, progress)
		for range triesPerLook {
			if w.tryExchange(temperature) && s.Score(goal) < w.score.goal(goal) && w.sound() {
				w.commit()
			}
		}
		w.spend(triesPerLook * 50)
	}
	w.cooling = false
	w.conclude(true)
}

// tryExchange draws a move or swap, and makes it if the temperature allows.
func (w *worker) tryExchange(temperature float64) bool {
	s, u := w.s, problem.Unit(w.random.below(w.s.Units()))
	from, to, v := s.Host(u), w.suggest(u), problem.NoUnit
	if from == problem.NoHost || to == problem.NoHost || from == to || !w.open.has(from) {
		return false
	}
	if residents := s.Residents(to); len(residents) > 0 && (w.random.below(4) == 0 || !problem.Fits(s.Demand(u), w.slackOf(to))) {
		v = pick(&w.random, residents)
	}
	moves := w.extraMoves(u, to) + w.extraMoves(v, from)
	if !w.fitsExchange(u, to, v) || !w.affords(moves) {
		return false
	}
	w.spent += 80
	delta := float64(s.Delta(w.stage.goal, u, to, v))/temperature + 0.5*float64(moves)
	if delta > 0 && (delta > 20 || w.random.fraction() > math.Exp(-delta)) {
		return false
	}
	if !w.harmless(s, u, to, v, w.stage.goal) || !w.canExchange(u, to, v) {
		return false
	}
	w.trade(u, to, v)
	return true
}

// fitsExchange reports whether both hosts stay under the ceiling if u moves and v, if any, takes its place.
func (w *worker) fitsExchange(u problem.Unit, to problem.HostID, v problem.Unit) bool {
	here, there, coming := w.slackOf(w.s.Host(u)), w.slackOf(to), w.demandOf(v)
	for r, going := range w.s.Demand(u) {
		if flow := going - coming[r]; flow > there[r] || -flow > here[r] {
			return false
		}
	}
	return !w.divided || w.cellsTake(to, v, u) && (v == problem.NoUnit || w.cellsTake(w.s.Host(u), u, v))
}

// canExchange reports whether capacity and the rules allow that exchange.
func (w *worker) canExchange(u problem.Unit, to problem.HostID, v problem.Unit) bool {
	going, coming := part{u: u, v: problem.NoUnit}, part{u: v, v: problem.NoUnit}
	return w.fitsExchange(u, to, v) && w.admitsExchange(w.s.Host(u), to, going, coming)
}

// harmless reports whether that exchange leaves the first so many goals no worse than committed.
func (w *worker) harmless(s *problem.State, u problem.Unit, to problem.HostID, v problem.Unit, goals int) bool {
	for g := range goals {
		if !s.Goals[g].Peak && s.Score(g)+s.Delta(g, u, to, v) > w.score.goal(g) {
			return false
		}
	}
	return true
}

func (w *worker) trade(u problem.Unit, to problem.HostID, v problem.Unit) {
	from := w.s.Host(u)
	if w.divided && v != problem.NoUnit {
		// Its cells must be free for u.
		w.move(v, problem.NoHost)
	}
	w.move(u, to)
	if v != problem.NoUnit {
		w.move(v, from)
	}
}
