package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// worker searches on a state of its own.
type worker struct {
	*facts
	team   *team
	s      *problem.State
	random random
	stage  *stage
	// index is its place in the team.
	index int
	// outside marks the hosts that are not in its window, and is nil unless it has one.
	outside []bool

	// score is that of the last committed placement, and trial is room for the next.
	score, trial score
	journal

	// open lists the hosts that may take units, and spare those that could be opened. A host that
	// is overloaded in the committed placement is in neither.
	open, spare hostList
	// slack is what each host has left of each resource under the ceiling on use.
	slack []int64
	// withheld is the part of each host's room that lies above the ceiling.
	withheld []int64
	// totalSlack is the room of the open hosts under the ceiling, less what they must hold.
	totalSlack []int64
	// prices says what each resource is worth when hosts are compared.
	prices []float64
	// brisk rules out the moves that would lengthen the plan of a consolidation.
	brisk bool
	// settledVMsStay says that no goal so far is a reason to evict a VM from a host that stays.
	settledVMsStay bool
	// moveLimit is the most running VMs that may be away from home.
	moveLimit int

	repairer
	cellRepairer
	// bare is the state that tempering works on, made for one goal when it is first needed.
	bare     *problem.State
	bareGoal int

	// spent counts work. The worker looks up at nextLook, and meets the others at nextMeeting.
	spent, nextLook, nextMeeting int64
	// workLimit is where its work on a window ends.
	workLimit int64
	// stopped says that the stage is over, and outdone that another worker is ahead.
	stopped, outdone bool
	// cooling says that an annealing is under way, which gains only near its end.
	cooling bool
}

const noLimit = math.MaxInt64

func newWorker(t *team, s *problem.State, index int) *worker {
	cells := s.Hosts() * s.Width()
	w := &worker{
		facts: t.facts, prices: slices.Clone(t.facts.scarcity), team: t, s: s, index: index, workLimit: noLimit,
		score: slices.Clone(t.best.score), trial: slices.Clone(t.best.score),
		journal: newJournal(s.Model), repairer: newRepairer(s.Model), cellRepairer: newCellRepairer(s.Model),
		open: newHostList(s.Hosts()), spare: newHostList(s.Hosts()),
		slack: make([]int64, cells), withheld: make([]int64, cells), totalSlack: make([]int64, s.Width()),
	}
	for h := range problem.HostID(s.Hosts()) {
		w.raised.set(h, true)
	}
	w.resetWeights()
	w.random.source.Seed(t.options.Seed, 0x9e3779b97f4a7c15*uint64(index+1))
	return w
}

// work runs a stage until it is over or the worker has nothing left to try.
func (w *worker) work(st *stage) {
	w.stage, w.stopped, w.outdone = st, false, false
	w.nextLook, w.nextMeeting = w.spent, w.spent+w.team.spell
	w.movePrice = fullMovePrice
	w.brisk = w.team.guard != nil && !w.team.evicts && st.goal != settling && w.s.Goals[0].On != nil && (st.goal == 0 || w.s.Goals[st.goal].Move != 0)
	w.adopt(w.team.best)
	w.prepare()
	if goal, chains := w.chainGoal(); chains && !w.lowerSpare(goal) {
		return
	}
	switch {
	case st.windows != nil:
		w.shrinkWindows()
	case st.goal == settling:
		w.settle()
	case w.s.Goals[st.goal].Peak:
		w.lowerPeak()
	case w.s.Goals[st.goal].On != nil:
		w.shrinkFleet()
	default:
		w.lowerCost()
	}
}

// spend counts work, and now and then looks at the clock or meets the other workers.
func (w *worker) spend(work int) {
	if w.spent += int64(work); w.spent >= w.nextLook {
		w.lookUp()
	}
}

func (w *worker) lookUp() {
	const workPerLook = 100_000
	w.nextLook = w.spent + workPerLook
	if w.stopped {
		return
	}
	t := w.team
	if w.spent >= w.nextMeeting || t.outOfTime() {
		t.meet()
		w.nextMeeting = w.spent + t.spell
		w.stopped = t.over
		w.outdone = t.best.score.compare(w.score, w.stage.goal) < 0
	}
}

// interrupted reports whether the transaction in hand should be given up.
func (w *worker) interrupted() bool { return w.stopped || w.outdone || w.spent > w.workLimit }

