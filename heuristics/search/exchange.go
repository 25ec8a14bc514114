package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// part is none, one or two of a host's units, with their summed demand packed in lanes.
type part struct {
	packed uint64
	u, v   problem.Unit
}

// hostParts caches what a host can give in an exchange: first nothing, then each unit, then pairs.
type hostParts struct {
	valid bool
	list  []part
	// singles is the length of the list without its pairs, which are added when first asked for.
	singles int
	paired  bool
}

// mostSingles limits how many units of a crowded host one step looks at.
const mostSingles = 32

func (w *worker) partsOf(h problem.HostID, pairs bool) []part {
	cache := &w.parts[h]
	if !cache.valid {
		w.listSingles(h, cache)
	}
	if !pairs {
		return cache.list[:cache.singles]
	}
	if !cache.paired {
		w.listPairs(cache)
	}
	return cache.list
}

func (w *worker) listSingles(h problem.HostID, cache *hostParts) {
	s, residents := w.s, w.s.Residents(h)
	list := append(cache.list[:0], part{u: problem.NoUnit, v: problem.NoUnit})
	first := 0
	if cache.valid = len(residents) <= mostSingles; !cache.valid {
		first = w.random.below(len(residents))
	}
	for i := range min(len(residents), mostSingles) {
		if u := residents[(first+i)%len(residents)]; !w.immobile(u) {
			list = append(list, part{w.lanes.down(s.Demand(u), w.nothing), u, problem.NoUnit})
		}
	}
	cache.list, cache.singles, cache.paired = list, len(list), len(list)-1 > pairLimit
	w.spent += int64(len(list) * (6 + 2*s.Width()))
}

func (w *worker) listPairs(cache *hostParts) {
	for i := 1; i < cache.singles; i++ {
		for j := i + 1; j < cache.singles; j++ {
			u, v := cache.list[i].u, cache.list[j].u
			cache.list = append(cache.list, part{w.lanes.down(w.s.Demand(u), w.s.Demand(v)), u, v})
		}
	}
	cache.paired = true
	w.spent += int64(len(cache.list) * (6 + 2*w.s.Width()))
}

// exchange is a trade of parts between the overloaded host and another.
type exchange struct {
	with          problem.HostID
	going, coming part
	delta         float64
}

// relieve makes the best exchange that it finds between an overloaded host and another, and
// reports whether there was one that lowers the cost of overload.
func (w *worker) relieve(a problem.HostID) bool {
	w.step++
	var within shift
	if w.divided && w.cellPenalty(a) > 0 {
		if w.packGuests(a) {
			return true
		}
		within = w.bestShift(a)
	}
	pairs := w.random.fraction() < max(pairShare, pairHosts/float64(len(w.open.hosts)))
	w.going = w.going[:0]
	for _, x := range w.partsOf(a, pairs)[1:] {
		if w.awake(x) {
			w.going = append(w.going, x)
		}
	}
	if w.divided && slices.Min(w.slackOf(a)) >= 0 {
		// Only cells are overloaded, and no other units can relieve them.
		w.going = slices.DeleteFunc(w.going, func(x part) bool { return !w.strainsCell(x.u) && (x.v == problem.NoUnit || !w.strainsCell(x.v)) })
	}
	count := scanAll
	if len(w.open.hosts) > scanAll {
		count = scanSome
	}
	// On crowded hosts, many quick steps gain more than a few thorough ones.
	enough := int64(math.MaxInt64)
	if len(w.s.Residents(a)) >= mostSingles*3/4 {
		enough = w.spent + quickStep
	}
	best := exchange{with: problem.NoHost, delta: min(within.delta, -1e-9*w.penalty[a])}
	for _, b := range w.sample(count, w.worstResource(a)) {
		if b == a {
			continue
		}
		// No exchange can do more than end this overload, unless it ends another as well.
		if w.scan(a, b, w.partsOf(b, pairs), &best); best.delta <= -w.penalty[a]*(1-1e-9) || w.spent > enough && best.with != problem.NoHost {
			break
		}
	}
	w.spend(100)
	if best.with == problem.NoHost {
		shifts := within.delta < -1e-9*w.penalty[a]
		if shifts {
			w.applyShift(a, within)
		}
		return shifts
	}
	if w.divided {
		// The cells of those that come must be free for those that go.
		w.send(best.coming, problem.NoHost)
	}
	w.send(best.going, best.with)
	w.send(best.coming, a)
	return true
}

func (w *worker) awake(x part) bool {
	return (x.u == problem.NoUnit || w.restUntil[x.u] <= w.step && x.u != w.held) &&
		(x.v == problem.NoUnit || w.restUntil[x.v] <= w.step && x.v != w.held)
}

func (w *worker) send(x part, to problem.HostID) {
	for _, u := range [...]problem.Unit{x.u, x.v} {
		if u != problem.NoUnit {
			w.move(u, to)
			w.rest(u)
		}
	}
}

