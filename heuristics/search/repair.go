package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// repairer is what a worker needs to end overloads.
//
// An overload costs its size times a weight of its own host and resource. Each step takes an
// overloaded host and makes the best exchange with another that lowers the summed cost. If there is
// none, the host's weights rise, until pushing its overload elsewhere pays. So overload wanders
// through the fleet, away from where it has been, until it finds room.
type repairer struct {
	// pool holds the units that the transaction must still find a host for.
	pool []problem.Unit
	// deferred marks those that have been sent to the back of it once.
	deferred map[problem.Unit]bool
	// held is a unit that the repair may not move.
	held problem.Unit

	// roomy lists, for each resource, the open hosts that have some left.
	roomy      []hostList
	overloaded hostList
	penalty    []float64
	// weights are by host and then resource. raised lists the hosts whose weights are not the base.
	weights, inverseWeights []float64
	raised                  hostList
	raises                  int

	// step counts exchanges. A unit rests until its step in restUntil.
	step      int64
	restUntil []int64
	// evictions counts how often each unit was pushed off its host to admit another.
	evictions []int32

	// movePrice is what one more VM away from home counts, in units of overload.
	movePrice float64
	// charged lists the goals whose change counts against an exchange.
	charged []chargedGoal

	parts      []hostParts
	candidates []problem.HostID
	blockers   []problem.Unit
	wasOn      []problem.HostID
	going      []part
	nothing    []int64
	repacking  repacking
}

type chargedGoal struct {
	goal int
	// price is the cost of one point of the goal's score, in units of overload.
	price float64
}

func newRepairer(m *problem.Model) repairer {
	cells := m.Hosts() * m.Width()
	r := repairer{
		deferred: map[problem.Unit]bool{},
		held:     problem.NoUnit, overloaded: newHostList(m.Hosts()), raised: newHostList(m.Hosts()),
		penalty: make([]float64, m.Hosts()), weights: make([]float64, cells), inverseWeights: make([]float64, cells),
		restUntil: make([]int64, m.Units()), evictions: make([]int32, m.Units()),
		parts: make([]hostParts, m.Hosts()), nothing: make([]int64, m.Width()),
	}
	for range m.Width() {
		r.roomy = append(r.roomy, newHostList(m.Hosts()))
	}
	return r
}

func (w *worker) weightsOf(h problem.HostID) []float64 {
	width := w.s.Width()
	return w.weights[int(h)*width:][:width]
}

func (w *worker) setWeight(h problem.HostID, r int, weight float64) {
	cell := int(h)*w.s.Width() + r
	w.weights[cell], w.inverseWeights[cell] = weight, 1/weight
}

func (w *worker) resetWeights() {
	for _, h := range w.raised.hosts {
		for r, base := range w.perUnit {
			w.setWeight(h, r, base)
		}
		w.refresh(h)
	}
	w.raised.clear()
	w.raises = 0
}

// refresh recomputes what a host's overload costs.
func (w *worker) refresh(h problem.HostID) {
	penalty, open, weights := 0.0, w.open.has(h), w.weightsOf(h)
	for r, slack := range w.slackOf(h) {
		w.roomy[r].set(h, open && slack > 0)
		if open {
			penalty += weights[r] * overload(-slack)
		}
	}
	if w.divided && open {
		penalty += w.cellPenalty(h)
	}
	w.penalty[h] = penalty
	w.overloaded.set(h, penalty > 0)
}

func overload(excess int64) float64 { return float64(max(excess, 0)) }

// repair places the pool's units and ends every overload of an open host. It gives up after an
// amount of work, unless the overloaded hosts are still getting fewer.
func (w *worker) repair(work int64) bool {
	limit, before := w.spent+work/2, math.MaxInt
	fewest, stale := math.MaxInt, 0
	for len(w.pool) > 0 || len(w.overloaded.hosts) > 0 {
		if w.spent > limit {
			left := len(w.pool) + len(w.overloaded.hosts)
			if left >= before {
				return false
			}
			limit, before = w.spent+work/2, left-left/8
		}
		if w.interrupted() {
			return false
		}
		if last := len(w.pool) - 1; last >= 0 {
			u := w.pool[last]
			w.pool = w.pool[:last]
			if !w.insert(u) {
				return false
			}
			continue
		}
		if w.s.Moved() > w.moveLimit {
			return false
		}
		h := pick(&w.random, w.overloaded.hosts)
		if !w.relieve(h) {
			w.raiseWeights(h)
		}
		if stale++; len(w.overloaded.hosts) < fewest {
			fewest, stale = len(w.overloaded.hosts), 0
		}
		if stale%kickEvery == kickEvery-1 {
			w.kick(h)
		}
		if stale%repackEvery == repackEvery-1 && len(w.pool) == 0 && w.overloaded.has(h) {
			w.repack(h)
		}
	}
	return true
}

