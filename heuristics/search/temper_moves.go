package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// heats samples the exponential distribution: a move is made if it costs less than a heat times the temperature.
var heats = func() (heats [1024]float32) {
	for i := range heats {
		heats[i] = float32(-math.Log((float64(i) + 0.5) / float64(len(heats))))
	}
	return heats
}()

var nobody = item{unit: problem.NoUnit}

func scaled(random uint32, n int) int { return int(uint64(random) * uint64(n) >> 32) }

// deal draws the items that the next tries are among. They are few enough to stay in the processor's cache.
func (a *tempering) deal() {
	random := &a.w.random
	a.hand = a.hand[:0]
	for range handSize {
		i := int32(-1)
		switch word := random.word(); {
		case uint8(word) < dealSuspects && len(a.suspects) > 0:
			i = a.suspects[scaled(uint32(word>>32), len(a.suspects))]
		case uint8(word) < dealSuspects+dealCostly:
			// The larger of two.
			h := a.costly[scaled(uint32(word>>32), len(a.costly))]
			i = int32(min(a.resident(h, uint32(word)), a.resident(h, uint32(word>>16)<<8)))
		}
		if i < 0 {
			i = a.deck[random.below(len(a.deck))]
		}
		a.hand = append(a.hand, i)
	}
	slices.Sort(a.hand)
	a.w.spent += int64(100 * handSize)
}

// draw picks an item, a host for it, and mostly another item there to take its place, or else -1.
func (a *tempering) draw(dice uint64) (i int, to problem.HostID, j int) {
	w := a.w
	card, kind, other := scaled(uint32(dice)<<16, handSize), uint8(dice>>16), uint32(dice>>24)<<4
	i = int(a.hand[card])
	switch {
	case kind < drawNear:
		// Items of about the same size are the likeliest to fit in each other's places.
		j = int(a.hand[(card+handSize-nearCards+scaled(other, 2*nearCards+1))&(handSize-1)])
		return i, a.items[j].host, j
	case kind < drawNear+drawAny:
		j = int(a.hand[scaled(other, handSize)])
		return i, a.items[j].host, j
	case kind < drawNear+drawAny+drawMove:
		return i, w.open.hosts[scaled(other, len(w.open.hosts))], -1
	}
	if to = a.items[i].home; to == problem.NoHost || to == a.items[i].host || !w.open.has(to) {
		to = a.costly[scaled(other, len(a.costly))]
	}
	if kind%2 == 0 {
		return i, to, a.resident(to, other<<14)
	}
	return i, to, -1
}

// resident returns one of a host's items, or -1.
func (a *tempering) resident(h problem.HostID, random uint32) int {
	residents := a.s.Residents(h)
	if len(residents) == 0 {
		return -1
	}
	return int(a.indexOf[residents[scaled(random, len(residents))]])
}

// try draws a move or swap, and makes it if the temperature allows.
func (a *tempering) try(temperature float32) {
	dice := a.w.random.word()
	i, to, j := a.draw(dice)
	x := &a.items[i]
	from := x.host
	if to == from {
		return
	}
	y, row, moves := &nobody, len(a.items), away(to, x.home)-away(from, x.home)
	if j >= 0 {
		y, row = &a.items[j], j
		moves += away(from, y.home) - away(to, y.home)
	}
	allowed := temperature*(heats[dice>>54]-a.moveHeat*moves) + a.charge[from] + a.charge[to]
	hope := a.leeway
	if x.suspect || y.suspect {
		hope += a.ruleWeight
	}
	cost, within := a.price(i, row, x.home, y.home, from, to, allowed+hope)
	if !within {
		return
	}
	a.w.spent += int64(4 * len(a.gauges))
	there, fitsThere := a.toll(to, i, row, x.home, y.home)
	here, fitsHere := a.toll(from, row, i, y.home, x.home)
	if cost += here + there; fitsThere && fitsHere && cost <= allowed+hope {
		a.judge(i, to, j, y.unit, allowed-cost)
	}
}

// judge makes an exchange if the rest of the goal and the rules cost no more than is left.
func (a *tempering) judge(i int, to problem.HostID, j int, v problem.Unit, left float32) {
	w, s, x := a.w, a.s, &a.items[i]
	u, from := x.unit, x.host
	w.spent += 60
	moves := s.Moves(u, to) - s.Moves(u, from)
	if j >= 0 {
		moves += s.Moves(v, from) - s.Moves(v, to)
	}
	if moves > 0 && moves > w.moveLimit-s.Moved() || !w.permits(u, to) || j >= 0 && !w.permits(v, from) {
		return
	}
	var strain int64
	if x.social || j >= 0 && a.items[j].social {
		w.spent += 120
		var possible bool
		if strain, possible = a.strainOf(u, to, v); !possible {
			return
		}
		left -= a.ruleWeight * float32(strain)
	}
	if left < -a.leeway || float32(s.Delta(a.goal, u, to, v)) > left || !w.harmless(s, u, to, v, a.goal) {
		return
	}
	a.move(i, to)
	if j >= 0 {
		a.move(j, from)
	}
	a.read(s, from)
	a.read(s, to)
	if a.strain += strain; strain > 0 {
		a.suspect(i)
		if j >= 0 {
			a.suspect(j)
		}
	}
}

func (a *tempering) strainOf(u problem.Unit, to problem.HostID, v problem.Unit) (strain int64, possible bool) {
	switch {
	case !a.strict:
		return a.s.Strain(u, to, v)
	case v == problem.NoUnit:
		return 0, a.s.Admits(u, to)
	}
	return 0, a.s.AdmitsSwap(u, v)
}

func (a *tempering) move(i int, to problem.HostID) {
	it := &a.items[i]
	a.take(a.s, it.unit, it.host, -1)
	a.take(a.s, it.unit, to, 1)
	a.s.Move(it.unit, to)
	it.host = to
	a.w.spent += int64(100 + 4*len(a.gauges))
}
