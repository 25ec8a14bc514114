package bnb

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
)

// roundDown takes more off a bound than floats can have added to it.
const roundDown = 1 - 1e-12

// promising reports whether placing the units from a depth on may give a rank better than the best.
func (t *tree) promising(depth int) bool {
	s, best := t.s, t.best.rank
	moves := t.leastMoves(depth, s.Hosts())
	if limit := s.Problem.MaxMoves; limit != nil && moves > *limit || !t.partial && !t.roomRemains(depth) {
		return false
	}
	faults := t.leastFaults(depth)
	if order := slices.Compare(faults[:], best[:firstGoal]); order != 0 {
		return order < 0
	}
	for g := range s.Goals {
		if order := compareScores(t.leastScore(g, depth, moves), best.goal(g)); order != 0 {
			return order < 0
		}
		// From here on, only placements that tie for this goal matter.
		if form := &s.Goals[g]; form.On != nil && form.Move == 0 && !opaque(s.Model, g) && g+1 < len(s.Goals) {
			moves = max(moves, t.leastMoves(depth, t.mostOpenings(g)))
		}
	}
	return false
}

func (t *tree) leastFaults(depth int) [firstGoal]int64 {
	s, faults := t.s, [firstGoal]int64{unplaced: int64(t.leftOut)}
	if !t.breaching {
		return faults
	}
	if slices.ContainsFunc(t.units[:depth], func(u problem.Unit) bool { return s.Host(u) != problem.NoHost && !s.Allowed(u, s.Host(u)) }) {
		faults[breaches] = 1
	}
	for h := range problem.HostID(s.Hosts()) {
		for _, free := range s.Free(h) {
			if free < 0 && s.On(h) {
				faults[breaches]++
			}
		}
	}
	return faults
}

// roomRemains reports whether each waiting unit still fits on some host.
func (t *tree) roomRemains(depth int) bool {
	for _, u := range t.units[depth:] {
		h := problem.HostID(t.s.Hosts() - 1)
		for h >= 0 && !(t.s.Fits(u, h) && t.s.Allowed(u, h)) {
			h--
		}
		if h < 0 {
			return false
		}
	}
	return true
}

// leastMoves bounds the VMs that end away from home, if at most so many more hosts are switched on.
func (t *tree) leastMoves(depth, openings int) int {
	s, moves := t.s, t.moved
	if t.breaching || !s.Problem.Running() {
		return moves
	}
	clear(t.stayers)
	for _, u := range t.units[depth:] {
		switch home := s.Home(u); {
		case home == problem.NoHost:
		case !s.Allowed(u, home) || !s.Fits(u, home):
			moves += len(s.Members(u))
		case !s.On(home):
			t.stayers[home] += len(s.Members(u))
		}
	}
	if openings < s.Hosts() {
		slices.Sort(t.stayers)
		for _, vms := range t.stayers[:s.Hosts()-openings] {
			moves += vms
		}
	}
	return moves
}

// mostOpenings returns how many more hosts can be switched on before a goal is worse than the best.
func (t *tree) mostOpenings(g int) int {
	s, cheapest := t.s, int64(math.MaxInt64)
	for h, charge := range s.Goals[g].On {
		if !s.On(problem.HostID(h)) {
			cheapest = min(cheapest, charge)
		}
	}
	if cheapest == 0 {
		return s.Hosts()
	}
	best := t.best.rank.goal(g)
	return int(min(int64(s.Hosts()), max(0, best+best/1e9-s.Score(g))/cheapest))
}

// leastScore bounds a goal's score, given a bound on moves.
func (t *tree) leastScore(g, depth, moves int) int64 {
	s, form := t.s, &t.s.Goals[g]
	var score int64
	switch {
	case depth == len(t.units) || form.Peak:
		score = s.Score(g)
	case form.Signed:
		return exact.NoBound
	case opaque(s.Model, g):
		score = form.Move * int64(moves)
	default:
		// The state counts the waiting units as moved.
		score = s.Score(g) + form.Move*int64(moves-s.Moved())
		if !t.partial {
			score += t.leastOpening(form, depth) + t.leastUsage(form, depth)
		}
	}
	if t.partial {
		return score
	}
	return max(score, t.floors[g])
}

// leastOpening bounds the charge for the hosts that the waiting demand still needs.
func (t *tree) leastOpening(form *problem.GoalForm, depth int) int64 {
	if form.On == nil {
		return 0
	}
	s, least := t.s, int64(0)
	for r, lack := range t.waiting[depth] {
		largest, cheapest, rate := int64(0), int64(math.MaxInt64), math.Inf(1)
		for h := problem.HostID(0); int(h) < s.Hosts() && lack > 0; h++ {
			switch free := s.Free(h)[r]; {
			case free <= 0:
			case s.On(h):
				lack -= free
			default:
				largest, cheapest, rate = max(largest, free), min(cheapest, form.On[h]), min(rate, float64(form.On[h])/float64(free))
			}
		}
		if lack > 0 && largest > 0 {
			// No more hosts than exist can be charged, which also keeps the product in range.
			hosts := min((lack-1)/largest+1, int64(s.Hosts()))
			least = max(least, hosts*cheapest, int64(min(rate*float64(lack)*roundDown, math.MaxInt64/4)))
		}
	}
	return least
}

// leastUsage bounds the charge for the waiting demand by the best rate of any host.
func (t *tree) leastUsage(form *problem.GoalForm, depth int) int64 {
	if form.Usage == nil {
		return 0
	}
	rate := math.Inf(1)
	for h, charge := range form.Usage {
		rate = min(rate, float64(charge)/float64(cmp.Or(t.s.Problem.Hosts[h].Capacity[form.UsageOf], 1)))
	}
	return int64(min(rate*float64(t.waiting[depth][form.UsageOf])*roundDown, math.MaxInt64/4))
}
