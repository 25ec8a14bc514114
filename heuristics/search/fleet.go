package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// shrinkFleet lowers a goal that charges for the hosts left on, by closing and trading hosts.
func (w *worker) shrinkFleet() {
	c := newCloser(w.s.Hosts())
	w.shrink(&c, func(margin float64) []problem.HostID {
		w.spend(300 * w.s.Hosts())
		return heuristics.CheapestFleet(w.s.Model, w.stage.goal, margin, func(h problem.HostID) bool { return w.anchored[h] })
	})
}

// shrink works on the open and spare hosts, given a way to order them by how well they supply the demand.
func (w *worker) shrink(c *closer, cheapest func(margin float64) []problem.HostID) {
	form, mixed := &w.s.Goals[w.stage.goal], w.mixedFleet()
	for _, margin := range []float64{1.1, 1.02, 1.005} {
		if mixed && w.carryOn() {
			w.refit(cheapest(margin), margin)
		}
	}
	const mostIdleRounds = 300
	for round, idle := 0, 0; w.carryOn() && idle < mostIdleRounds; round++ {
		if round%16 == 15 && w.outside == nil && (form.Usage != nil || form.Intricate()) {
			w.anneal(int64(c.effort * workPerUnit * 16))
		}
		w.closeEmptyHosts()
		var closings, openings []problem.HostID
		if !mixed || c.batch > 1 || round%4 == 0 {
			closings, c.closable = w.chooseClosings(c.batch, c.failures)
		}
		if w.outside != nil && c.closable == 0 && (!mixed || round > 16) {
			return
		}
		if len(closings) == 0 {
			closings, openings = w.chooseTrade(c.failures)
		}
		if idle++; len(closings) > 0 {
			idle = 0
			// Where it matters which host goes, try many briefly before any for long.
			w.tryClosing(c, closings, openings, mixed || w.team.movable)
		}
	}
}

// closer learns how many hosts to close at once, which, and with how much work.
type closer struct {
	batch    int
	effort   float64
	failures []float32
	// closable counts the hosts whose room the others could spare.
	closable int
	// thrift scales the price of moves. It falls while many hosts are closable and yet none closes.
	thrift float64
}

func newCloser(hosts int) closer {
	return closer{batch: hosts, effort: 1, thrift: 1, failures: make([]float32, hosts)}
}

func (w *worker) tryClosing(c *closer, closings, openings []problem.HostID, choosy bool) {
	w.movePrice = fullMovePrice / math.Sqrt(c.effort) * c.thrift
	w.brisk = w.brisk && c.effort < briskEffort && c.thrift > briskThrift
	w.swapHosts(closings, openings)
	began, work := w.spent, int64(c.effort*workPerUnit*float64(len(w.pool)+4))
	planned := len(w.switched)
	if c.thrift < 1 && len(closings) > 1 {
		w.smooth()
	}
	repaired := w.repair(work)
	for _, change := range w.switched[planned:] {
		// This host was opened for a unit that had nowhere else to go, and would be again.
		c.failures[change.host] = 2*c.failures[change.host] + 1000
	}
	if !repaired && len(closings) > 3 {
		repaired = w.spill()
	}
	interrupted, quick := w.interrupted(), w.spent-began < work/4
	switch gained := w.conclude(repaired); {
	case gained && len(openings) > 0:
		c.effort = max(1, c.effort/budgetGrowth)
	case gained && quick:
		c.batch = 2 * len(closings)
	case gained:
		c.batch = len(closings)
	case interrupted:
	case repaired && len(closings) <= 3:
		for _, h := range closings {
			c.failures[h]++
		}
	default:
		growth := float64(budgetGrowth)
		if c.effort >= thriftEffort && 4*len(closings) <= c.closable+3 && w.spendMoves(c, 0.01) {
			growth, c.batch = 1.25, max(c.batch, c.closable/4)
		}
		if c.batch = max(1, len(closings)/2); len(closings) == 1 || len(openings) > 0 {
			c.failures[closings[0]]++
			if choosy {
				growth = 1 + (growth-1)/4
			}
		}
		if !quick {
			c.effort = min(c.effort*growth, 1e6)
		}
	}
}

// spendMoves halves the price of moves if more than a share of the open hosts is still closable, and
// reports whether it did.
func (w *worker) spendMoves(c *closer, share float64) bool {
	// Room that could be spared means little where the bound says that it cannot be used.
	score := float64(w.score.goal(w.stage.goal))
	nearBound := score-float64(w.stage.bound) <= score*(share+1/float64(len(w.open.hosts)))
	if !w.team.movable || w.s.Problem.MaxMoves != nil || nearBound || c.closable <= 1+int(share*float64(len(w.open.hosts))) {
		return false
	}
	c.thrift = max(c.thrift/2, 0.01)
	return true
}

// mixedFleet reports whether the open and spare hosts differ in room, in cells or in what the stage's goal charges for them.
func (w *worker) mixedFleet() bool {
	hosts := slices.Concat(w.open.hosts, w.spare.hosts)
	return slices.ContainsFunc(hosts, func(h problem.HostID) bool {
		first := hosts[0]
		return w.hostCost(w.stage.goal, h) != w.hostCost(w.stage.goal, first) || !slices.Equal(w.s.Room(h), w.s.Room(first)) ||
			w.s.Division(h) != w.s.Division(first)
	})
}

// hostCost estimates what a goal charges for having a host on and well used.
func (w *worker) hostCost(goal int, h problem.HostID) int64 {
	form := &w.s.Goals[goal]
	var cost int64
	if form.On != nil {
		cost = form.On[h]
	}
	if form.Usage != nil {
		cost += form.Usage[h]
	}
	return cost
}