func (w *worker) rest(u problem.Unit) {
	w.restUntil[u] = w.step + int64(restMin+w.random.below(restSpan))
}

// scan improves on the best exchange with those between two hosts.
func (w *worker) scan(a, b problem.HostID, coming []part, best *exchange) {
	width, guards := w.s.Width(), w.lanes.guards
	allowance := w.penalty[a] + w.penalty[b] + best.delta
	headA := w.lanes.headroom(w.slackOf(a), w.inverseWeights[int(a)*width:], allowance)
	headB := w.lanes.headroom(w.slackOf(b), w.inverseWeights[int(b)*width:], allowance)
	for _, x := range w.going {
		mayCome, mayGo := headA+x.packed, headB-x.packed
		for i := range coming {
			if y := coming[i].packed; (mayCome-y)&(mayGo+y)&guards == guards {
				w.consider(a, b, x, coming[i], best)
			}
		}
	}
	w.spent += int64(20 + 4*width + len(w.going)*(2+len(coming)/2))
}

func (w *worker) demandOf(u problem.Unit) []int64 {
	if u == problem.NoUnit {
		return w.nothing
	}
	return w.s.Demand(u)
}

// consider prices one exchange exactly, and keeps it if it is the best so far and the rules allow.
func (w *worker) consider(a, b problem.HostID, x, y part, best *exchange) {
	slackA := w.slackOf(a)
	n := len(slackA)
	slackB, weightsA, weightsB := w.slackOf(b)[:n], w.weightsOf(a)[:n], w.weightsOf(b)[:n]
	xu, xv, yu, yv := w.s.Demand(x.u)[:n], w.demandOf(x.v)[:n], w.demandOf(y.u)[:n], w.demandOf(y.v)[:n]
	w.spent += int64(12 + 2*n)
	delta := -w.penalty[a] - w.penalty[b]
	for r := range slackA {
		flow := xu[r] + xv[r] - yu[r] - yv[r]
		delta += weightsA[r]*overload(-flow-slackA[r]) + weightsB[r]*overload(flow-slackB[r])
	}
	if delta >= best.delta || !w.awake(y) {
		return
	}
	if w.team.movable {
		moves := w.extraMoves(x.u, b) + w.extraMoves(x.v, b) + w.extraMoves(y.u, a) + w.extraMoves(y.v, a)
		if delta += w.movePrice * float64(moves); delta >= best.delta || !w.affords(moves) {
			return
		}
	}
	if w.divided {
		if delta += w.cellPenaltyAfter(b, y, x); delta >= best.delta {
			return
		}
		if delta += w.cellPenaltyAfter(a, x, y); delta >= best.delta {
			return
		}
	}
	if len(w.charged) > 0 {
		delta += w.charge(x.u, b, y.u)
		if x.v != problem.NoUnit {
			delta += w.charge(x.v, b, y.v)
		} else if y.v != problem.NoUnit {
			delta += w.charge(y.v, a, problem.NoUnit)
		}
	}
	if delta < best.delta && w.admitsExchange(a, b, x, y) {
		*best = exchange{with: b, going: x, coming: y, delta: delta}
	}
}

// admitsExchange reports whether the rules allow two hosts to trade parts.
func (w *worker) admitsExchange(a, b problem.HostID, x, y part) bool {
	w.spent += 30
	s := w.s
	// Only the units that rules tie to others need the state's judgement.
	going, coming := make([]problem.Unit, 0, 2), make([]problem.Unit, 0, 2)
	for i, u := range [...]problem.Unit{x.u, x.v, y.u, y.v} {
		switch goes := i < 2; {
		case u == problem.NoUnit:
		case goes && !w.permits(u, b) || !goes && !w.permits(u, a):
			return false
		case !s.Social(u):
		case goes:
			going = append(going, u)
		default:
			coming = append(coming, u)
		}
	}
	w.spent += int64(50 * (len(going) + len(coming)))
	return w.admitsInTurn(a, b, going, coming)
}

// admitsInTurn judges the first swap or move, and then the rest with that one made on trial.
func (w *worker) admitsInTurn(a, b problem.HostID, going, coming []problem.Unit) bool {
	s := w.s
	if len(going) == 0 {
		a, b, going, coming = b, a, coming, going
	}
	swapped := min(len(coming), 1)
	switch {
	case len(going) == 0:
		return true
	case swapped == 0 && !s.Admits(going[0], b), swapped == 1 && !s.AdmitsSwap(going[0], coming[0]):
		return false
	case len(going)+len(coming) == 1+swapped:
		return true
	}
	s.CopyCells(going[0], w.spareCells)
	s.Move(going[0], b)
	for _, v := range coming[:swapped] {
		s.CopyCells(v, w.spareCells)
		s.Move(v, a)
	}
	admitted := w.admitsInTurn(a, b, going[1:], coming[swapped:])
	for _, v := range coming[:swapped] {
		s.MoveWith(v, b, w.spareCells)
	}
	s.MoveWith(going[0], a, w.spareCells)
	w.spent += 300
	return admitted
}
