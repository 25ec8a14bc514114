// Package patterns solves Gilmore and Gomory's linear program for vector packing by column
// generation, and dives in it for a packing.
//
// A pattern is a set of items that fits on one host. The program chooses how often to use each.
// Floats only steer: what comes out is whole-number values for the items, with the exact most that
// a host of each kind can hold of them, and that is a valid bound whatever the values are.
package patterns

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Instance is items to pack on kinds of hosts.
type Instance struct {
	Items []Item
	Kinds []Kind
	// Clash, unless nil, reports whether two different items may not share a host.
	Clash func(i, j int) bool
}

// Item is so many things of one size.
type Item struct {
	Size  []int64
	Count int64
	// Most is how many of them one host may hold.
	Most int64
}

// Kind is so many hosts of one room and cost.
type Kind struct {
	Room  []int64
	Cost  float64
	Count int64
}

// Pattern is what one host holds. An item is listed once for each copy.
type Pattern struct {
	Kind  int
	Items []int32
}

// Valuation gives the items Values, which sum to Total. No host of kind k holds more than Most[k].
type Valuation struct {
	Values []int64
	Total  int64
	Most   []int64
}

// Solver generates columns for one instance.
type Solver struct {
	in     Instance
	lp     *master
	pricer *pricer
	budget *Budget
	// large says that gradient steps come first, and diffuse that they do the dive too: there are few of each item.
	large, diffuse bool
	// gliding says that the simplex has not taken over from them, and glided is their value.
	gliding bool
	glided  float64
	// left is how many of each item a dive has yet to pack.
	left []int64
	// unit is the cost that the program counts as 1.
	unit float64
	// reach limits the search for the best pattern that starts with each item.
	reach int
	// centre holds the dual values that have given the best bound, which is centreBound.
	centre      []float64
	centreBound float64
}

// New starts from the patterns and the cost of a known packing.
func New(in Instance, known []Pattern, cost float64, budget *Budget) *Solver {
	s := &Solver{in: in, budget: budget, unit: math.SmallestNonzeroFloat64, reach: 500}
	for _, kind := range in.Kinds {
		s.unit = max(s.unit, kind.Cost)
	}
	for _, item := range in.Items {
		s.left = append(s.left, item.Count)
	}
	s.lp, s.pricer = newMaster(in, s.unit, budget.Spend), newPricer(in, budget)
	for _, pattern := range known {
		s.lp.add(pattern)
	}
	s.large = s.lp.rows == len(in.Items) && s.lp.rows > 100
	s.diffuse = s.large && floats.Sum(s.counts()) <= 2*float64(len(in.Items))
	s.startCentre(cost / s.unit)
	return s
}

// Value returns the cost of the program's current solution, which falls towards its optimum.
func (s *Solver) Value() float64 {
	if s.gliding {
		return s.glided * s.unit
	}
	return s.lp.objective() * s.unit
}

// Converge generates columns until none improves the program, and reports whether it got there.
// It passes on each valuation that it proves, and after each pricing, exact or not, asks if that is near enough.
func (s *Solver) Converge(willDive bool, proved func(Valuation), enough func(exact bool) bool) bool {
	pull, keep := 0.7, int64(0)
	// A dive by gradient steps does most of its own pricing, and one by the simplex little.
	if willDive && s.diffuse {
		keep = s.budget.left() / 10 * 7
	} else if willDive {
		keep = s.budget.left() / 5
	}
	if s.large {
		s.gliding = true
		if exact := s.glide(keep, proved); s.diffuse && (!exact || enough(false)) {
			return true
		}
		s.gliding = false
		s.crash()
	}
	for s.lp.optimise() {
		found, valuation, exact := s.price(pull, 0)
		if exact {
			proved(valuation)
		}
		if exact && found == 0 && pull == 0 || enough(exact) {
			return true
		}
		if !s.budget.Spend(0) || !exact && s.budget.left() < keep {
			break
		}
		if found*8 <= len(s.in.Items) {
			if pull -= 0.2; pull < 0.1 {
				pull = 0
			}
			if !exact {
				s.reach = min(s.reach*4, 1<<40)
			}
		}
	}
	return false
}

