package bnb

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
)

// completion is bin completion (Korf, "A new algorithm for optimal bin packing", 2002), extended to
// several resources and kinds of host. It gives the largest unit left a host, and fills that in
// each way that is not dominated. Of Martello and Toth's dominance it tests only additions and
// one-for-one swaps, and it remembers the remainders that it has tried in place of nogoods.
//
// It solves a relaxation: of the rules it keeps the restrictions, and what limits imply for one host.
type completion struct {
	*run
	relaxation
	s *problem.State
	// limit is the cost to get below.
	limit int64
	bins  []bin
	// tried has the least cost with which each remainder was reached.
	tried map[remainder]int64
	// lastWork is when it must give up, and cut says that it did.
	lastWork int64
	cut      bool
}

// remainder is the units left, and the hosts taken as a number with a digit for each kind.
type remainder struct {
	units unitSet
	taken uint64
}

// bin is a host being filled.
type bin struct {
	kind *hostKind
	// before is what was left before it, and cost includes it.
	before remainder
	cost   int64
	units  unitSet
	free   []int64
	// mostFree is what it may leave free, if the rest is to fit on hosts that cost little enough.
	mostFree []float64
}

// completeBins raises the first goal's floor and offers the packings that it finds, if that goal
// charges only for hosts.
func (r *run) completeBins() {
	m := r.relaxed
	if len(m.Goals) == 0 || m.Units() > unitSetSize {
		return
	}
	if form := m.Goals[0]; form.On == nil || form.Usage != nil || form.Move != 0 || opaque(m, 0) {
		return
	}
	c := &completion{run: r, limit: math.MaxInt64, tried: map[remainder]int64{}, lastWork: r.budget}
	if r.best.rank.complete() {
		c.limit = r.best.rank.goal(0)
	}
	if c.finished() {
		return
	}
	c.relaxation, c.s = relax(m, r.order), problem.NewState(m)
	if m.Problem.Running() || m.Tracked() || len(sharedDivisions(m)) > 0 {
		// Its packings may not be valid, so the general search needs its turn.
		c.lastWork = min(r.budget, defaultWork) / 2
	}
	for range m.Units() {
		c.bins = append(c.bins, bin{free: make([]int64, m.Width()), mostFree: make([]float64, m.Width())})
	}
	c.open(0, remainder{units: 1<<m.Units() - 1}, c.s.Score(0))
	switch {
	case c.cut:
	case c.limit == math.MaxInt64:
		r.impossible = true
	default:
		r.floors[0] = max(r.floors[0], c.limit)
	}
}

func (c *completion) finished() bool { return c.cut || exact.Meets(c.limit, c.floors[0]) }

// open tries each kind of host for the largest unit left.
func (c *completion) open(depth int, left remainder, cost int64) {
	const mostRemembered = 1 << 21
	if left.units == 0 {
		c.limit = cost
		c.offerBins(depth)
		return
	}
	if before, known := c.tried[left]; known && before <= cost {
		return
	}
	if c.numbered && len(c.tried) < mostRemembered {
		c.tried[left] = cost
	}
	b, first := &c.bins[depth], left.units.first()
	for _, kind := range c.kinds {
		if kind.left == 0 || !kind.allowed.has(first) || cost+kind.cost >= c.limit {
			continue
		}
		kind.left--
		b.kind, b.before, b.cost, b.units = kind, left, cost+kind.cost, 1<<first
		for r, room := range kind.room {
			b.free[r] = room - c.demand[first][r]
			b.mostFree[r] = (float64(room)+c.supply(r, c.limit-1-b.cost))/roundDown - float64(c.volume(left.units, r))
		}
		c.spend(100 + len(kind.room)*(60+10*len(c.kinds)))
		c.fill(depth, left.units&kind.allowed&^b.units)
		kind.left++
	}
}

// fill tries each way to add some of the candidates to a bin.
func (c *completion) fill(depth int, candidates unitSet) {
	b := &c.bins[depth]
	c.cut = !c.spend(30+candidates.len()*(6+4*len(b.free)+2*len(c.limits))) || c.spent > c.lastWork
	if c.finished() || b.cost >= c.limit {
		return
	}
	for rest := candidates; rest != 0; rest &= rest - 1 {
		if i := rest.first(); !problem.Fits(c.demand[i], b.free) || !c.admits(b.units, i) {
			candidates &^= 1 << i
		}
	}
	for r, free := range b.free {
		if float64(max(0, free-c.volume(candidates, r)))*roundDown > b.mostFree[r] {
			return
		}
	}
	if candidates == 0 {
		if !c.dominated(b) {
			c.open(depth+1, remainder{b.before.units &^ b.units, b.before.taken + b.kind.digit}, b.cost)
		}
		return
	}
	i := candidates.first()
	b.units |= 1 << i
	addTo(b.free, c.demand[i], -1)
	c.fill(depth, candidates&^(1<<i))
	addTo(b.free, c.demand[i], 1)
	b.units &^= 1 << i
	c.fill(depth, candidates&^(1<<i)&^c.twins[i])
}

// dominated reports whether a unit left out could join a bin, or take the place of an easier one.
func (c *completion) dominated(b *bin) bool {
	for out := b.before.units & b.kind.allowed &^ b.units; out != 0; out &= out - 1 {
		j := out.first()
		c.spent += 20
		if !c.admits(b.units, j) {
			continue
		}
		if problem.Fits(c.demand[j], b.free) {
			return true
		}
		for in := b.units & c.easier[j]; in != 0; in &= in - 1 {
			addTo(b.free, c.demand[in.first()], 1)
			fits := problem.Fits(c.demand[j], b.free)
			addTo(b.free, c.demand[in.first()], -1)
			if fits {
				return true
			}
		}
	}
	return false
}

// offerBins gives each bin the host of its kind on which most of its VMs run now.
func (c *completion) offerBins(count int) {
	s := c.s
	for _, b := range c.bins[:count] {
		moves := func(h problem.HostID) int {
			if len(s.Residents(h)) > 0 {
				return math.MaxInt
			}
			sum := 0
			for in := b.units; in != 0; in &= in - 1 {
				sum += s.Moves(c.order[in.first()], h)
			}
			return sum
		}
		h := slices.MinFunc(b.kind.hosts, func(g, h problem.HostID) int { return cmp.Compare(moves(g), moves(h)) })
		for in := b.units; in != 0; in &= in - 1 {
			s.Move(c.order[in.first()], h)
		}
	}
	c.offer(s)
	for _, u := range c.order {
		s.Move(u, problem.NoHost)
	}
}

// unitSet has a bit for each place in the order of units.
type unitSet uint64

const unitSetSize = 64

func (set unitSet) first() int { return bits.TrailingZeros64(uint64(set)) }

func (set unitSet) len() int { return bits.OnesCount64(uint64(set)) }

func (set unitSet) has(i int) bool { return set>>i&1 != 0 }
