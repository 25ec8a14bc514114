package search

import (
	"math"
	"time"

	"github.com/stowage-solver/stowage/problem"
)

// These were chosen on ByteDance's snapshot and on generated fleets. Results change little with them.
const (
	// firstRoundWork is the length of the first annealing, for each unit.
	firstRoundWork = 20_000
	// The price of a migration, in steps of the score. It may change by a factor of e^priceDrift in a round.
	firstPrice, leastPrice, mostPrice, priceDrift = 0.5, 0.05, 8, 10
	// surcharge is the share by which a migration past the limit costs more.
	surcharge = 0.3
	// The temperature, in prices of a migration, or in leastWarmth steps where moves are cheaper than that.
	hotChain, coldChain, leastWarmth = 0.25, 0.1, 0.12
)

// chainer lowers a goal that scores the room left on hosts, such as fragments. Single moves seldom
// change such a score: room is of use only once several VMs have left one cell, and each of them
// needs a gap that is of no other use. So it anneals over whole chains of moves, with a price on
// each migration that it adjusts until the moves just meet their limit.
//
// It moves units on the worker's state and notes them in the journal, but leaves the repair's
// figures stale until the end of a round.
type chainer struct {
	*worker
	goal int
	part *problem.SpareScore
	// price is what a migration counts, in points of the goal's score.
	price float64
	// orderly refuses chains after which some moves wait for each other.
	orderly bool

	chain
	gaps
	waits
	// away lists the placed units that are new or not where they started, as of the last chain that was kept.
	away   []problem.Unit
	awayAt []int32
}

// chainGoal returns the goal for which chains suit the stage: its own, or an earlier one that
// the stage is to save moves for.
func (w *worker) chainGoal() (goal int, found bool) {
	goal = w.stage.goal
	if goal == settling {
		return 0, false
	}
	if form := &w.s.Goals[goal]; goal > 0 && form.Move != 0 && form.On == nil && form.Usage == nil && !form.Intricate() {
		goal--
	}
	return goal, w.s.Goals[goal].Spare != nil
}

// lowerSpare runs rounds of annealing that grow longer. If the goal has parts that chains do not
// aim at, it returns once they stop gaining, and reports that other means should go on.
func (w *worker) lowerSpare(goal int) (unfinished bool) {
	form := w.s.Goals[goal]
	c := newChainer(w, goal)
	form.Spare = nil
	mixed := goal == w.stage.goal && (form.Intricate() || form.On != nil || form.Usage != nil)
	work := int64(w.s.Units())*firstRoundWork + 200_000
	for round := 0; w.carryOn() && len(w.open.hosts) > 0; round++ {
		if left := w.stage.budget - w.team.done; w.stage.budget > 0 && 2*work > left {
			work = max(left*7/8, 100_000)
		}
		// A small problem can afford to plan, and so to find out whether parking ends the waits.
		c.orderly = w.s.Problem.Plannable() && (w.team.guard != nil || round%2 == 0)
		before := w.score.goal(goal)
		c.cool(work)
		if mixed && w.score.goal(goal) == before {
			return w.carryOn()
		}
		stalled := w.stage.budget > 0 && round > 1 && w.team.done-w.team.gained >= w.stage.patience
		if stalled && w.score.compare(w.team.best.score, w.stage.goal) >= 0 {
			break
		}
		work = min(3*work, 1<<50)
	}
	return false
}

func newChainer(w *worker, goal int) *chainer {
	s := w.s
	c := &chainer{worker: w, goal: goal, part: s.Goals[goal].Spare, awayAt: make([]int32, s.Units())}
	c.chain, c.gaps, c.waits = newChain(s.Model), newGaps(s.Model), newWaits(s.Model)
	c.price = c.stride() * firstPrice
	w.spent += int64(100 * s.Units())
	return c
}

func (c *chainer) stride() float64 { return float64(max(c.part.Step, 1)) }