func (w *worker) raiseWeights(h problem.HostID) {
	weights, cellOver := w.weightsOf(h), w.cellOverOf(h)
	for r, slack := range w.slackOf(h) {
		if slack < 0 || cellOver[r] > 0 {
			w.setWeight(h, r, min(weights[r]*weightGrowth+w.perUnit[r]*weightStep, 1e12*w.perUnit[r]))
		}
	}
	w.raised.set(h, true)
	w.refresh(h)
	if w.raises++; float64(w.raises) < fadeEvery*float64(len(w.open.hosts)) {
		return
	}
	w.raises = 0
	for _, h := range w.raised.hosts {
		for r, weight := range w.weightsOf(h) {
			w.setWeight(h, r, math.Sqrt(weight*w.perUnit[r]))
		}
		w.refresh(h)
	}
	w.spend(len(w.raised.hosts) * 5 * w.s.Width())
}

// kick forces a unit that rules may be holding on an overloaded host onto another host.
func (w *worker) kick(h problem.HostID) {
	residents := w.s.Residents(h)
	if len(residents) == 0 {
		return
	}
	u, to := pick(&w.random, residents), pick(&w.random, w.open.hosts)
	if w.s.Social(u) && u != w.held && to != h && w.affords(w.extraMoves(u, to)) && !w.s.Admits(u, to) {
		w.force(u, to)
	}
}

// allOpen returns the open hosts, from a random start.
func (w *worker) allOpen() []problem.HostID {
	open := w.open.hosts
	first := w.random.below(max(1, len(open)))
	w.candidates = append(append(w.candidates[:0], open[first:]...), open[:first]...)
	return w.candidates
}

// sample returns so many open hosts to try, or all if there are no more. Most are drawn from those
// with the most left of a resource, as in a full fleet the few with room would never come up.
func (w *worker) sample(count, r int) []problem.HostID {
	if len(w.open.hosts) <= count {
		return w.allOpen()
	}
	w.candidates = w.candidates[:0]
	roomy, width := w.roomy[r].hosts, w.s.Width()
	for i := range count {
		if i%4 == 3 || len(roomy) <= i {
			w.candidates = append(w.candidates, pick(&w.random, w.open.hosts))
			continue
		}
		h := pick(&w.random, roomy)
		for range i % 4 * 2 {
			if other := pick(&w.random, roomy); w.slack[int(other)*width+r] > w.slack[int(h)*width+r] {
				h = other
			}
		}
		w.candidates = append(w.candidates, h)
	}
	w.spent += int64(count * 15)
	return w.candidates
}

// tightest returns the resource of which a demand is the largest part of what the fleet has left.
func (w *worker) tightest(demand []int64) int {
	tightest, most := 0, 0.0
	for r, quantity := range demand {
		if share := float64(quantity) / float64(max(1, w.totalSlack[r])); share > most {
			tightest, most = r, share
		}
	}
	return tightest
}

// worstResource returns the resource whose overload costs a host the most.
func (w *worker) worstResource(h problem.HostID) int {
	worst, most, weights := 0, 0.0, w.weightsOf(h)
	cellOver := w.cellOverOf(h)
	for r, slack := range w.slackOf(h) {
		if cost := weights[r] * overload(max(-slack, cellOver[r])); cost > most {
			worst, most = r, cost
		}
	}
	return worst
}

func (w *worker) roominess(h problem.HostID) float64 {
	room := 0.0
	for r, slack := range w.slackOf(h) {
		room += float64(slack) * w.scarcity[r]
	}
	return room
}

// charge returns what the charged goals make of an exchange, in units of overload.
func (w *worker) charge(u problem.Unit, to problem.HostID, v problem.Unit) float64 {
	charge := 0.0
	for _, c := range w.charged {
		charge += c.price * float64(w.s.Delta(c.goal, u, to, v))
		w.spent += 60
	}
	return charge
}

// priceOf prices a goal so that a typical move costs it about as much as a migration does.
func (w *worker) priceOf(goal int) float64 { return fullMovePrice / w.typicalDelta(w.s, goal) }

// typicalDelta returns the median size of the changes that random moves make to a goal's score.
func (w *worker) typicalDelta(s *problem.State, goal int) float64 {
	const samples = 64
	var sizes []float64
	for i := 0; i < 4*samples && len(sizes) < samples && s.Units() > 0; i++ {
		u, to := problem.Unit(w.random.below(s.Units())), problem.HostID(w.random.below(s.Hosts()))
		if s.Host(u) == problem.NoHost || s.Host(u) == to {
			continue
		}
		if delta := s.Delta(goal, u, to, problem.NoUnit); delta != 0 {
			sizes = append(sizes, math.Abs(float64(delta)))
		}
	}
	if len(sizes) == 0 {
		return 1
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}
