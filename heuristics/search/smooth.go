package search

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

const (
	// topShare of a host's room counts as strained.
	topShare = 0.1
	// strainPerMove turns the price of a move into strain.
	strainPerMove = 0.02
)

// smooth spreads the load of a mixed or very full fleet before a repair, by moves and swaps that lower the summed
// squares of how far hosts are into the top part of their room.
//
// The repair sees only overload, so it finds slowly that VMs which need much memory belong on the
// hosts that have it. This measure also draws VMs towards room, and some sweeps sort them.
func (w *worker) smooth() {
	// Units may keep forcing each other out. The repair knows when to give that up.
	for tries := 4*len(w.pool) + 100; len(w.pool) > 0 && !w.interrupted(); tries-- {
		if tries == 0 {
			return
		}
		u := w.pool[len(w.pool)-1]
		if w.pool = w.pool[:len(w.pool)-1]; !w.insert(u) {
			w.pool = append(w.pool, u)
			return
		}
	}
	width := w.s.Width()
	pair := strainedPair{a: make([]strain, width), b: make([]strain, width)}
	// The repair does better once few hosts are overloaded, or a sweep gains little of what they cost.
	for 10*len(w.overloaded.hosts) > len(w.open.hosts) && !w.interrupted() {
		gain := 0.0
		for _, a := range w.open.hosts {
			for i := 0; i < (len(w.s.Residents(a))+3)/4 && !w.interrupted(); i++ {
				gain += w.ease(&pair, a, pick(&w.random, w.open.hosts))
			}
		}
		left := 0.0
		for _, h := range w.overloaded.hosts {
			left += w.readStrain(pair.a, h)
			for r, slack := range w.slackOf(h) {
				left -= pair.a[r].cost(float64(min(slack, 0)))
			}
		}
		if gain <= left/20 {
			return
		}
	}
}

// strain is how far a host is into the top part of its room for one resource, and what the square of that counts.
type strain struct{ depth, weight float64 }

type strainedPair struct{ a, b []strain }

// readStrain fills in a host's strains and returns their summed cost.
func (w *worker) readStrain(strains []strain, h problem.HostID) float64 {
	sum, rooms := 0.0, w.s.Room(h)
	for r, slack := range w.slackOf(h) {
		room := float64(rooms[r] + 1)
		strains[r] = strain{depth: topShare*room - float64(slack), weight: w.perUnit[r] / room}
		sum += strains[r].cost(0)
	}
	return sum
}

func (st strain) cost(load float64) float64 {
	depth := positive(st.depth + load)
	return depth * depth * st.weight
}

func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }

// ease sends a random unit of one host to another, for whichever of its units or none lowers their strain
// most, and returns the gain.
func (w *worker) ease(pair *strainedPair, a, b problem.HostID) float64 {
	s, residents := w.s, w.s.Residents(a)
	w.spend(40 + 10*s.Width())
	if a == b || len(residents) == 0 {
		return 0
	}
	u, before := pick(&w.random, residents), w.readStrain(pair.a, a)
	if before == 0 || w.immobile(u) || !w.permits(u, b) || !w.couldHold(b, u) {
		return 0
	}
	before += w.readStrain(pair.b, b)
	best, bestCost, going := problem.NoUnit, before*(1-1e-6), s.Demand(u)
	try := func(v problem.Unit) bool {
		cost := 0.0
		for r, coming := range w.demandOf(v) {
			flow := float64(going[r] - coming)
			cost += pair.a[r].cost(-flow) + pair.b[r].cost(flow)
		}
		if cost >= bestCost {
			return false
		}
		moves := w.extraMoves(u, b) + w.extraMoves(v, a)
		if cost += float64(moves) * w.movePrice * strainPerMove; cost >= bestCost || moves > 0 && w.moveLimit < s.Units() ||
			v != problem.NoUnit && (w.immobile(v) || !w.couldHold(a, v)) || !w.admitsExchange(a, b, single(u), single(v)) {
			return false
		}
		best, bestCost = v, cost
		return true
	}
	found, others := try(problem.NoUnit), s.Residents(b)
	if len(others) > mostSingles {
		others = others[w.random.below(len(others)-mostSingles+1):][:mostSingles]
	}
	for _, v := range others {
		found = try(v) || found
	}
	w.spent += int64(len(others) * (3 + 3*s.Width()))
	if !found {
		return 0
	}
	w.trade(u, b, best)
	return before - bestCost
}