// cool anneals once, from the committed placement, and commits each better one that it meets.
func (c *chainer) cool(work int64) {
	const chainsPerLook = 32
	c.survey()
	began, beganAt, deadline := c.spent, time.Now(), c.stage.deadline
	for c.cooling = true; !c.stopped && !c.team.reachedBy(c.score, c.stage); {
		progress := float64(c.spent-began) / float64(work)
		if !deadline.IsZero() {
			progress = max(progress, 1.02*time.Since(beganAt).Seconds()/max(deadline.Sub(beganAt).Seconds(), 1e-9))
		}
		if progress >= 1 {
			break
		}
		temperature := max(c.price, c.stride()*leastWarmth) * hotChain * math.Pow(coldChain/hotChain, progress)
		looked := c.spent
		for range chainsPerLook {
			if c.tryChain(-temperature * math.Log(1-c.random.fraction())) {
				c.commitIfBetter()
			}
		}
		c.adjustPrice(float64(c.spent-looked) / float64(work))
		c.spend(chainsPerLook * 60)
	}
	c.cooling = false
	c.rollBack()
	c.prepare()
}

// survey reads the placement afresh.
func (c *chainer) survey() {
	c.away = c.away[:0]
	for u := range problem.Unit(c.s.Units()) {
		c.awayAt[u] = -1
		c.listAway(u)
	}
	for h := range problem.HostID(c.s.Hosts()) {
		c.renew(h)
	}
	c.spent += int64(10*c.s.Units() + 5*c.s.Hosts())
}

// isAway reports whether a running unit is not where it started.
func (c *chainer) isAway(u problem.Unit) bool {
	return c.s.Moves(u, c.s.Host(u)) > 0 || c.s.Shifted(u) > 0
}

func (c *chainer) listAway(u problem.Unit) {
	switch at, away := c.awayAt[u], c.s.Host(u) != problem.NoHost && (c.isAway(u) || c.s.Home(u) == problem.NoHost); {
	case away && at < 0:
		c.awayAt[u], c.away = int32(len(c.away)), append(c.away, u)
	case !away && at >= 0:
		last := c.away[len(c.away)-1]
		c.away[at], c.awayAt[last] = last, at
		c.away, c.awayAt[u] = c.away[:len(c.away)-1], -1
	}
}

// adjustPrice raises the price of a migration while there are too many, and otherwise lowers it.
// The share is that of the round since the last call.
func (c *chainer) adjustPrice(share float64) {
	rate := min(priceDrift*share, 0.05)
	saving := c.goal != c.stage.goal && c.s.Score(c.goal) <= c.score.goal(c.goal)
	if c.s.Moved() < c.moveLimit && !saving {
		rate = -rate
	}
	c.price = min(max(c.price*(1+rate), c.stride()*leastPrice), c.stride()*mostPrice)
}

// energy is what the annealing lowers. Moves past the limit cost more, but are allowed for a while.
func (c *chainer) energy() float64 {
	moved := c.s.Moved()
	return float64(c.s.Score(c.goal)-c.score.goal(c.goal)) + c.price*(float64(moved)+surcharge*float64(max(0, moved-c.moveLimit)))
}

func (c *chainer) commitIfBetter() {
	if c.s.Score(c.goal) > c.score.goal(c.goal) || c.s.Moved() > c.moveLimit {
		return
	}
	copy(c.trial, c.score)
	c.trial.readGoals(c.s, false)
	if c.trial.compare(c.score, len(c.s.Goals)-1) < 0 && c.sound() {
		c.commit()
	}
}

// harms reports whether the chain breaks a tracked rule, is worse for an earlier goal, or has changed
// the cells of a unit that must keep them.
func (c *chainer) harms() bool {
	for _, l := range c.links {
		if c.s.Shifted(l.unit) > 0 && !c.mayShift(l.unit) {
			return true
		}
	}
	for g := range c.goal {
		if !c.s.Goals[g].Peak && c.s.Score(g) > c.score.goal(g) {
			return true
		}
	}
	return c.s.Excess() > c.excess
}