// bargain returns how much room a host gives for what the stage's goal charges.
func (w *worker) bargain(h problem.HostID) float64 {
	return heuristics.Size(w.s.Room(h), w.prices) / (float64(w.hostCost(max(w.stage.goal, 0), h)) + 1e-9)
}

// reprice makes a resource dearer the less the open hosts have left of it.
func (w *worker) reprice() {
	for r, slack := range w.totalSlack {
		w.prices[r] = w.scarcity[r] / (max(0, float64(slack))*w.perUnit[r] + 0.01*float64(w.s.Units()) + 1)
	}
}

// closeEmptyHosts closes the hosts that the last transaction happened to empty.
func (w *worker) closeEmptyHosts() {
	for i := len(w.open.hosts) - 1; i >= 0; i-- {
		if h := w.open.hosts[i]; !w.s.On(h) {
			w.list(h, false, true)
		}
	}
	w.spent += int64(3 * len(w.open.hosts))
}

// refit changes over to the hosts that supply the demand, with a margin, most cheaply.
func (w *worker) refit(cheapest []problem.HostID, margin float64) {
	s := w.s
	need, units := make([]float64, s.Width()), 0
	for _, h := range w.open.hosts {
		units += len(s.Residents(h))
		for r, slack := range w.slackOf(h) {
			need[r] += (margin - 1e-9) * float64(w.roomOf(h, r)-slack)
		}
	}
	var closings, openings []problem.HostID
	var saving int64
	for _, h := range cheapest {
		wanted := w.anchored[h] || slices.Max(need) > 0
		switch {
		case wanted && w.spare.has(h):
			openings, saving = append(openings, h), saving-w.hostCost(w.stage.goal, h)
		case !wanted && w.open.has(h):
			closings, saving = append(closings, h), saving+w.hostCost(w.stage.goal, h)
		}
		if wanted && (w.open.has(h) || w.spare.has(h)) {
			for r := range need {
				need[r] -= float64(w.roomOf(h, r))
			}
		}
	}
	if saving <= 0 {
		return
	}
	w.movePrice = fullMovePrice * (margin - 1) * 10
	w.swapHosts(closings, openings)
	w.smooth()
	w.conclude(s.Moved() <= w.moveLimit && (w.repair(workPerUnit*int64(len(w.pool)+units/8+4)) || w.spill()))
}

// swapHosts starts a transaction that closes some hosts and opens others, whose units go back.
func (w *worker) swapHosts(closings, openings []problem.HostID) {
	s := w.s
	for _, h := range closings {
		w.setOpen(h, false)
	}
	for _, h := range openings {
		w.setOpen(h, true)
		w.recall(h)
	}
	for _, h := range closings {
		for i := len(s.Residents(h)) - 1; i >= 0; i-- {
			w.evict(s.Residents(h)[i])
		}
	}
	w.sortPool()
}

// movesToEmpty returns how many more VMs would be away from home if the host were closed.
func (w *worker) movesToEmpty(h problem.HostID) int {
	moves := 0
	w.spent += int64(2 * len(w.natives[h]))
	for _, u := range w.natives[h] {
		if w.s.Host(u) == h {
			moves += len(w.s.Members(u))
		}
	}
	return moves
}

// reluctance ranks the hosts to close: poor bargains first, then those with few VMs to move, a
// light load and no failed tries.
func (w *worker) reluctance(h problem.HostID, failures []float32) float64 {
	load := heuristics.Size(w.s.Room(h), w.scarcity) - heuristics.Size(w.s.Free(h), w.scarcity)
	bargain := w.bargain(h)
	if w.moveLimit < w.s.Units() {
		// Moves are what is short, so a host's room matters little beside what closing it saves.
		bargain = 1 / (float64(w.hostCost(w.stage.goal, h)) + 1e-9)
	} else {
		bargain *= bargain * bargain
	}
	if w.settledVMsStay {
		// Nothing will make way for a large unit, so it needs a hole that is there already.
		largest := float32(0)
		for _, u := range w.s.Residents(h) {
			largest = max(largest, w.size[u])
		}
		bargain *= float64(1 + largest)
	}
	return bargain * (float64(w.movesToEmpty(h)) + 0.1*load + 0.01) * float64(1+failures[h])
}

// chooseClosings returns up to so many hosts whose room the others can spare. Of many, it returns
// only half, as the last few are much the hardest. It also counts all that they can spare.
func (w *worker) chooseClosings(most int, failures []float32) (closings []problem.HostID, closable int) {
	type ranked struct {
		host       problem.HostID
		reluctance float64
	}
	w.reprice()
	slack := slices.Clone(w.totalSlack)
	canSpare := func(h problem.HostID) bool {
		for r := range slack {
			if w.roomOf(h, r) > slack[r] {
				return false
			}
		}
		return true
	}
	var order []ranked
	for _, h := range w.open.hosts {
		if !w.anchored[h] && w.hostCost(w.stage.goal, h) > 0 && canSpare(h) {
			order = append(order, ranked{h, w.reluctance(h, failures) * (1 + 0.01*w.random.fraction())})
		}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.reluctance, b.reluctance) })
	w.spend(10*len(w.open.hosts) + 150*len(order))
	moves := 0
	for _, candidate := range order {
		h := candidate.host
		if !canSpare(h) || !w.affords(moves+w.movesToEmpty(h)) {
			continue
		}
		for r := range slack {
			slack[r] -= w.roomOf(h, r)
		}
		closings, moves = append(closings, h), moves+w.movesToEmpty(h)
	}
	return closings[:min(most, (len(closings)+1)/2)], len(closings)
}