// carryOn is called between transactions. It catches up with a worker that is ahead, and reports
// whether the stage goes on.
func (w *worker) carryOn() bool {
	if w.team.reachedBy(w.score, w.stage) {
		w.nextMeeting, w.nextLook = w.spent, w.spent
	}
	w.spend(200)
	if w.outdone && !w.stopped && w.team.best.score.compare(w.score, w.stage.goal) < 0 {
		w.adopt(w.team.best)
		w.prepare()
	}
	w.outdone = false
	return !w.interrupted()
}

// adopt makes a solution the committed placement. Call prepare before the next transaction.
func (w *worker) adopt(best solution) {
	w.s.Restore(best.Layout)
	copy(w.score, best.score)
}

// prepare sets up the hosts and limits that the stage's goal and those before it call for.
func (w *worker) prepare() {
	s, goal := w.s, w.stage.goal
	w.moveLimit = math.MaxInt
	if limit := s.Problem.MaxMoves; limit != nil {
		w.moveLimit = *limit
	}
	ceiling, onlyInUse := int64(problem.FullShare), false
	w.charged, w.settledVMsStay = w.charged[:0], w.team.evicts
	for g, form := range s.Goals[:goal+1] {
		onlyInUse = onlyInUse || form.On != nil
		w.settledVMsStay = w.settledVMsStay && !form.Peak && !form.Intricate()
		if form.Intricate() {
			w.charged = append(w.charged, chargedGoal{goal: g, price: w.priceOf(g)})
		}
		switch {
		case g == goal:
		case form.Peak:
			ceiling = min(ceiling, w.score.goal(g))
		case form.Move != 0 && !form.Signed:
			w.moveLimit = min(w.moveLimit, int(w.score.goal(g)/form.Move))
		}
	}
	w.open.clear()
	w.spare.clear()
	for h := range problem.HostID(s.Hosts()) {
		w.parts[h].valid = false
		if s.Problem.Hosts[h].State == problem.Drain || s.Overloaded(h) {
			continue
		}
		usable := w.wanted[h] || len(w.natives[h]) > 0
		inUse := s.On(h) || !onlyInUse && usable
		w.open.set(h, inUse)
		w.spare.set(h, !inUse && usable)
	}
	w.setCeiling(ceiling)
	w.excess = s.Excess()
	w.spent += int64(s.Units() * 5)
}

// setCeiling limits the use of every resource on every host to a share.
func (w *worker) setCeiling(share int64) {
	s := w.s
	clear(w.totalSlack)
	for h := range problem.HostID(s.Hosts()) {
		slack, withheld := w.slackOf(h), w.withheld[int(h)*s.Width():]
		for r, capacity := range s.Problem.Hosts[h].Capacity {
			withheld[r] = 0
			if share < problem.FullShare {
				withheld[r] = min(capacity-problem.Portion(capacity, share), s.Room(h)[r])
			}
			slack[r] = s.Free(h)[r] - withheld[r]
		}
		if w.open.has(h) {
			addTo(w.totalSlack, slack, 1)
		}
		if w.divided {
			w.readCells(h)
		}
		w.refresh(h)
	}
	w.spent += int64(s.Hosts() * (20 + 10*s.Width()))
}

func (w *worker) slackOf(h problem.HostID) []int64 {
	width := w.s.Width()
	return w.slack[int(h)*width:][:width]
}

// roomOf returns what a host can hold of a resource under the ceiling.
func (w *worker) roomOf(h problem.HostID, r int) int64 {
	return w.s.Room(h)[r] - w.withheld[int(h)*w.s.Width()+r]
}

// couldHold reports whether a unit would fit on the host if it were alone there.
func (w *worker) couldHold(h problem.HostID, u problem.Unit) bool {
	for r, quantity := range w.s.Demand(u) {
		if quantity > w.roomOf(h, r) {
			return false
		}
	}
	return true
}

// affords reports whether the limit of moves allows so many more.
func (w *worker) affords(moves int) bool { return moves <= 0 || moves <= w.moveLimit-w.s.Moved() }

// extraMoves returns how many more VMs would be away from home if the unit moved.
func (w *worker) extraMoves(u problem.Unit, to problem.HostID) int {
	if u == problem.NoUnit {
		return 0
	}
	moves := w.s.Moves(u, to) - w.s.Moves(u, w.s.Host(u))
	if w.divided {
		moves -= w.s.Shifted(u)
	}
	return moves
}

func addTo(sum, quantities []int64, sign int64) {
	for r, quantity := range quantities {
		sum[r] += sign * quantity
	}
}