// valueScale turns a dual value into a whole number.
const valueScale = 1 << 30

// startCentre values each item by its shares of the first kind of host, so that all are worth about a cost.
func (s *Solver) startCentre(cost float64) {
	total := 0.0
	for _, item := range s.in.Items {
		share := 1e-9
		for r, size := range item.Size {
			share += float64(size) / float64(max(s.in.Kinds[0].Room[r], 1))
		}
		s.centre, total = append(s.centre, share), total+share*float64(item.Count)
	}
	floats.Scale(0.97*cost/total, s.centre)
	s.centreBound = 0.8 * cost
}

// price adds the patterns that are worth more than they cost, and returns how many. The program's
// dual values swing wildly, so it looks at values pulled part of the way to the best so far (Wentges).
// It also adds those that fall short by no more than the share near.
func (s *Solver) price(pull, near float64) (found int, valuation Valuation, exact bool) {
	values := make([]int64, len(s.in.Items))
	for i := range values {
		if dual := pull*s.centre[i] + (1-pull)*s.lp.duals[i]; s.left[i] > 0 && dual > 1e-9 {
			values[i] = int64(min(dual, 1000) * valueScale)
		}
		valuation.Total += values[i] * s.left[i]
	}
	valuation.Values = values
	s.pricer.arrange(values, s.left)
	exact = true
	excess := 1.0
	for k := range s.in.Kinds {
		threshold := int64((s.lp.costOf(k)*(1-near) + 1e-6) * valueScale)
		most, complete := s.pricer.search(k, threshold, s.reach, func(items []int32) {
			if s.lp.add(Pattern{k, items}) {
				found++
			}
		})
		valuation.Most, exact = append(valuation.Most, most), exact && complete
		excess = max(excess, float64(most)/float64(threshold))
	}
	if bound := float64(valuation.Total) / valueScale / excess; bound > s.centreBound {
		s.centreBound = bound
		for i, value := range values {
			s.centre[i] = float64(value) / valueScale
		}
	}
	return found, valuation, exact
}

// Dive fixes the patterns that the program uses most, solves what is left, and repeats. It returns
// the patterns fixed, which hold all items unless the work ran out. It may try again while they cost more than wanted.
func (s *Solver) Dive(wanted float64) []Pattern {
	if s.diffuse {
		return s.redive(wanted)
	}
	var fixed []Pattern
	s.reach = min(s.reach, 2000)
	for slices.Max(s.left) > 0 {
		before := len(fixed)
		for _, use := range s.lp.mostUsed(s.left) {
			for range use.times {
				items := s.take(use.pattern.Items)
				if len(items) == 0 {
					break
				}
				fixed = append(fixed, Pattern{use.pattern.Kind, items})
				s.lp.remove(fixed[len(fixed)-1])
			}
		}
		if len(fixed) == before {
			break
		}
		// With no work left, the rest of the last solution is still better than nothing.
		if s.budget.Spend(0) {
			s.resolve()
		}
	}
	return fixed
}

func (s *Solver) resolve() {
	const mostRounds = 4
	value := s.lp.objective()
	s.lp.dropSpent(s.left)
	if !s.lp.restore() {
		return
	}
	// New patterns are worth looking for only if the fixing has cost something.
	for round := 0; round < mostRounds && s.lp.optimise() && s.lp.objective() > value+0.002; round++ {
		if found, _, _ := s.price(0, 0); found == 0 {
			return
		}
	}
	s.lp.optimise()
}

// take returns those of the items that are left, and counts them as packed.
func (s *Solver) take(items []int32) []int32 {
	var taken []int32
	for _, i := range items {
		if s.left[i] > 0 {
			s.left[i]--
			taken = append(taken, i)
		}
	}
	return taken
}
